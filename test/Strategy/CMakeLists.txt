add_tuner_unit_test(StrategyTests
  BuilderTest.cpp
  EmbeddingTest.cpp
  LINK TunerStrategy)
