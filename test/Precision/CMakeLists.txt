add_tuner_unit_test(PrecisionTests
  PlacementTest.cpp
  LINK TunerPrecision)
