# Adds every .cpp file in and below ROOT/FOLDER... to TARGET, with the project's warnings. In a unity build, which the lint
# uses, a FOLDER is one translation unit, so names in anonymous namespaces must be unique within it.
function(ringcast_sources target root)
  foreach(folder ${ARGN})
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${root}/${folder}/*.cpp)
    if(NOT folder MATCHES "/helper$") # a program of its own
      list(FILTER files EXCLUDE REGEX "/engine/helper/")
    endif()
    target_sources(${target} PRIVATE ${files})
    list(FILTER files EXCLUDE REGEX "/data_folder.cpp$") # has definitions of its own
    get_filename_component(unit ${folder} NAME)
    set_source_files_properties(${files} PROPERTIES UNITY_GROUP ${unit})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${RINGCAST_UNITY} UNITY_BUILD_MODE GROUP
                                             DISABLE_PRECOMPILE_HEADERS ${RINGCAST_UNITY}
                                             COMPILE_WARNING_AS_ERROR ${RINGCAST_WERROR})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  # GCC 12 reports std::string concatenation under -Wrestrict (GCC bug 105329).
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                                           $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
  # Later ones guess wrongly at references into our caches, and at the insides of std::optional and std::vector.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    target_compile_options(${target} PRIVATE -Wno-dangling-reference -Wno-maybe-uninitialized -Wno-array-bounds)
  endif()
endfunction()

# What most files include, precompiled once for each target. None is ours, so an edit never rebuilds them.
set(RINGCAST_COMMON_HEADERS <algorithm> <cmath> <filesystem> <functional> <map> <memory> <optional> <set> <string>
                            <variant> <vector> <fmt/core.h> <nlohmann/json.hpp>)
if(CMAKE_BUILD_TYPE STREQUAL Debug) # there fmt's optimisation pragma leaks out of a precompiled header, and breaks Eigen
  list(REMOVE_ITEM RINGCAST_COMMON_HEADERS <fmt/core.h>)
endif()
