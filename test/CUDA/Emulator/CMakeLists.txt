find_package(Threads REQUIRED)

add_library(TunerCudaEmulator SHARED
  Blas.cpp
  BlasProduct.cpp
  DeviceApi.cpp
  Dnn.cpp
  DnnConvolution.cpp
  DnnDescriptor.cpp
  DnnGraph.cpp
  DnnOperations.cpp
  Graph.cpp
  Memory.cpp
  MemoryApi.cpp
  ModuleApi.cpp
  NCCL/Communicator.cpp
  NCCL/Group.cpp
  NCCL/NcclApi.cpp
  PTX/Access.cpp
  PTX/Bits.cpp
  PTX/Comparison.cpp
  PTX/Conversion.cpp
  PTX/Float.cpp
  PTX/Integer.cpp
  PTX/Lexer.cpp
  PTX/Module.cpp
  PTX/Parser.cpp
  PTX/Run.cpp
  PTX/Symbols.cpp
  PTX/Synchronization.cpp
  Process.cpp
  Queue.cpp
  StreamApi.cpp)
target_include_directories(TunerCudaEmulator PUBLIC ${PROJECT_SOURCE_DIR}/test)
target_link_libraries(TunerCudaEmulator PUBLIC Tuner::CUDAHeaders PRIVATE Threads::Threads)
target_link_options(TunerCudaEmulator PRIVATE ${TUNER_NO_UNDEFINED})
# Whole training runs go through the interpreter, even in a debug build.
target_compile_options(TunerCudaEmulator PRIVATE -O2)

# With this folder in LD_LIBRARY_PATH, the one library stands in for all four.
set(folder ${PROJECT_BINARY_DIR}/test/CUDA/emulator)
set_target_properties(TunerCudaEmulator PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder})
foreach(name libcuda.so.1 libcublasLt.so.13 libcudnn.so.9 libnccl.so.2)
  add_custom_command(TARGET TunerCudaEmulator POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE_NAME:TunerCudaEmulator> ${folder}/${name}
    VERBATIM)
endforeach()
