cmake_minimum_required(VERSION 3.25)
# LLVM's package runs a check that needs C.
project(Tuner VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "A compiler for training steps, on MLIR")

include(CMakeDependentOption)
include(GNUInstallDirs)
option(TUNER_PRECISION_ONLY "Build mixed precision alone, which needs only MLIR" OFF)
option(TUNER_RUNNER_ONLY "Build tuner-runner alone, which needs no MLIR" OFF)
cmake_dependent_option(TUNER_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL}
  "NOT TUNER_PRECISION_ONLY;NOT TUNER_RUNNER_ONLY" OFF)
option(TUNER_INSTALL "Add the rules to install and to package" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# The libraries go into plugins.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# MLIR's libraries are seldom on the loader's path.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

set(TUNER_SANITIZE "" CACHE STRING "What to give to clang's -fsanitize")
if(TUNER_SANITIZE)
  # The check of virtual calls needs type information that MLIR's libraries may lack.
  add_compile_options(-fsanitize=${TUNER_SANITIZE} -fno-sanitize=vptr -fno-sanitize-recover=all
    -gline-tables-only)
  add_link_options(-fsanitize=${TUNER_SANITIZE})
else()
  # A sanitizer's runtime is in the program that loads a shared library.
  set(TUNER_NO_UNDEFINED LINKER:--no-undefined)
endif()

set(TUNER_RUNNER_FOLDERS
  lib/Storage lib/Planning lib/Charts lib/Runtime tools/Driver tools/tuner-runner)

include(cmake/AddTuner.cmake)
if(TUNER_RUNNER_ONLY)
  include(cmake/Runner.cmake)
  return()
endif()
include(cmake/Dependencies.cmake)

add_subdirectory(td)
add_subdirectory(lib)
if(NOT TUNER_PRECISION_ONLY)
  add_subdirectory(tools)
endif()
if(TUNER_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
if(TUNER_INSTALL)
  include(cmake/Install.cmake)
endif()
