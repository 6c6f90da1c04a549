add_tuner_library(TunerSupport FlatFile.cpp Names.cpp YamlFile.cpp)
