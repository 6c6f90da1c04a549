add_tuner_library(TunerPlanning PLAIN
  Arena.cpp
  Cuts.cpp
  Deadlock.cpp
  NamedSchedules.cpp
  Partition.cpp
  Schedule.cpp
  ScheduleCsv.cpp
  Simulate.cpp
  Solver.cpp
  LINK TunerStorage)
