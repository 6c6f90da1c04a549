add_tuner_library(TunerCharts PLAIN
  Page.cpp
  Text.cpp
  Trace.cpp
  LINK TunerPlanning nlohmann_json::nlohmann_json)
