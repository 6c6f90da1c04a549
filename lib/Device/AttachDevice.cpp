#include "tuner/Device/Device.h"
#include "tuner/Device/Passes.h"

namespace tuner {
#define GEN_PASS_DEF_ATTACHDEVICEPASS
#include "tuner/Device/Passes.h.inc"
} // namespace tuner

using namespace tuner;

namespace {
struct AttachDevicePass : tuner::impl::AttachDevicePassBase<AttachDevicePass> {
  using Base::Base;

  void runOnOperation() final {
    Location loc = getOperation().getLoc();
    if (name.empty() == file.empty()) {
      emitError(loc, "--attach-device needs either name=NAME or file=FILE");
      return signalPassFailure();
    }
    FailureOr<Device> device = file.empty()
                                   ? Device::getBuiltin(name, loc)
                                   : Device::readFile(file, &getContext());
    if (failed(device))
      return signalPassFailure();
    device->attachTo(getOperation());
  }
};
} // namespace
