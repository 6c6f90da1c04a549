add_tuner_library(TunerLayouts
  Config.cpp
  Ranking.cpp
  Rules.cpp
  Space.cpp
  Targets/Megatron.cpp
  Targets/Paddle.cpp
  Targets/Torchtitan.cpp
  Targets/Tuner.cpp
  LINK TunerSearch)
