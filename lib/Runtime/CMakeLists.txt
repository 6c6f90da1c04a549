add_tuner_library(TunerRuntime PLAIN
  Assembly.cpp
  CPU/Attention.cpp
  CPU/AttentionBlock.cpp
  CPU/AttentionGradient.cpp
  Bundle.cpp
  Checkpoint.cpp
  Conversion.cpp
  CPU/Convolution.cpp
  Dataset.cpp
  Encoding.cpp
  InProcessTransport.cpp
  CPU/Indexing.cpp
  Launcher.cpp
  Loading.cpp
  MachineCode.cpp
  CPU/Matmul.cpp
  CPU/MaxPool.cpp
  Memory.cpp
  Mesh.cpp
  Messages.cpp
  Parallel.cpp
  Parts.cpp
  CPU/Precision.cpp
  CPU/Primitive.cpp
  Processes.cpp
  RankRunner.cpp
  Reduction.cpp
  CPU/Softmax.cpp
  CPU/TopK.cpp
  Trainer.cpp
  LINK TunerStorage Tuner::oneDNN ${CMAKE_DL_LIBS})

# Honours `#pragma omp simd` without linking a second OpenMP runtime.
target_compile_options(TunerRuntime PRIVATE -fopenmp-simd)

if(TUNER_ENABLE_MPI)
  target_sources(TunerRuntime PRIVATE
    MPI/CollectiveQueue.cpp
    MPI/Communicator.cpp
    MPI/Join.cpp
    MPI/Transport.cpp)
  target_link_libraries(TunerRuntime PRIVATE MPI::MPI_CXX)
  set_source_files_properties(Processes.cpp PROPERTIES COMPILE_DEFINITIONS TUNER_ENABLE_MPI)
endif()

# This check reads a mark before the function that is called, which kernels lack.
if(TUNER_SANITIZE)
  set_source_files_properties(Launcher.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=function)
endif()
