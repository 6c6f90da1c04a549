add_tuner_library(TunerExport
  Counts.cpp
  Frameworks.cpp
  Jobs.cpp
  Linalg/Collectives.cpp
  Linalg/Contractions.cpp
  Linalg/Elementwise.cpp
  Linalg/LoopBuilder.cpp
  Linalg/Module.cpp
  Linalg/Selections.cpp
  PlanChart.cpp
  Report.cpp
  Tables.cpp
  LINK TunerAnalysis TunerCharts TunerCodegen)
