find_package(MLIR REQUIRED CONFIG)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "tuner needs MLIR 22, found ${LLVM_PACKAGE_VERSION} in ${MLIR_DIR}")
endif()
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

# ONNX's package refers to Protobuf's targets without finding them.
find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_package(yaml-cpp REQUIRED)

# Debian's oneDNN package asks for OpenCL headers that CPU code does not need.
find_path(DNNL_INCLUDE_DIR oneapi/dnnl/dnnl.hpp REQUIRED)
find_library(DNNL_LIBRARY dnnl REQUIRED)
add_library(Tuner::oneDNN INTERFACE IMPORTED)
target_include_directories(Tuner::oneDNN INTERFACE ${DNNL_INCLUDE_DIR})
# The runtime runs its own loops on oneDNN's OpenMP pool.
target_link_libraries(Tuner::oneDNN INTERFACE ${DNNL_LIBRARY} gomp)

# The runtime uses only MPI's C interface.
set(MPI_CXX_SKIP_MPICXX ON)
if(TUNER_ENABLE_MPI OR NOT DEFINED TUNER_ENABLE_MPI)
  find_package(MPI 3.0 COMPONENTS CXX)
endif()
option(TUNER_ENABLE_MPI "Run one rank a process under mpirun or srun" ${MPI_FOUND})
if(TUNER_ENABLE_MPI AND NOT MPI_FOUND)
  message(FATAL_ERROR "TUNER_ENABLE_MPI is on, but no MPI 3.0 or later was found")
endif()

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without this sloppiness ccache refuses files that use a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
    ${CCACHE_PROGRAM})
endif()
