#include "Driver/Frontend.h"

#include "tuner/Storage/Files.h"

using namespace tuner;
using storage::Error;

std::optional<runtime::Bundle> Frontend::compile(const std::string &path,
                                                 const Flags &) {
  if (path == "-")
    throw Error("name the file of a bundle");
  const storage::MappedFile file(path);
  throw Error("'" + path +
              "' is not a bundle; tuner-translate --export-bundle makes one, "
              "and tuner-run runs a program or plan");
}

std::unique_ptr<storage::TensorSource>
Frontend::openWeights(const std::string &path) {
  if (!hasExtension(path, ".safetensors") && !hasExtension(path, ".npz"))
    throw Error(
        "the weights would have to come from '" + path +
        "', but only tuner-run reads models; give --weights a .safetensors or "
        ".npz file, or export the bundle with its weights");
  return storage::openTensors(path);
}

[[noreturn]] static void refuseOnnx() {
  throw Error("only tuner-run saves .onnx; save .safetensors, or keep a "
              "--checkpoint from which tuner-run can --resume and --save");
}

void Frontend::checkOnnxTemplate(const std::string &,
                                 const std::vector<std::string> &) {
  refuseOnnx();
}

void Frontend::saveOnnx(const std::string &, const storage::TensorViews &,
                        const std::string &) {
  refuseOnnx();
}

std::string Frontend::takeRanges(runtime::Trainer &,
                                 const runtime::Executable &,
                                 runtime::Tensors &) {
  throw Error("a bundle records no ranges");
}
