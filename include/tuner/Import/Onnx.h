// Reads ONNX and Paddle models, and writes ONNX ones back.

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
  /// The same for those without weight decay. `vectors` stands for all that
  /// have fewer than two axes.
  std::vector<std::string> noDecay;
  /// Paddle saves every model in test mode. This keeps that: no dropout, and
  /// batch norms that use their running statistics.
  bool keepsTestMode = false;
  /// Puts each batch norm into training mode, whatever the model says.
  bool usesBatchStatistics = false;
};

/// Returns a verified module with the model's parameters and its forward
/// program, or null after diagnostics. The weights need not exist.
OwningOpRef<ModuleOp> importOnnx(const std::filesystem::path &path,
                                 const ImportOptions &options,
                                 MLIRContext &context);

/// The same for what `paddle.jit.save` writes. `path` is the `.json` file.
OwningOpRef<ModuleOp> importPaddle(const std::filesystem::path &path,
                                   const ImportOptions &options,
                                   MLIRContext &context);

/// The rows of a micro-batch, if the graph fixes them. Throws `storage::Error`
/// if it cannot be read.
std::optional<int64_t> readFixedRows(const std::filesystem::path &path);

/// Opens the tensors of a `.safetensors` or `.npz` file, of a Paddle model by
/// its `.json` or `.pdiparams`, or else of an ONNX model. Throws likewise.
std::unique_ptr<storage::TensorSource>
openWeights(const std::filesystem::path &path);

/// All the files of what `openWeights` takes, as far as it can be read.
std::vector<std::string> listWeightFiles(const std::filesystem::path &path);

/// Throws likewise unless `model` is ONNX, has all that are named, and has the
/// values of its other weights at hand.
void checkOnnxTemplate(const std::filesystem::path &model,
                       ArrayRef<std::string> weights);

/// Writes `model` for inference, with these weights in place of its own. From
/// `externalBytes` on, the weights go into a second file, `output` + `.data`.
void saveOnnx(const std::filesystem::path &model,
              const storage::TensorViews &weights,
              const std::filesystem::path &output,
              int64_t externalBytes = int64_t{1} << 30);

} // namespace tuner

#endif // TUNER_IMPORT_ONNX_H
