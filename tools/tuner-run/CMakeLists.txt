add_tuner_tool(tuner-run Main.cpp LINK TunerBundling TunerDriver TunerImport TunerPipeline)
