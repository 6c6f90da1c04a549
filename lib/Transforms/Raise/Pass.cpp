#include "tuner/Transforms/Passes.h"

namespace tuner {
#define GEN_PASS_DEF_RAISEPASS
#include "tuner/Transforms/Passes.h.inc"
} // namespace tuner

using namespace tuner;

void tuner::raiseComposites(Operation *root) {}

namespace {
struct RaisePass : tuner::impl::RaisePassBase<RaisePass> {
  void runOnOperation() final { raiseComposites(getOperation()); }
};
} // namespace
