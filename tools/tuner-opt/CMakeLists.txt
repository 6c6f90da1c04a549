add_tuner_tool(tuner-opt Main.cpp LINK TunerRegistration)
