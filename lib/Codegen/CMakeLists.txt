add_tuner_library(TunerCodegen
  Backend.cpp
  Compile.cpp
  KernelEmitter.cpp
  KernelLibrary.cpp
  Launches.cpp
  Linker.cpp
  ScalarEmitter.cpp
  LINK TunerAnalysis TunerRuntime)
