// The pass that attaches a device to a module.

#ifndef TUNER_DEVICE_PASSES_H
#define TUNER_DEVICE_PASSES_H

#include "mlir/Pass/Pass.h"

namespace tuner {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tuner/Device/Passes.h.inc"

} // namespace tuner

#endif // TUNER_DEVICE_PASSES_H
