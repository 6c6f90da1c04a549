add_tuner_tool(tuner-translate Main.cpp LINK TunerBundling TunerExport TunerImport TunerPipeline)
