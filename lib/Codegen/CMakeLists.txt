add_tuner_library(TunerCodegen
  Compile.cpp
  Jit.cpp
  KernelEmitter.cpp
  KernelLibrary.cpp
  Launches.cpp
  ScalarEmitter.cpp
  LINK TunerAnalysis TunerStorage)
