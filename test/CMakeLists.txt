find_package(GTest REQUIRED CONFIG)

# add_tuner_unit_test(<name> <sources>... LINK <libraries>...)
#
# A GoogleTest binary, which ctest runs as one test. It sees the private headers
# in lib/.
function(add_tuner_unit_test name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  target_link_libraries(${name} PRIVATE ${ARG_LINK} GTest::gmock GTest::gtest_main)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

add_subdirectory(Analysis)
add_subdirectory(CAPI)
add_subdirectory(Charts)
add_subdirectory(Fuzz)
add_subdirectory(Pipeline)
add_subdirectory(Planning)
add_subdirectory(Precision)
add_subdirectory(Search)
add_subdirectory(Storage)
add_subdirectory(Strategy)
add_subdirectory(Trials)
add_subdirectory(Runtime)

# Every .mlir and .test file. One alone: `lit build/test/IR/<file>`.
find_program(TUNER_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME Lit
  COMMAND ${TUNER_LIT} --succinct --no-progress-bar --verbose ${CMAKE_CURRENT_BINARY_DIR})

# The first python3 on the PATH is often not the one with the system's packages.
function(tuner_check_python accepted candidate)
  execute_process(COMMAND ${candidate} -c "import numpy, onnx, psutil, pytest"
    RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${accepted} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(TUNER_TEST_PYTHON python3 HINTS /usr/bin VALIDATOR tuner_check_python
  DOC "A Python with numpy, onnx, psutil and pytest")
if(NOT TUNER_TEST_PYTHON)
  message(FATAL_ERROR "The tests need a python3 with numpy, onnx, psutil and pytest. Name one with "
    "-DTUNER_TEST_PYTHON=<path>, or leave the tests out with -DTUNER_BUILD_TESTS=OFF.")
endif()

# add_tuner_python_test(<name> <paths in test/>...)
function(add_tuner_python_test name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/test/)
  add_test(NAME ${name}
    COMMAND ${TUNER_TEST_PYTHON} -m pytest --quiet ${ARGN}
      -o cache_dir=${PROJECT_BINARY_DIR}/test/pytest-cache)
  set_tests_properties(${name} PROPERTIES TIMEOUT 3600
    ENVIRONMENT "TUNER_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};TUNER_LLVM_BIN=${LLVM_TOOLS_BINARY_DIR}")
endfunction()

add_tuner_python_test(Execution Execution)
add_tuner_python_test(Packaging Packaging)
if(TUNER_ENABLE_CUDA AND TUNER_ENABLE_CUDNN AND TUNER_ENABLE_NCCL)
  add_subdirectory(CUDA)
else()
  message(NOTICE "The tests of the CUDA back end need the toolkit, cuDNN and NCCL, and are left out.")
endif()

# Packaging builds these on their own. Here they only give the linters their flags.
add_executable(narrow EXCLUDE_FROM_ALL Packaging/Client/Narrow.cpp)
target_link_libraries(narrow PRIVATE Tuner::Precision)
set(TUNER_INCLUDE_DIRS ${PROJECT_SOURCE_DIR}/td)
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/standalone standalone EXCLUDE_FROM_ALL)
add_custom_target(TunerLintInputs DEPENDS TunerGenerated MiniGenerated)
