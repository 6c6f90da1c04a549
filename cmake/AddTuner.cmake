add_compile_options(-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
  "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")

# What every target that uses MLIR needs. Linking the shared libraries alone
# keeps one copy of MLIR in a process.
add_library(TunerUsesMLIR INTERFACE)
target_include_directories(TunerUsesMLIR SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS} ${PROJECT_BINARY_DIR}/include)
target_link_libraries(TunerUsesMLIR INTERFACE MLIR LLVM)

# Compiles MLIR's core headers once for all libraries.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(TunerPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_link_libraries(TunerPrecompiled PRIVATE TunerUsesMLIR)
target_precompile_headers(TunerPrecompiled PRIVATE
  <llvm/ADT/TypeSwitch.h>
  <mlir/Bytecode/BytecodeOpInterface.h>
  <mlir/IR/Builders.h>
  <mlir/IR/BuiltinOps.h>
  <mlir/IR/DialectImplementation.h>
  <mlir/IR/Matchers.h>
  <mlir/IR/PatternMatch.h>
  <mlir/Interfaces/FunctionInterfaces.h>
  <mlir/Interfaces/InferTypeOpInterface.h>
  <mlir/Interfaces/SideEffectInterfaces.h>
  <mlir/Pass/Pass.h>)

# add_tuner_library(<name> [PLAIN] <sources>... [LINK <libraries>...])
#
# A PLAIN library cannot see MLIR or LLVM.
function(add_tuner_library name)
  cmake_parse_arguments(ARG "PLAIN" "" "LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_include_directories(${name}
    PUBLIC ${PROJECT_SOURCE_DIR}/include
    PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  if(NOT ARG_PLAIN)
    target_link_libraries(${name} PUBLIC TunerUsesMLIR)
    target_precompile_headers(${name} REUSE_FROM TunerPrecompiled)
    add_dependencies(${name} TunerGenerated)
  endif()
endfunction()
