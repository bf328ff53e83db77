# A project of its own. It uses an installed ringcast, or with -DRINGCAST_GIT=URL fetches and builds one.
cmake_minimum_required(VERSION 3.25)
project(ringcast_example LANGUAGES CXX)

if(RINGCAST_GIT)
  set(RINGCAST_TAG main CACHE STRING "The branch, tag or commit to fetch")
  include(FetchContent)
  FetchContent_Declare(ringcast GIT_REPOSITORY ${RINGCAST_GIT} GIT_TAG ${RINGCAST_TAG})
  FetchContent_MakeAvailable(ringcast)
else()
  find_package(ringcast 0.1 REQUIRED)
endif()

add_executable(all_reduce all_reduce.cpp)
target_link_libraries(all_reduce PRIVATE ringcast::sim)
