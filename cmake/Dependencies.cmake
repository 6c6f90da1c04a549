# A project that builds MLIR in its own tree has the targets already.
if(NOT TARGET MLIRIR)
  find_package(MLIR REQUIRED CONFIG)
endif()
if(DEFINED LLVM_VERSION_MAJOR AND NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(WARNING "tuner is tested with MLIR 22 alone, and this is ${LLVM_VERSION_MAJOR}")
endif()
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without this sloppiness ccache refuses files that use a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
    ${CCACHE_PROGRAM})
endif()

# MLIR's archives beside its shared library would be a second copy of it, so a
# build takes one kind throughout.
cmake_dependent_option(TUNER_STATIC_MLIR "Link MLIR's archives, not its shared library" ON
  TUNER_PRECISION_ONLY OFF)
if(TUNER_PRECISION_ONLY)
  return()
endif()
if(NOT TARGET MLIR)
  message(FATAL_ERROR "tuner needs MLIR's shared library, which ${MLIR_DIR} lacks. "
    "Mixed precision does not: build it with -DTUNER_PRECISION_ONLY=ON.")
endif()

include(${CMAKE_CURRENT_LIST_DIR}/TunerLibraries.cmake)

# The runtime uses only MPI's C interface.
set(MPI_CXX_SKIP_MPICXX ON)
if(TUNER_ENABLE_MPI OR NOT DEFINED TUNER_ENABLE_MPI)
  find_package(MPI 3.0 COMPONENTS CXX)
endif()
option(TUNER_ENABLE_MPI "Run one rank a process under mpirun or srun" ${MPI_FOUND})
if(TUNER_ENABLE_MPI AND NOT MPI_FOUND)
  message(FATAL_ERROR "TUNER_ENABLE_MPI is on, but no MPI 3.0 or later was found")
endif()
