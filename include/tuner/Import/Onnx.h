// Reads ONNX models.

#ifndef TUNER_IMPORT_ONNX_H
#define TUNER_IMPORT_ONNX_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "tuner/IR/Dialect.h"
#include "tuner/Storage/Tensors.h"

namespace tuner {

enum class Loss : uint8_t {
  /// Of the first output, class axis last, and `labels`, of which -100 is
  /// ignored.
  CrossEntropy,
  /// The same, with each position predicting the next label.
  CausalLM,
  /// The mean squared difference of the first output and `labels`.
  MeanSquaredError,
  /// The graph's own scalar output.
  Graph
};

struct ImportOptions {
  /// Binds the inputs' leading symbolic axis.
  std::optional<int64_t> microBatchSize;
  /// Binds symbolic axes by name.
  std::map<std::string, int64_t> dims;
  Loss loss = Loss::CrossEntropy;
  OptimizerSettings optimizer;
  /// Names or globs of parameters that do not train.
  std::vector<std::string> freeze;
};

/// Returns a verified module with the model's parameters and its forward
/// program, or null after diagnostics. The weights need not exist.
OwningOpRef<ModuleOp> importOnnx(const std::filesystem::path &path,
                                 const ImportOptions &options,
                                 MLIRContext &context);

/// The rows of a micro-batch, if the graph fixes them. Throws `storage::Error`
/// if it cannot be read.
std::optional<int64_t> readFixedRows(const std::filesystem::path &path);

/// Opens a model for its initializers, inline or external. Throws
/// `storage::Error` if it cannot.
std::unique_ptr<storage::TensorSource>
openOnnxWeights(const std::filesystem::path &path);

/// Opens a `.safetensors` file, or else a model. Throws likewise.
std::unique_ptr<storage::TensorSource>
openWeights(const std::filesystem::path &path);

} // namespace tuner

#endif // TUNER_IMPORT_ONNX_H
