add_tuner_library(TunerTool INTERNAL Common/Tool.cpp LINK TunerIR TunerStorage)
target_include_directories(TunerTool PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
set_source_files_properties(Common/Tool.cpp PROPERTIES
  COMPILE_DEFINITIONS TUNER_VERSION="${PROJECT_VERSION}")

add_tuner_library(TunerBundling INTERNAL Common/Bundling.cpp
  LINK TunerCodegen TunerTool TunerTransforms)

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
