add_compile_options(-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
  "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")

# Makes the target Tuner<Name> known as Tuner::<Name>, here and in the package.
# Mixed precision and the C API are exported apart, since their users need only MLIR.
function(tuner_export_library target)
  string(REGEX REPLACE "^Tuner" "" name ${target})
  add_library(Tuner::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  set(export TunerTargets)
  if(name MATCHES "^(UsesMLIR|Support|Device|Precision|UpstreamPrecision|C)$")
    set(export TunerPrecisionTargets)
  endif()
  if(TUNER_INSTALL)
    install(TARGETS ${target} EXPORT ${export}
      ARCHIVE COMPONENT dev
      LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT tools NAMELINK_COMPONENT dev
      INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endif()
endfunction()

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

# add_tuner_library(<name> [PLAIN] [INTERNAL] <sources>... [LINK <libraries>...]
#                   [MLIR <archives>...])
#
# A PLAIN library cannot see MLIR or LLVM, and an INTERNAL one is not exported.
# The archives are linked where MLIR's shared library is not.
function(add_tuner_library name)
  cmake_parse_arguments(ARG "PLAIN;INTERNAL" "" "LINK;MLIR" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_compile_features(${name} PUBLIC cxx_std_20)
  target_include_directories(${name}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  if(NOT ARG_PLAIN)
    target_link_libraries(${name} PUBLIC TunerUsesMLIR)
    target_precompile_headers(${name} REUSE_FROM TunerPrecompiled)
    add_dependencies(${name} TunerGenerated)
  endif()
  if(TUNER_STATIC_MLIR)
    target_link_libraries(${name} PUBLIC ${ARG_MLIR})
  endif()
  if(NOT ARG_INTERNAL)
    tuner_export_library(${name})
  endif()
endfunction()
