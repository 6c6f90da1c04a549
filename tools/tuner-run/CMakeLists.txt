add_tuner_tool(tuner-run Main.cpp Results.cpp Step.cpp Team.cpp
  LINK TunerCodegen TunerExport TunerImport TunerPipeline TunerRuntime)
