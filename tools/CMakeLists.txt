add_tuner_library(TunerTool INTERNAL Common/Tool.cpp LINK TunerIR TunerStorage)
target_include_directories(TunerTool PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
set_source_files_properties(Common/Tool.cpp PROPERTIES
  COMPILE_DEFINITIONS TUNER_VERSION="${PROJECT_VERSION}")

add_tuner_library(TunerBundling INTERNAL Common/Bundling.cpp
  LINK TunerCodegen TunerTool TunerTransforms)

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

add_subdirectory(Driver)
add_subdirectory(Plugin)
add_subdirectory(tuner-device)
add_subdirectory(tuner-lsp-server)
add_subdirectory(tuner-opt)
add_subdirectory(tuner-run)
add_subdirectory(tuner-runner)
add_subdirectory(tuner-schedule)
add_subdirectory(tuner-search)
add_subdirectory(tuner-translate)
