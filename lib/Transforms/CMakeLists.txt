add_tuner_library(TunerTransforms
  Autodiff.cpp
  RangeProbes.cpp
  Raise/Activations.cpp
  Raise/Attention.cpp
  Raise/Biases.cpp
  Raise/Masks.cpp
  Raise/Matching.cpp
  Raise/Norms.cpp
  Raise/Pass.cpp
  Raise/Transposes.cpp
  LINK TunerIR)
