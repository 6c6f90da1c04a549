add_tuner_library(TunerPipeline
  Balance.cpp
  Dataflow.cpp
  Jobs.cpp
  Outline.cpp
  PipelineSplit.cpp
  Placement.cpp
  StageBuilder.cpp
  Updates.cpp
  LINK TunerPlanning TunerTransforms)
