// What a run needs of the compiler and the importers.

#ifndef TUNER_TOOLS_DRIVER_FRONTEND_H
#define TUNER_TOOLS_DRIVER_FRONTEND_H

#include "Driver/Flags.h"
#include "tuner/Runtime/Bundle.h"
#include "tuner/Runtime/Checkpoint.h"

namespace tuner {

/// This class has neither, and refuses what would need them.
class Frontend {
public:
  virtual ~Frontend() = default;

  /// For a file that is no bundle. Returns nothing after a diagnostic.
  virtual std::optional<runtime::Bundle> compile(const std::string &path,
                                                 const Flags &flags);

  // These are as in `tuner/Import/Onnx.h`.
  virtual std::unique_ptr<storage::TensorSource>
  openWeights(const std::string &path);
  virtual std::vector<std::string> listWeightFiles(const std::string &path) {
    return {path};
  }
  virtual void checkOnnxTemplate(const std::string &model,
                                 const std::vector<std::string> &weights);
  virtual void saveOnnx(const std::string &model,
                        const storage::TensorViews &weights,
                        const std::string &output);

  /// Takes what `--record-ranges` has measured out of the trainer's `state`,
  /// and returns the file.
  virtual std::string takeRanges(runtime::Trainer &trainer,
                                 const runtime::Executable &executable,
                                 runtime::Tensors &state);
};

} // namespace tuner

#endif // TUNER_TOOLS_DRIVER_FRONTEND_H
