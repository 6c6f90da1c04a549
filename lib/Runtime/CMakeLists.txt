add_tuner_library(TunerRuntime PLAIN
  Attention.cpp
  AttentionBlock.cpp
  AttentionGradient.cpp
  Conversion.cpp
  Convolution.cpp
  Dataset.cpp
  Indexing.cpp
  Launcher.cpp
  Loading.cpp
  Matmul.cpp
  MaxPool.cpp
  Memory.cpp
  Parallel.cpp
  Precision.cpp
  Primitive.cpp
  RankRunner.cpp
  Softmax.cpp
  Trainer.cpp
  Transport.cpp
  LINK TunerStorage Tuner::oneDNN)

# Honours `#pragma omp simd` without linking a second OpenMP runtime.
target_compile_options(TunerRuntime PRIVATE -fopenmp-simd)
