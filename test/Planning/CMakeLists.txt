add_tuner_unit_test(PlanningTests
  ArenaTest.cpp
  CutsTest.cpp
  DeadlockTest.cpp
  PartitionTest.cpp
  ScheduleTest.cpp
  LINK TunerPlanning)
