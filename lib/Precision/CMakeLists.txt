add_tuner_library(TunerPrecision
  Assignment.cpp
  Interfaces.cpp
  MixedPrecision.cpp
  UpstreamModels.cpp)
