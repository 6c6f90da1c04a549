add_tuner_tool(tuner-device Benchmarks.cpp Calibration.cpp Main.cpp
  LINK TunerCodegen TunerDevice TunerPipeline TunerPrecision TunerRuntime)
target_include_directories(tuner-device PRIVATE ${PROJECT_SOURCE_DIR}/lib)
