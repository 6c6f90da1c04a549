cmake_minimum_required(VERSION 3.25)
project(Client C CXX)

include(FetchContent)
FetchContent_Declare(Tuner GIT_REPOSITORY ${TUNER_URL} GIT_TAG ${TUNER_COMMIT})
FetchContent_MakeAvailable(Tuner)

add_executable(narrow Narrow.cpp)
target_link_libraries(narrow PRIVATE Tuner::Precision)
if(TUNER_PRECISION_ONLY)
  find_package(MLIR REQUIRED CONFIG)
  target_link_libraries(narrow PRIVATE MLIRFuncDialect MLIRParser)
endif()
