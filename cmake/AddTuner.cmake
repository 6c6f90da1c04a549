add_compile_options(-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
  "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without this sloppiness ccache refuses files that use a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
    ${CCACHE_PROGRAM})
endif()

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

# add_tuner_tool(<name> [PLAIN] <sources>... LINK <libraries>...)
#
# A PLAIN tool links neither MLIR nor LLVM.
function(add_tuner_tool name)
  cmake_parse_arguments(ARG "PLAIN" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
  if(NOT ARG_PLAIN)
    target_link_libraries(${name} PRIVATE TunerTool)
  endif()
  # Loading a shared library that a tool does not use would slow its start.
  target_link_options(${name} PRIVATE LINKER:--as-needed)
  add_executable(Tuner::${name} ALIAS ${name})
  if(TUNER_INSTALL)
    install(TARGETS ${name} EXPORT TunerTargets RUNTIME COMPONENT tools)
  endif()
endfunction()
