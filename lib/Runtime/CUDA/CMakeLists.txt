# Its objects go into the runtime, whose users then need no toolkit.
add_library(TunerCuda OBJECT
  Blas.cpp
  BlasPlan.cpp
  Builtins/Attention.cpp
  Builtins/Elementwise.cpp
  Builtins/Indexing.cpp
  Builtins/Sort.cpp
  Builtins/Windows.cpp
  Device.cpp
  Driver.cpp
  Gpu.cpp
  Library.cpp
  Stepper.cpp)
target_include_directories(TunerCuda
  PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(TunerCuda PRIVATE Tuner::CUDAHeaders)
target_sources(TunerRuntime PRIVATE $<TARGET_OBJECTS:TunerCuda>)

# Defines k<Name>Ptx for each <Name>.cu. The driver compiles the PTX for whichever GPU it finds.
# No product is fused with a sum unless the source says so, which keeps the bits predictable.
function(tuner_embed_kernels)
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/Builtins/EmbedPtx.cmake)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source STEM name)
    add_custom_command(OUTPUT ${name}.ptx ${name}Ptx.cpp
      COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -ptx -arch=compute_80 -std=c++17 --fmad=false
        --expt-relaxed-constexpr -I${PROJECT_SOURCE_DIR}/lib -MD -MF ${name}.d -o ${name}.ptx
        ${CMAKE_CURRENT_SOURCE_DIR}/${source}
      COMMAND ${CMAKE_COMMAND} -DPTX=${name}.ptx -DVARIABLE=k${name}Ptx -DSOURCE=${name}Ptx.cpp
        -P ${script}
      DEPENDS ${source} ${script}
      DEPFILE ${name}.d
      VERBATIM)
    target_sources(TunerCuda PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}Ptx.cpp)
  endforeach()
endfunction()

tuner_embed_kernels(
  Builtins/Kernels/Attention.cu
  Builtins/Kernels/Convolution.cu
  Builtins/Kernels/Elementwise.cu
  Builtins/Kernels/Indexing.cu
  Builtins/Kernels/MaxPool.cu
  Builtins/Kernels/Sort.cu)

if(TUNER_ENABLE_CUDNN)
  set_property(SOURCE Device.cpp APPEND PROPERTY COMPILE_DEFINITIONS TUNER_ENABLE_CUDNN)
  target_sources(TunerCuda PRIVATE
    DNN/Attention.cpp
    DNN/AttentionGraph.cpp
    DNN/Backend.cpp
    DNN/Context.cpp
    DNN/Convolution.cpp
    DNN/Dnn.cpp
    DNN/Graph.cpp
    DNN/Mask.cpp
    DNN/Plan.cpp)
  tuner_embed_kernels(DNN/MaskKernels.cu)
endif()

if(TUNER_ENABLE_NCCL)
  set_property(SOURCE Device.cpp APPEND PROPERTY COMPILE_DEFINITIONS TUNER_ENABLE_NCCL)
  target_sources(TunerCuda PRIVATE
    NCCL/Channel.cpp
    NCCL/Collectives.cpp
    NCCL/Mailbox.cpp
    NCCL/MessageOrder.cpp
    NCCL/Transport.cpp)
endif()
