add_tuner_unit_test(TrialsTests
  EditsTest.cpp
  GridTest.cpp
  LogTest.cpp
  SearchTest.cpp
  SpaceTest.cpp
  TrialTest.cpp
  LINK TunerTrials)
