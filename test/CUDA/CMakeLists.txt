# ctest runs these on the emulator. Started by hand, CudaTests takes a real GPU.

add_subdirectory(Emulator)
set(emulator $<TARGET_FILE_DIR:TunerCudaEmulator>)

add_tuner_unit_test(EmulatorTests
  EmulatorTest.cpp
  EmulatorTestNccl.cpp
  EmulatorTestStreams.cpp
  LINK TunerCudaEmulator)

add_tuner_unit_test(CudaTests
  ../Runtime/TestSupport.cpp
  BuiltinElementwiseTest.cpp
  DirectAttentionTest.cpp
  DirectWindowsTest.cpp
  DnnTest.cpp
  GpuFixture.cpp
  IndexingTest.cpp
  MatmulTest.cpp
  LINK TunerRuntime Tuner::CUDAHeaders)
target_include_directories(CudaTests PRIVATE ${PROJECT_SOURCE_DIR}/test)

add_tuner_python_test(Cuda CUDA)
# The ops' own tests once more, against the same independent answers.
set(files attention contractions data_movement dropout elementwise integer_ops loss_scaler losses
  norms optimizers precision_operands random_programs rarer_ops reductions windows)
list(TRANSFORM files REPLACE ".+" "Execution/test_\\0.py")
add_tuner_python_test(CudaExecution ${files})

cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH toolkit)
set_property(TEST CudaTests Cuda CudaExecution APPEND PROPERTY ENVIRONMENT
  LD_LIBRARY_PATH=${emulator} CUDA_ROOT=${toolkit} TUNER_BACKEND=cuda)

# The real cuDNN can plan for a GPU that is not there.
add_tuner_unit_test(DnnEnginesTests DnnEnginesTest.cpp LINK TunerRuntime Tuner::CUDAHeaders)
target_include_directories(DnnEnginesTests PRIVATE ${PROJECT_SOURCE_DIR}/test)
find_library(CUDNN_LIBRARY libcudnn.so.9 HINTS ${CUDAToolkit_LIBRARY_DIR} ${CUDNN_INCLUDE_DIR}/../lib)
cmake_path(GET CUDNN_LIBRARY PARENT_PATH cudnn)
set_tests_properties(DnnEnginesTests PROPERTIES ENVIRONMENT
  LD_LIBRARY_PATH=${cudnn}:${CUDAToolkit_LIBRARY_DIR}:${CUDAToolkit_LIBRARY_DIR}/stubs)
