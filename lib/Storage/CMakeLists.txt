add_tuner_library(TunerStorage PLAIN
  Files.cpp
  Safetensors.cpp
  Tensors.cpp
  LINK nlohmann_json::nlohmann_json)
