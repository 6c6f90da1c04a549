add_tuner_tool(tuner-search
  Calibration.cpp
  Main.cpp
  OwnTrials.cpp
  Plan.cpp
  PlanReport.cpp
  PlanTable.cpp
  Predict.cpp
  Run.cpp
  SpaceFlags.cpp
  LINK TunerCharts TunerLayouts TunerSearch TunerTrials)
target_include_directories(tuner-search PRIVATE ${PROJECT_SOURCE_DIR}/lib)
