add_tuner_tool(tuner-runner PLAIN Main.cpp LINK TunerDriver)
