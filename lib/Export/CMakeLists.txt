add_tuner_library(TunerExport Counts.cpp Report.cpp LINK TunerIR)
