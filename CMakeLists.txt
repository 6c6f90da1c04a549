cmake_minimum_required(VERSION 3.25)
# LLVM's package runs a check that needs C.
project(Tuner VERSION 0.1.0 LANGUAGES C CXX)

option(TUNER_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/Dependencies.cmake)
include(cmake/AddTuner.cmake)

add_subdirectory(td)
add_subdirectory(lib)
add_subdirectory(tools)
if(TUNER_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
