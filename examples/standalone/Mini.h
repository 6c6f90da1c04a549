// The mini dialect.

#ifndef MINI_H
#define MINI_H

#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "tuner/IR/TensorBuilder.h"

#include "MiniDialect.h.inc"

#define GET_OP_CLASSES
#include "MiniOps.h.inc"

#endif // MINI_H
