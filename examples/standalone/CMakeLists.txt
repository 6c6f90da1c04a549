# A compiler with a dialect of its own, on top of an installed tuner:
#
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=<prefix> && cmake --build build
cmake_minimum_required(VERSION 3.25)
project(Mini LANGUAGES C CXX)

if(NOT TARGET Tuner::Registration)
  find_package(Tuner REQUIRED)
endif()
list(APPEND CMAKE_MODULE_PATH ${LLVM_CMAKE_DIR})
include(TableGen)

include_directories(${TUNER_INCLUDE_DIRS})
include_directories(SYSTEM ${MLIR_INCLUDE_DIRS} ${CMAKE_CURRENT_BINARY_DIR})
set(LLVM_TARGET_DEFINITIONS Mini.td)
tablegen(MLIR MiniDialect.h.inc -gen-dialect-decls -dialect=mini)
tablegen(MLIR MiniDialect.cpp.inc -gen-dialect-defs -dialect=mini)
tablegen(MLIR MiniOps.h.inc -gen-op-decls)
tablegen(MLIR MiniOps.cpp.inc -gen-op-defs)
add_custom_target(MiniGenerated DEPENDS ${TABLEGEN_OUTPUT})

add_executable(mini-opt Main.cpp Mini.cpp)
add_dependencies(mini-opt MiniGenerated)
target_link_libraries(mini-opt PRIVATE Tuner::Registration)
