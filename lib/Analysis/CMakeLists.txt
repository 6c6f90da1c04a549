add_tuner_library(TunerAnalysis
  Fusion.cpp
  Kernel.cpp
  KernelBuilder.cpp
  Materialization.cpp
  Primitives.cpp
  Routine.cpp
  StageMemory.cpp
  LINK TunerIR)
