#include "CAPI/Guard.h"
#include "Support/Names.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"

using namespace tuner;

struct TunerError {
  std::string message;
};

const char *tunerErrorGetMessage(const TunerError *error) {
  return error->message.c_str();
}

void tunerErrorDestroy(TunerError *error) { delete error; }

TunerError *tuner::guard(function_ref<void()> body) {
  try {
    body();
    return nullptr;
  } catch (const std::bad_alloc &) {
    return new TunerError{"out of memory"};
  } catch (const std::exception &error) {
    return new TunerError{error.what()};
  }
}

TunerError *tuner::guard(MLIRContext *context,
                         function_ref<LogicalResult()> body) {
  SmallVector<std::string> errors;
  ScopedDiagnosticHandler handler(context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() != DiagnosticSeverity::Error)
      return failure();
    Location loc = diagnostic.getLocation();
    errors.push_back((isa<UnknownLoc>(loc) ? "" : describeSource(loc) + ": ") +
                     diagnostic.str());
    return success();
  });
  return guard([&] {
    if (failed(body()))
      throw std::runtime_error(llvm::join(errors, "\n"));
  });
}
