add_tuner_unit_test(PlanningTests
  ArenaTest.cpp
  CutsTest.cpp
  DeadlockTest.cpp
  PartitionTest.cpp
  Problems.cpp
  ScheduleTest.cpp
  SolverTest.cpp
  LINK TunerPlanning)
