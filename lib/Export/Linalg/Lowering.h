// Spells tuner's ops out in upstream dialects.

#ifndef TUNER_LIB_EXPORT_LINALG_LOWERING_H
#define TUNER_LIB_EXPORT_LINALG_LOWERING_H

#include "Export/Linalg/LoopBuilder.h"
#include "tuner/IR/Ops.h"

namespace tuner {

/// Replaces attention and top-k by simpler ops of the same dialect.
void expandSelections(Operation *root);

// Each builds the result of an op of its kind, and returns null for any other.
Value lowerElementwise(LoopBuilder &b, Operation *op);
Value lowerContraction(LoopBuilder &b, Operation *op);

/// Declares the mesh, for those below.
void declareGrid(ModuleOp module, MeshAttr mesh);
SmallVector<Value> lowerExchange(LoopBuilder &b, ExchangeOp op, MeshAttr mesh);
Value lowerMeshIndex(LoopBuilder &b, MeshIndexOp op, MeshAttr mesh);

} // namespace tuner

#endif // TUNER_LIB_EXPORT_LINALG_LOWERING_H
