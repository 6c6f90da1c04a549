add_tuner_tool(tuner-schedule
  Case.cpp
  Input.cpp
  Main.cpp
  Outcome.cpp
  Presentation.cpp
  Torchtitan.cpp
  LINK TunerCharts TunerPlanning TunerSupport nlohmann_json::nlohmann_json)
target_include_directories(tuner-schedule PRIVATE ${PROJECT_SOURCE_DIR}/lib)
