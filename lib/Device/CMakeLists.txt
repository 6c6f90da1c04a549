add_tuner_library(TunerDevice
  AttachDevice.cpp
  Description.cpp
  Device.cpp
  OpSet.cpp
  LINK TunerSupport)
