# The Python module. In the build folder, python/ is ready for PYTHONPATH.
find_package(Python 3.9 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 REQUIRED CONFIG)

# A wheel's prefix is the package's own folder. Otherwise the package goes where Debian's Python looks.
if(SKBUILD)
  set(package_folder .)
else()
  set(package_folder lib/python3/dist-packages/ringcast)
endif()
cmake_path(SET data_from_module ${CMAKE_INSTALL_DATADIR}/ringcast)
cmake_path(RELATIVE_PATH data_from_module BASE_DIRECTORY ${package_folder})

pybind11_add_module(ringcast_python NO_EXTRAS)
ringcast_sources(ringcast_python . python)
set_target_properties(ringcast_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ringcast)
target_compile_definitions(ringcast_python PRIVATE RINGCAST_DATA_FROM_MODULE="${data_from_module}")
target_link_libraries(ringcast_python PRIVATE ringcast_sim ${RINGCAST_LIBRARIES})
target_link_options(ringcast_python PRIVATE LINKER:--exclude-libs,ALL)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ringcast/*.py*  ringcast/py.typed)
foreach(source ${sources})
  configure_file(${source} ${source} COPYONLY)
endforeach()
install(TARGETS ringcast_python DESTINATION ${package_folder} COMPONENT python)
install(FILES ${sources} DESTINATION ${package_folder} COMPONENT python)

if(RINGCAST_TESTS)
  add_test(NAME python COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider tests/python
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(python PROPERTIES TIMEOUT 600
                       ENVIRONMENT "PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR};RINGCAST_PROGRAM=$<TARGET_FILE:ringcast>")
endif()
