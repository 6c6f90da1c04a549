add_tuner_library(TunerAnalysis
  Blocks.cpp
  Dataflow.cpp
  ForwardChain.cpp
  Fusion.cpp
  Kernel.cpp
  KernelBuilder.cpp
  Materialization.cpp
  Primitives.cpp
  Routine.cpp
  RowCoupling.cpp
  Slicing.cpp
  StageMemory.cpp
  Timeline.cpp
  LINK TunerIR)
