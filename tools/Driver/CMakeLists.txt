add_tuner_library(TunerDriver PLAIN INTERNAL
  Data.cpp
  Driver.cpp
  Flags.cpp
  Frontend.cpp
  Results.cpp
  Step.cpp
  Team.cpp
  Timing.cpp
  Training.cpp
  LINK TunerCharts TunerRuntime)
target_include_directories(TunerDriver PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_compile_definitions(TunerDriver INTERFACE TUNER_VERSION="${PROJECT_VERSION}")
