add_tuner_library(TunerTransforms
  AdoptFunction.cpp
  Autodiff.cpp
  Declarations.cpp
  RangeProbes.cpp
  Raise/Activations.cpp
  Raise/Attention.cpp
  Raise/Biases.cpp
  Raise/Masks.cpp
  Raise/Matching.cpp
  Raise/Norms.cpp
  Raise/Pass.cpp
  Raise/Transposes.cpp
  TensorParallel/Division.cpp
  TensorParallel/Pass.cpp
  TensorParallel/Region.cpp
  TensorParallel/Rewrite.cpp
  LINK TunerAnalysis)
