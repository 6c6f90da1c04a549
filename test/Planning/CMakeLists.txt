add_tuner_unit_test(PlanningTests
  ArenaTest.cpp
  DeadlockTest.cpp
  PartitionTest.cpp
  ScheduleTest.cpp
  LINK TunerPlanning)
