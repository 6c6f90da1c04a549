add_tuner_tool(tuner-translate Main.cpp LINK TunerExport TunerImport TunerPipeline)
