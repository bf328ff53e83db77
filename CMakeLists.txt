cmake_minimum_required(VERSION 3.25)
project(ringcast VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Discrete-event simulator of multi-GPU systems")

option(RINGCAST_TESTS "Build the tests, the benchmarks and ringcast-fit" OFF)
option(RINGCAST_MEASURE "Also build ringcast-measure, which needs ROCm or CUDA" OFF)
option(RINGCAST_PYTHON "Also build the Python module" OFF)
option(RINGCAST_WERROR "Treat warnings as errors" OFF)
# A project that fetches ringcast never edits it.
string(COMPARE NOTEQUAL ${CMAKE_SOURCE_DIR} ${PROJECT_SOURCE_DIR} fetched)
option(RINGCAST_UNITY "Compile each folder as one unit: faster from scratch, slower after an edit" ${fetched})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O2" CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/sources.cmake)

# The helper that runs SimGrid. Nothing else links SimGrid.
add_executable(ringcast-engine sim/engine/dependencies.cpp)
ringcast_sources(ringcast-engine sim engine/helper)
target_link_libraries(ringcast-engine PRIVATE Boost::headers ${RINGCAST_SIMGRID})
set(engine_folder ${CMAKE_INSTALL_LIBEXECDIR}/ringcast)
file(RELATIVE_PATH engine_from_data /${CMAKE_INSTALL_DATADIR}/ringcast /${engine_folder})

add_library(ringcast_sim STATIC)
add_dependencies(ringcast_sim ringcast-engine)
add_library(ringcast::sim ALIAS ringcast_sim)
ringcast_sources(ringcast_sim sim core measure device topology collective workload engine predict calibrate scenario
                 compare report api)
target_precompile_headers(ringcast_sim PRIVATE ${RINGCAST_COMMON_HEADERS})
target_compile_features(ringcast_sim PUBLIC cxx_std_20)
# So that a shared library, such as the Python module, can link it at no cost in speed.
set_target_properties(ringcast_sim PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(ringcast_sim PRIVATE -fno-semantic-interposition)
target_link_libraries(ringcast_sim PRIVATE "$<BUILD_INTERFACE:${RINGCAST_LIBRARIES}>")
target_include_directories(ringcast_sim INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_property(SOURCE sim/api/api.cpp PROPERTY COMPILE_DEFINITIONS RINGCAST_VERSION="${PROJECT_VERSION}")
set_property(SOURCE sim/core/data_folder.cpp PROPERTY COMPILE_DEFINITIONS
             RINGCAST_SOURCE_DATA="${PROJECT_SOURCE_DIR}"
             RINGCAST_BUILT_ENGINE="$<TARGET_FILE_DIR:ringcast-engine>"
             RINGCAST_ENGINE_FROM_DATA="${engine_from_data}"
             RINGCAST_INSTALLED_DATA="${CMAKE_INSTALL_FULL_DATADIR}/ringcast")

# A project that fetches ringcast gets the library, and builds the program only if it asks for that target.
if(PROJECT_IS_TOP_LEVEL)
  add_executable(ringcast)
  include(cmake/package.cmake)
else()
  add_executable(ringcast EXCLUDE_FROM_ALL)
endif()
ringcast_sources(ringcast sim cli)
target_precompile_headers(ringcast PRIVATE ${RINGCAST_COMMON_HEADERS})
target_link_libraries(ringcast PRIVATE ringcast_sim CLI11::CLI11 fmt::fmt)
target_compile_definitions(ringcast PRIVATE RINGCAST_VERSION="${PROJECT_VERSION}")

if(RINGCAST_MEASURE)
  add_subdirectory(validate)
endif()

if(RINGCAST_TESTS)
  enable_testing()
  add_subdirectory(tests)

  # Refits the shipped collective models; see scripts/fit-collective-models.
  add_executable(ringcast-fit)
  ringcast_sources(ringcast-fit . fit)
  target_precompile_headers(ringcast-fit PRIVATE ${RINGCAST_COMMON_HEADERS})
  target_link_libraries(ringcast-fit PRIVATE ringcast_sim ${RINGCAST_LIBRARIES})

  find_package(benchmark REQUIRED)
  add_executable(ringcast_benchmarks)
  ringcast_sources(ringcast_benchmarks . benchmarks)
  target_link_libraries(ringcast_benchmarks PRIVATE ringcast_sim ${RINGCAST_LIBRARIES} benchmark::benchmark_main)
endif()

if(RINGCAST_PYTHON)
  add_subdirectory(python)
endif()
