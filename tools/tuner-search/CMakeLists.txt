add_tuner_tool(tuner-search
  Calibration.cpp
  Main.cpp
  Plan.cpp
  Predict.cpp
  Run.cpp
  LINK TunerSearch)
target_include_directories(tuner-search PRIVATE ${PROJECT_SOURCE_DIR}/lib)
