# Adds every .cpp file in ROOT/FOLDER... to TARGET, with the project's warnings. In a unity build a folder is one
# translation unit, so names in anonymous namespaces must be unique within their folder.
function(ringcast_sources target root)
  foreach(folder ${ARGN})
    file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${root}/${folder}/*.cpp)
    target_sources(${target} PRIVATE ${files})
    list(FILTER files EXCLUDE REGEX "/data_folder.cpp$") # has definitions of its own
    set_source_files_properties(${files} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${RINGCAST_UNITY} UNITY_BUILD_MODE GROUP
                                             COMPILE_WARNING_AS_ERROR ${RINGCAST_WERROR})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  # GCC 12 reports std::string concatenation under -Wrestrict (GCC bug 105329).
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                                           $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
endfunction()
