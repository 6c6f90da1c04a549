add_tuner_library(TunerStorage PLAIN
  Cells.cpp
  Files.cpp
  Npz.cpp
  Safetensors.cpp
  Shards.cpp
  Table.cpp
  Tensors.cpp
  LINK nlohmann_json::nlohmann_json)
