// Brings the names of MLIR, and through it those of LLVM's containers, into the
// tuner namespace.

#ifndef TUNER_SUPPORT_LLVM_H
#define TUNER_SUPPORT_LLVM_H

#include "mlir/Support/LLVM.h"

namespace tuner {
using namespace mlir; // NOLINT(google-build-using-namespace)
} // namespace tuner

#endif // TUNER_SUPPORT_LLVM_H
