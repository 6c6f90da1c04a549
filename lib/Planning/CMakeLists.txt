add_tuner_library(TunerPlanning PLAIN Deadlock.cpp Partition.cpp Schedule.cpp)
