// The loss that ends a program.

#ifndef IMPORT_OBJECTIVE_H
#define IMPORT_OBJECTIVE_H

#include "tuner/IR/TensorBuilder.h"
#include "tuner/Import/Onnx.h"

namespace tuner::importer {

class Graph;

/// The operands of `tuner.minimize`.
struct Objective {
  Value losses;
  /// Null for the number of losses.
  Value count;
};

/// 1 for each label that is not `ignored` and 0 for the others, as f32.
Value markCounted(TensorBuilder &b, Value labels, int64_t ignored);

/// Builds the loss of the graph's first output, adding an input for the labels
/// if that takes one.
Objective buildObjective(Graph &graph, Value output, Loss loss,
                         TensorBuilder &b);

} // namespace tuner::importer

#endif // IMPORT_OBJECTIVE_H
