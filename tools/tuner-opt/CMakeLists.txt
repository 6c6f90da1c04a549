add_tuner_tool(tuner-opt Main.cpp LINK TunerPipeline TunerPrecision TunerStrategy TunerTransforms)
