add_tuner_library(TunerSupport
  FlatFile.cpp FlowNetwork.cpp Names.cpp Quantities.cpp YamlFile.cpp)
