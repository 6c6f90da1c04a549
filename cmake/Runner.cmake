# The build of tuner-runner alone, for a machine that trains but does not compile.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# The runner's source package brings these headers along.
find_path(JSON_INCLUDE_DIR nlohmann/json.hpp HINTS ${PROJECT_SOURCE_DIR}/vendor REQUIRED)
add_library(nlohmann_json::nlohmann_json INTERFACE IMPORTED)
target_include_directories(nlohmann_json::nlohmann_json INTERFACE ${JSON_INCLUDE_DIR})

include(${CMAKE_CURRENT_LIST_DIR}/OneDNN.cmake)
if(TARGET Tuner::oneDNN)
  set(has_onednn ON)
endif()
option(TUNER_ENABLE_CPU "Run bundles for the CPU, which needs oneDNN" ${has_onednn})
if(TUNER_ENABLE_CPU AND NOT has_onednn)
  message(FATAL_ERROR "TUNER_ENABLE_CPU is on, but oneDNN was not found")
endif()
include(${CMAKE_CURRENT_LIST_DIR}/RuntimeOptions.cmake)
if(NOT TUNER_ENABLE_CPU AND NOT TUNER_ENABLE_CUDA)
  message(FATAL_ERROR "The runner needs oneDNN or the CUDA toolkit, and has neither")
endif()

foreach(folder IN LISTS TUNER_RUNNER_FOLDERS)
  add_subdirectory(${folder})
endforeach()
