add_tuner_unit_test(AnalysisTests RoutineTest.cpp TimelineTest.cpp
  LINK TunerAnalysis TunerPipeline)
