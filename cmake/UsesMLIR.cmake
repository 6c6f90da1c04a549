# What every target that uses MLIR needs. The package adds MLIR's headers from
# wherever it finds them.
add_library(TunerUsesMLIR INTERFACE)
target_include_directories(TunerUsesMLIR SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS};${MLIR_INCLUDE_DIRS};${PROJECT_BINARY_DIR}/include>")
if(TUNER_STATIC_MLIR)
  target_link_libraries(TunerUsesMLIR INTERFACE MLIRIR MLIRPass)
else()
  target_link_libraries(TunerUsesMLIR INTERFACE MLIR LLVM)
endif()
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(TunerUsesMLIR INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
endif()
tuner_export_library(TunerUsesMLIR)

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
