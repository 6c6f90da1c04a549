add_library(TunerCudaBuiltins OBJECT
  Attention.cpp
  Elementwise.cpp
  Indexing.cpp
  Sort.cpp
  Windows.cpp)
target_compile_features(TunerCudaBuiltins PRIVATE cxx_std_20)
target_include_directories(TunerCudaBuiltins
  PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(TunerCudaBuiltins PRIVATE Tuner::CUDAHeaders)

# The driver compiles the PTX for whichever GPU it finds. No product is fused
# with a sum unless the source says so, which keeps the bits predictable.
foreach(name Attention Convolution Elementwise Indexing MaxPool Sort)
  set(kernels ${CMAKE_CURRENT_SOURCE_DIR}/Kernels/${name}.cu)
  set(ptx ${CMAKE_CURRENT_BINARY_DIR}/${name}.ptx)
  set(embedded ${CMAKE_CURRENT_BINARY_DIR}/${name}Ptx.cpp)
  add_custom_command(OUTPUT ${ptx}
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -ptx -arch=compute_80 -std=c++17 --fmad=false
      --expt-relaxed-constexpr -I${PROJECT_SOURCE_DIR}/lib -MD -MF ${ptx}.d -o ${ptx} ${kernels}
    DEPENDS ${kernels}
    DEPFILE ${ptx}.d
    VERBATIM)
  add_custom_command(OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} -DPTX=${ptx} -DVARIABLE=k${name}Ptx -DSOURCE=${embedded}
      -P ${CMAKE_CURRENT_SOURCE_DIR}/EmbedPtx.cmake
    DEPENDS ${ptx} EmbedPtx.cmake
    VERBATIM)
  target_sources(TunerCudaBuiltins PRIVATE ${embedded})
endforeach()
