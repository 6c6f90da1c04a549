// Keeps exceptions and diagnostics from crossing into C.

#ifndef TUNER_LIB_CAPI_GUARD_H
#define TUNER_LIB_CAPI_GUARD_H

#include "mlir/IR/MLIRContext.h"
#include "tuner-c/Error.h"
#include "tuner/Support/LLVM.h"

namespace tuner {

/// Returns what `body` throws, or null.
TunerError *guard(function_ref<void()> body);

/// The same, and if it fails the errors that it has reported to `context`.
TunerError *guard(MLIRContext *context, function_ref<LogicalResult()> body);

} // namespace tuner

#endif // TUNER_LIB_CAPI_GUARD_H
