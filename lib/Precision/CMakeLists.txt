add_tuner_library(TunerPrecision
  Assignment.cpp
  Explanation.cpp
  Graph.cpp
  Interfaces.cpp
  Lists.cpp
  Magnitudes.cpp
  MixedPrecision.cpp
  Placement.cpp
  Ranges.cpp
  Rewrite.cpp
  Safety.cpp
  UpstreamModels.cpp
  LINK TunerDevice)
