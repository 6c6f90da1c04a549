add_tuner_unit_test(PlanningTests
  DeadlockTest.cpp
  PartitionTest.cpp
  ScheduleTest.cpp
  LINK TunerPlanning)
