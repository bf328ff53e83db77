find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# One program and one CTest entry for each folder.
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM suites REPLACE "/.*" "")
list(REMOVE_DUPLICATES suites)

add_library(test_support STATIC)
ringcast_sources(test_support tests support)
target_link_libraries(test_support PUBLIC ringcast_sim ${RINGCAST_LIBRARIES} GTest::gmock GTest::gtest_main rapidcheck)
target_compile_definitions(test_support PUBLIC RINGCAST_PROGRAM="$<TARGET_FILE:ringcast>"
                                               RINGCAST_SOURCE="${PROJECT_SOURCE_DIR}")
target_precompile_headers(test_support PRIVATE ${RINGCAST_COMMON_HEADERS} <gmock/gmock.h>)
target_compile_options(test_support PUBLIC -O0)

foreach(suite ${suites})
  add_executable(${suite}_tests)
  ringcast_sources(${suite}_tests tests ${suite})
  target_link_libraries(${suite}_tests PRIVATE test_support)
  target_precompile_headers(${suite}_tests REUSE_FROM test_support)
  add_test(NAME ${suite} COMMAND ${suite}_tests --gtest_brief=1)
  set_tests_properties(${suite} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" TIMEOUT 600)
endforeach()

# The parts of the stand-alone measuring program that need no GPU.
target_sources(validate_tests PRIVATE ../validate/plan.cpp ../validate/recording.cpp)
