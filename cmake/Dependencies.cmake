# A project that builds MLIR in its own tree has the targets already.
if(NOT TARGET MLIRIR)
  find_package(MLIR REQUIRED CONFIG)
endif()
if(DEFINED LLVM_VERSION_MAJOR AND NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(WARNING "tuner is tested with MLIR 22 alone, and this is ${LLVM_VERSION_MAJOR}")
endif()
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)

# MLIR's archives beside its shared library would be a second copy of it, so a
# build takes one kind throughout.
cmake_dependent_option(TUNER_STATIC_MLIR "Link MLIR's archives, not its shared library" ON
  TUNER_PRECISION_ONLY OFF)
include(${CMAKE_CURRENT_LIST_DIR}/UsesMLIR.cmake)
if(TUNER_PRECISION_ONLY)
  return()
endif()
if(NOT TARGET MLIR)
  message(FATAL_ERROR "tuner needs MLIR's shared library, which ${MLIR_DIR} lacks. "
    "Mixed precision does not: build it with -DTUNER_PRECISION_ONLY=ON.")
endif()

include(${CMAKE_CURRENT_LIST_DIR}/TunerLibraries.cmake)
set(TUNER_ENABLE_CPU ON)
include(${CMAKE_CURRENT_LIST_DIR}/RuntimeOptions.cmake)
