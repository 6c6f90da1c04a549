add_tuner_library(TunerStrategy
  Builder.cpp
  Builtins.cpp
  Ordering.cpp
  PaddleKeys.cpp
  PassText.cpp
  Prototxt.cpp
  Reader.cpp
  Registry.cpp
  Resolution.cpp
  Selection.cpp
  Strategy.cpp
  StrategyPass.cpp
  Yaml.cpp
  LINK TunerIR TunerPlanning TunerSupport protobuf::libprotobuf)
