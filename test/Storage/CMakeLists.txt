add_tuner_unit_test(StorageTests
  FilesTest.cpp
  SafetensorsTest.cpp
  TableTest.cpp
  LINK TunerStorage)
