# It links only where TUNER_SANITIZE has the fuzzer's runtime at hand.
set(schedule ${PROJECT_SOURCE_DIR}/tools/tuner-schedule)
add_executable(tuner-fuzz EXCLUDE_FROM_ALL Mutators.cpp Readers.cpp
  ${schedule}/Case.cpp ${schedule}/Input.cpp)
target_include_directories(tuner-fuzz PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(tuner-fuzz PRIVATE
  TunerImport TunerLayouts TunerRuntime TunerStrategy TunerTool TunerTrials)
target_link_options(tuner-fuzz PRIVATE -fsanitize=fuzzer)
