add_tuner_unit_test(RuntimeTests
  AttentionTest.cpp
  ConversionTest.cpp
  IndexingTest.cpp
  MatmulTest.cpp
  ParallelTest.cpp
  TestSupport.cpp
  TrainerTest.cpp
  WindowsTest.cpp
  LINK TunerRuntime)
