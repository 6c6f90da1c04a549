# The runtime's loops run on libgomp's pool, which oneDNN uses too.
add_tuner_library(TunerRuntime PLAIN
  Assembly.cpp
  Bundle.cpp
  Checkpoint.cpp
  Conversion.cpp
  Dataset.cpp
  Encoding.cpp
  InProcessTransport.cpp
  Launcher.cpp
  Loading.cpp
  MachineCode.cpp
  Memory.cpp
  Mesh.cpp
  Messages.cpp
  Missing.cpp
  Parallel.cpp
  Parts.cpp
  Processes.cpp
  RankRunner.cpp
  Reduction.cpp
  Trainer.cpp
  LINK TunerStorage gomp ${CMAKE_DL_LIBS})

# Honours `#pragma omp simd` without linking a second OpenMP runtime.
target_compile_options(TunerRuntime PRIVATE -fopenmp-simd)

foreach(part CPU CUDA MPI)
  if(TUNER_ENABLE_${part})
    set_property(SOURCE Missing.cpp Processes.cpp APPEND
      PROPERTY COMPILE_DEFINITIONS TUNER_ENABLE_${part})
  endif()
endforeach()

if(TUNER_ENABLE_CPU)
  target_sources(TunerRuntime PRIVATE
    CPU/Attention.cpp
    CPU/AttentionBlock.cpp
    CPU/AttentionGradient.cpp
    CPU/Convolution.cpp
    CPU/Device.cpp
    CPU/Indexing.cpp
    CPU/Matmul.cpp
    CPU/MaxPool.cpp
    CPU/Precision.cpp
    CPU/Primitive.cpp
    CPU/Softmax.cpp
    CPU/TopK.cpp)
  target_link_libraries(TunerRuntime PUBLIC Tuner::oneDNN)
endif()

if(TUNER_ENABLE_CUDA)
  add_subdirectory(CUDA)
endif()

if(TUNER_ENABLE_MPI)
  target_sources(TunerRuntime PRIVATE
    MPI/CollectiveQueue.cpp
    MPI/Communicator.cpp
    MPI/Join.cpp
    MPI/Transport.cpp)
  target_link_libraries(TunerRuntime PRIVATE MPI::MPI_CXX)
endif()

# This check reads a mark before the function that is called, which kernels lack.
if(TUNER_SANITIZE)
  set_source_files_properties(CPU/Device.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=function)
endif()
