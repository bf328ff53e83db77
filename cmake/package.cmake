# What `cmake --install` copies, and the .deb that `cpack` makes of it. An installed tree can be moved as a whole.
include(CMakePackageConfigHelpers)
set(data_folder ${CMAKE_INSTALL_DATADIR}/ringcast)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ringcast)

install(TARGETS ringcast)
install(TARGETS ringcast-engine DESTINATION ${engine_folder} COMPONENT data)
install(DIRECTORY facts models topologies scenarios schema DESTINATION ${data_folder} COMPONENT data)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/docs)
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES fit/runs.csv DESTINATION ${CMAKE_INSTALL_DOCDIR}/fit) # credits what the models were fitted on
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)

# Installs what `ringcast ARGN...` prints as FILE.
function(install_printed file)
  cmake_path(GET file FILENAME name)
  cmake_path(GET file PARENT_PATH folder)
  add_custom_command(TARGET ringcast POST_BUILD COMMAND ringcast ${ARGN} > ${PROJECT_BINARY_DIR}/printed/${name})
  install(FILES ${PROJECT_BINARY_DIR}/printed/${name} DESTINATION ${folder})
endfunction()
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/printed)
install_printed(${CMAKE_INSTALL_MANDIR}/man1/ringcast.1 man)
install_printed(${CMAKE_INSTALL_DATADIR}/bash-completion/completions/ringcast completion bash)
install_printed(${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions/_ringcast completion zsh)
install_printed(${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d/ringcast.fish completion fish)

set_target_properties(ringcast_sim PROPERTIES EXPORT_NAME sim)
target_compile_definitions(ringcast_sim INTERFACE
                           $<INSTALL_INTERFACE:RINGCAST_PACKAGE_DATA="$<INSTALL_PREFIX>/${data_folder}">)
install(TARGETS ringcast_sim EXPORT ringcast-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ringcast TYPE INCLUDE)
install(EXPORT ringcast-targets NAMESPACE ringcast:: DESTINATION ${config_folder})
write_basic_package_version_file(ringcast-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/ringcast-config.cmake ${PROJECT_BINARY_DIR}/ringcast-config-version.cmake
        DESTINATION ${config_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The ringcast developers")
set(CPACK_PACKAGE_DESCRIPTION "Predicts collectives, kernels and whole steps from RCCL or NCCL topology files.
Holds the program, its GPU models, the Python module, and the C++ library as the CMake target ringcast::sim.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Only the module, and programs that link the library, need these.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3, libcsv-dev, libfmt-dev, libpugixml-dev, libsqlite3-dev, libyaml-cpp-dev, zlib1g-dev")
include(CPack)
