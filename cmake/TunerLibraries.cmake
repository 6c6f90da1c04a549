# Finds what all but mixed precision links, for the build and for users of the
# installed package.

# ONNX's package refers to Protobuf's targets without finding them.
find_package(Protobuf REQUIRED)
if(NOT TARGET onnx_proto)
  find_package(ONNX REQUIRED)
endif()
find_package(nlohmann_json 3 REQUIRED)
find_package(yaml-cpp REQUIRED)

include(${CMAKE_CURRENT_LIST_DIR}/OneDNN.cmake)
if(NOT TARGET Tuner::oneDNN)
  message(FATAL_ERROR "oneDNN was not found. Name its folder in CMAKE_PREFIX_PATH.")
endif()
