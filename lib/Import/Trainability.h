// Which initializers train. ONNX itself does not say.

#ifndef IMPORT_TRAINABILITY_H
#define IMPORT_TRAINABILITY_H

#include "Import/Weights.h"
#include "mlir/IR/Location.h"
#include "llvm/ADT/DenseSet.h"

namespace tuner::importer {

/// The initializers that stand for parameters of the source model: by the
/// exporter's metadata or, without it, by their names and uses.
DenseSet<StringRef> findLearned(const Model &model);

/// The initializers that the patterns of a `flag` name, directly or by a
/// parameter that was folded into them. Throws if a pattern matches none,
/// and warns at `file` of a match that the export lacks.
DenseSet<StringRef> findNamed(const Model &model, StringRef flag,
                              ArrayRef<std::string> patterns, Location file);

/// Whether the TorchScript exporter made the name up, for a value that it
/// computed.
inline bool isGeneratedName(StringRef name) {
  return name.starts_with("onnx::") || name.starts_with('/');
}

/// Says in which ways the exporter has changed the parameters, if it has.
std::vector<std::string>
describeExportDamage(const Model &model, const DenseSet<StringRef> &learned,
                     TensorReader &reader);

} // namespace tuner::importer

#endif // IMPORT_TRAINABILITY_H
