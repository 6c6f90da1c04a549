add_tuner_library(TunerCodegen
  CPU/Backend.cpp
  CPU/KernelEmitter.cpp
  CPU/KernelLibrary.cpp
  CPU/Linker.cpp
  CUDA/GridEmitter.cpp
  CUDA/KernelLibrary.cpp
  CUDA/Mapping.cpp
  CUDA/Ptx.cpp
  Compile.cpp
  ExprEmitter.cpp
  Launches.cpp
  Lowering.cpp
  ScalarEmitter.cpp
  LINK TunerAnalysis TunerRuntime)
