add_tuner_library(TunerPipeline
  Balance.cpp
  Dataflow.cpp
  Jobs.cpp
  LossScaling.cpp
  Outline.cpp
  PipelineSplit.cpp
  Placement.cpp
  StageBuilder.cpp
  TiedWeights.cpp
  Updates.cpp
  LINK TunerPlanning TunerTransforms)
