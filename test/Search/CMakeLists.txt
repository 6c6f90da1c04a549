add_tuner_unit_test(SearchTests BeliefTest.cpp EstimatorTest.cpp LINK TunerSearch)
