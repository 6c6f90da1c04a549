add_tuner_library(TunerSearch
  Belief.cpp
  Cases.cpp
  Decoder.cpp
  Estimator.cpp
  Fit.cpp
  Guide.cpp
  Model.cpp
  PartCosts.cpp
  Priors.cpp
  Residuals.cpp
  Sample.cpp
  Workload.cpp
  LINK TunerImport TunerPipeline TunerTrials)
add_subdirectory(Layouts)
