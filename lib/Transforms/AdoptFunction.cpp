#include "tuner/Transforms/Passes.h"

namespace tuner {
#define GEN_PASS_DEF_ADOPTFUNCTIONPASS
#include "tuner/Transforms/Passes.h.inc"
} // namespace tuner

namespace {
struct AdoptFunctionPass
    : tuner::impl::AdoptFunctionPassBase<AdoptFunctionPass> {
  void runOnOperation() final {
    if (failed(tuner::findProgram(getOperation(), "--adopt-function")))
      signalPassFailure();
  }
};
} // namespace
