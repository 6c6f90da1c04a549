add_tuner_tool(tuner-device Main.cpp LINK TunerDevice TunerPrecision)
