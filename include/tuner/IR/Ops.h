// The ops of the tuner dialect.

#ifndef TUNER_IR_OPS_H
#define TUNER_IR_OPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "tuner/IR/Dialect.h"
#include "tuner/IR/Interfaces.h"
#include "tuner/IR/Shapes.h"
#include "tuner/Precision/Interfaces.h"

#define GET_OP_CLASSES
#include "tuner/IR/CollectiveOps.h.inc"
#define GET_OP_CLASSES
#include "tuner/IR/ContractionOps.h.inc"
#define GET_OP_CLASSES
#include "tuner/IR/ElementwiseOps.h.inc"
#define GET_OP_CLASSES
#include "tuner/IR/MovementOps.h.inc"
#define GET_OP_CLASSES
#include "tuner/IR/NetworkOps.h.inc"
#define GET_OP_CLASSES
#include "tuner/IR/PlanOps.h.inc"
#define GET_OP_CLASSES
#include "tuner/IR/ProgramOps.h.inc"

namespace tuner {

/// Returns the module's one program, or reports what `user`, such as a pass,
/// found instead. A marked function is first replaced by a program, as under
/// `--adopt-function`.
FailureOr<ProgramOp> findProgram(ModuleOp module, StringRef user);

/// Returns the module's plan, or null.
PlanOp findPlan(ModuleOp module);

} // namespace tuner

#endif // TUNER_IR_OPS_H
