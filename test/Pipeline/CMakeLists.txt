add_tuner_unit_test(PipelineTests RegisteredScheduleTest.cpp
  LINK TunerExport TunerPipeline)
