// What the reader and the writer of ONNX files share.

#ifndef IMPORT_ONNXFILE_H
#define IMPORT_ONNXFILE_H

#include "Import/Model.h"

#include <onnx/onnx_pb.h>

#include <filesystem>

namespace tuner::importer {

/// Throws unless the file holds a model.
onnx::ModelProto &parseOnnx(const std::filesystem::path &path,
                            google::protobuf::Arena &arena);

TensorRecord readTensor(const onnx::TensorProto &tensor);

} // namespace tuner::importer

#endif // IMPORT_ONNXFILE_H
