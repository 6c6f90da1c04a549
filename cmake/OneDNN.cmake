# Defines Tuner::oneDNN if the library is there.

# Debian's package asks for OpenCL headers that CPU code does not need.
find_path(DNNL_INCLUDE_DIR oneapi/dnnl/dnnl.hpp)
find_library(DNNL_LIBRARY dnnl)
if(DNNL_INCLUDE_DIR AND DNNL_LIBRARY AND NOT TARGET Tuner::oneDNN)
  add_library(Tuner::oneDNN INTERFACE IMPORTED)
  target_include_directories(Tuner::oneDNN INTERFACE ${DNNL_INCLUDE_DIR})
  target_link_libraries(Tuner::oneDNN INTERFACE ${DNNL_LIBRARY})
endif()
