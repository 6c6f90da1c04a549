# The headers, the CMake package and the Debian packages. Libraries and tools
# install themselves. The component `tools` runs without `dev`.

set(headers tuner tuner-c)
if(TUNER_PRECISION_ONLY)
  set(headers tuner/Device tuner/Precision tuner/Support)
endif()
foreach(folder IN LISTS headers)
  foreach(root ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/td ${PROJECT_BINARY_DIR}/include)
    install(DIRECTORY ${root}/${folder}/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/${folder}
      COMPONENT dev OPTIONAL FILES_MATCHING PATTERN *.h PATTERN *.td PATTERN *.h.inc)
  endforeach()
endforeach()

set(docs ${CMAKE_INSTALL_DATAROOTDIR}/doc/tuner)
install(FILES README.md LICENSE DESTINATION ${docs} COMPONENT tools)
install(DIRECTORY docs DESTINATION ${docs} COMPONENT tools)
install(DIRECTORY lib/Precision/Policies/ DESTINATION ${CMAKE_INSTALL_DATADIR}/tuner/policies
  COMPONENT tools)

include(CMakePackageConfigHelpers)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Tuner)
configure_package_config_file(cmake/TunerConfig.cmake.in cmake/TunerConfig.cmake
  INSTALL_DESTINATION ${package} PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(cmake/TunerConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/cmake/TunerConfig.cmake
  ${PROJECT_BINARY_DIR}/cmake/TunerConfigVersion.cmake DESTINATION ${package} COMPONENT dev)
install(EXPORT TunerPrecisionTargets NAMESPACE Tuner:: DESTINATION ${package} COMPONENT dev)
if(TUNER_PRECISION_ONLY)
  return()
endif()
install(EXPORT TunerTargets NAMESPACE Tuner:: DESTINATION ${package} COMPONENT dev)
install(FILES cmake/TunerLibraries.cmake cmake/OneDNN.cmake DESTINATION ${package} COMPONENT dev)
install(DIRECTORY ${PROJECT_BINARY_DIR}/docs DESTINATION ${docs} COMPONENT tools
  FILES_MATCHING PATTERN *.md)
install(DIRECTORY examples DESTINATION ${docs} COMPONENT dev
  PATTERN run EXCLUDE PATTERN __pycache__ EXCLUDE)

# On request, all that -DTUNER_RUNNER_ONLY=ON needs beside a compiler.
set(on_request COMPONENT runner-source EXCLUDE_FROM_ALL)
install(FILES CMakeLists.txt LICENSE DESTINATION . ${on_request})
foreach(folder cmake include ${TUNER_RUNNER_FOLDERS})
  install(DIRECTORY ${folder}/ DESTINATION ${folder} ${on_request})
endforeach()
get_target_property(json_folders nlohmann_json::nlohmann_json INTERFACE_INCLUDE_DIRECTORIES)
find_path(JSON_INCLUDE_DIR nlohmann/json.hpp HINTS ${json_folders} REQUIRED)
install(DIRECTORY ${JSON_INCLUDE_DIR}/nlohmann DESTINATION vendor ${on_request})

set(CPACK_COMPONENTS_ALL tools dev)
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME tuner)
set(CPACK_PACKAGE_CONTACT "The tuner project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)

set(CPACK_DEBIAN_TOOLS_PACKAGE_NAME tuner)
set(CPACK_DEBIAN_TOOLS_DESCRIPTION "The tools, the plugin for mlir-opt and the C library.")
# dpkg reads the dependencies off the binaries, but loses LLVM behind its symbolic link.
set(CPACK_DEBIAN_TOOLS_PACKAGE_DEPENDS libllvm${LLVM_VERSION_MAJOR})
set(CPACK_DEBIAN_TOOLS_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_TOOLS_PACKAGE_SUGGESTS "mlir-${LLVM_VERSION_MAJOR}-tools, mpi-default-bin")

set(CPACK_DEBIAN_DEV_PACKAGE_NAME tuner-dev)
set(CPACK_DEBIAN_DEV_DESCRIPTION "Headers, TableGen files, static libraries and the CMake package.")
# What find_package(Tuner) looks for. MLIR's package names the files of its tools.
set(needed "tuner (= ${PROJECT_VERSION})" llvm-${LLVM_VERSION_MAJOR}-dev
  libmlir-${LLVM_VERSION_MAJOR}-dev mlir-${LLVM_VERSION_MAJOR}-tools
  libdnnl-dev libonnx-dev libprotobuf-dev libyaml-cpp-dev nlohmann-json3-dev)
if(TUNER_ENABLE_MPI)
  list(APPEND needed libopenmpi-dev)
endif()
list(JOIN needed ", " CPACK_DEBIAN_DEV_PACKAGE_DEPENDS)
include(CPack)
