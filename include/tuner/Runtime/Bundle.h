// A step that was compiled ahead of time, and the file that holds it.
// Everything here reports failure by throwing `storage::Error`.

#ifndef TUNER_RUNTIME_BUNDLE_H
#define TUNER_RUNTIME_BUNDLE_H

#include "tuner/Runtime/Executable.h"

namespace tuner::runtime {

struct Bundle {
  Executable training;
  /// The same plan with only what leads to the loss.
  Executable evaluation;
  /// The input that holds the labels of a cross entropy as they are, if any.
  std::string plainLabels;
  /// The model that the program was imported from, if any.
  std::string model;
  /// All of that model's files, which a run must not write over.
  std::vector<std::string> modelFiles;
  /// Whether the file leaves the parameters' values out.
  bool lacksWeights = false;
};

/// The file is safetensors. It holds the step and, if `weights` are given, the
/// step's parameters under their own names.
void writeBundle(const std::filesystem::path &path, Bundle bundle,
                 storage::TensorSource *weights);

/// Whether the file starts as safetensors do, and so not as IR does.
bool looksLikeBundle(const std::filesystem::path &path);

/// Equal for bundles with equal steps, whatever their weights.
int64_t readBundleChecksum(storage::TensorSource &file);

/// Checks the version and the checksum, and loads the kernels. These are
/// machine code, so a bundle can do whatever a program can.
Bundle readBundle(storage::TensorSource &file);

} // namespace tuner::runtime

#endif // TUNER_RUNTIME_BUNDLE_H
