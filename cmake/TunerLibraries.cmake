# Finds what all but mixed precision links, for the build and for users of the
# installed package.

# ONNX's package refers to Protobuf's targets without finding them.
find_package(Protobuf REQUIRED)
if(NOT TARGET onnx_proto)
  find_package(ONNX REQUIRED)
endif()
find_package(nlohmann_json 3 REQUIRED)
find_package(yaml-cpp REQUIRED)

# Debian's oneDNN package asks for OpenCL headers that CPU code does not need.
if(NOT TARGET Tuner::oneDNN)
  find_path(DNNL_INCLUDE_DIR oneapi/dnnl/dnnl.hpp REQUIRED)
  find_library(DNNL_LIBRARY dnnl REQUIRED)
  add_library(Tuner::oneDNN INTERFACE IMPORTED)
  target_include_directories(Tuner::oneDNN INTERFACE ${DNNL_INCLUDE_DIR})
  # The runtime runs its own loops on oneDNN's OpenMP pool.
  target_link_libraries(Tuner::oneDNN INTERFACE ${DNNL_LIBRARY} gomp)
endif()
