add_tuner_library(TunerPlanning PLAIN
  Annealer.cpp
  Arena.cpp
  BranchAndBound.cpp
  Cuts.cpp
  Deadlock.cpp
  ListScheduler.cpp
  LowerBound.cpp
  NamedSchedules.cpp
  Partition.cpp
  PassGraph.cpp
  Placements.cpp
  Schedule.cpp
  ScheduleCsv.cpp
  Seeds.cpp
  Simulate.cpp
  Solver.cpp
  StageBound.cpp
  LINK TunerStorage)
