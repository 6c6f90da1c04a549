add_tuner_library(TunerExport
  Counts.cpp
  Frameworks.cpp
  Measurement.cpp
  PlanChart.cpp
  Report.cpp
  Tables.cpp
  LINK TunerAnalysis TunerCharts)
