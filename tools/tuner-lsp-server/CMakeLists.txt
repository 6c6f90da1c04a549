add_tuner_tool(tuner-lsp-server Main.cpp LINK TunerRegistration)
