add_tuner_tool(tuner-run Data.cpp Flags.cpp Main.cpp Results.cpp Step.cpp Team.cpp Training.cpp
  LINK TunerCodegen TunerExport TunerImport TunerPipeline TunerRuntime)
