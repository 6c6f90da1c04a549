add_tuner_library(TunerImport Importer.cpp
  LINK TunerStorage TunerTransforms onnx_proto)
