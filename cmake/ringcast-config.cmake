# Read by find_package(ringcast). The library is static, so a program links what it uses; it needs none of their headers.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(pugixml)
find_dependency(SQLite3)
find_dependency(Threads)
find_dependency(yaml-cpp)
find_dependency(ZLIB)
find_library(RINGCAST_CSV csv)
if(NOT RINGCAST_CSV)
  set(ringcast_FOUND FALSE)
  set(ringcast_NOT_FOUND_MESSAGE "ringcast links libcsv: install libcsv-dev")
  return()
endif()

if(NOT TARGET ringcast::sim)
  include(${CMAKE_CURRENT_LIST_DIR}/ringcast-targets.cmake)
  target_link_libraries(ringcast::sim INTERFACE
                        "$<LINK_ONLY:fmt::fmt>" "$<LINK_ONLY:pugixml>" "$<LINK_ONLY:ZLIB::ZLIB>"
                        "$<LINK_ONLY:$<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>>"
                        "$<LINK_ONLY:SQLite::SQLite3>" "$<LINK_ONLY:Threads::Threads>" ${RINGCAST_CSV})
endif()
