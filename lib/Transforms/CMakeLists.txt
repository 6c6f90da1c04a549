add_tuner_library(TunerTransforms
  Autodiff.cpp
  Raise/Pass.cpp
  LINK TunerIR)
