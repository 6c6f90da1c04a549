add_tuner_library(TunerTool Common/Tool.cpp LINK TunerIR TunerStorage)
target_include_directories(TunerTool PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
set_source_files_properties(Common/Tool.cpp PROPERTIES
  COMPILE_DEFINITIONS TUNER_VERSION="${PROJECT_VERSION}")

# add_tuner_tool(<name> <sources>... LINK <libraries>...)
function(add_tuner_tool name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE TunerTool ${ARG_LINK})
  # Loading a shared library that a tool does not use would slow its start.
  target_link_options(${name} PRIVATE LINKER:--as-needed)
endfunction()

add_subdirectory(tuner-device)
add_subdirectory(tuner-opt)
add_subdirectory(tuner-run)
add_subdirectory(tuner-schedule)
add_subdirectory(tuner-search)
add_subdirectory(tuner-translate)
