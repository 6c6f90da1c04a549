add_tuner_unit_test(ChartsTests
  PageTest.cpp
  TextTest.cpp
  TraceTest.cpp
  LINK TunerCharts)
target_compile_definitions(ChartsTests PRIVATE
  TUNER_PAGE_PROBE="${CMAKE_CURRENT_SOURCE_DIR}/probe.js")
