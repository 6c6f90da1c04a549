add_tuner_library(TunerIR
  Attributes.cpp
  ContractionOps.cpp
  Decompositions.cpp
  Dialect.cpp
  ElementwiseDerivatives.cpp
  ElementwiseOps.cpp
  Evaluate.cpp
  HostTensor.cpp
  LayerDerivatives.cpp
  MovementOps.cpp
  NetworkOps.cpp
  PlanOps.cpp
  PlanVerification.cpp
  ProgramOps.cpp
  Shapes.cpp
  TensorBuilder.cpp
  LINK TunerPlanning TunerPrecision)
