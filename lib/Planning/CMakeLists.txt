add_tuner_library(TunerPlanning PLAIN
  Arena.cpp Deadlock.cpp Partition.cpp Schedule.cpp)
