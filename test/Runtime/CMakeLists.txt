add_tuner_unit_test(RuntimeTests
  AttentionTest.cpp
  CollectivesTest.cpp
  ConversionTest.cpp
  IndexingTest.cpp
  LayoutsTest.cpp
  MatmulTest.cpp
  ParallelTest.cpp
  RanksFixture.cpp
  RanksTest.cpp
  TestSupport.cpp
  TopKTest.cpp
  TrainerTest.cpp
  WindowsTest.cpp
  LINK TunerRuntime)

# The tests of several ranks again, with a process for each. The flags, which
# are Open MPI's, keep it to shared memory and the loopback interface.
find_program(TUNER_OPEN_MPIRUN NAMES mpirun.openmpi orterun)
if(TUNER_ENABLE_MPI AND TUNER_OPEN_MPIRUN AND MPI_CXX_LIBRARIES MATCHES "openmpi")
  add_test(NAME RuntimeTestsOverMPI
    COMMAND ${TUNER_OPEN_MPIRUN} --allow-run-as-root --oversubscribe -n 12
      --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo
      $<TARGET_FILE:RuntimeTests> --gtest_brief=1 --gtest_filter=Ranks*)
  # Open MPI itself leaks.
  set_tests_properties(RuntimeTestsOverMPI PROPERTIES TIMEOUT 300
    ENVIRONMENT LSAN_OPTIONS=detect_leaks=0)
endif()
