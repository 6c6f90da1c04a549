add_tuner_library(TunerSearch
  Cases.cpp
  Decoder.cpp
  Estimator.cpp
  Fit.cpp
  Model.cpp
  PartCosts.cpp
  Sample.cpp
  Workload.cpp
  LINK TunerImport TunerPipeline)
add_subdirectory(Layouts)
