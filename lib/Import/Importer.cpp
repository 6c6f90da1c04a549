#include "tuner/Import/Onnx.h"

using namespace tuner;

OwningOpRef<ModuleOp> tuner::importOnnx(const std::filesystem::path &path,
                                        const ImportOptions &options,
                                        MLIRContext &context) {
  emitError(UnknownLoc::get(&context), "the importer is not written yet");
  return nullptr;
}
