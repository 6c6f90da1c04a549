// Describes this CPU from measurements.

#ifndef TUNER_TOOLS_TUNER_DEVICE_CALIBRATION_H
#define TUNER_TOOLS_TUNER_DEVICE_CALIBRATION_H

#include "tuner/Device/Device.h"

namespace tuner {

/// The device is one rank with `threads` threads.
FailureOr<Device> calibrate(MLIRContext &context, int threads);

} // namespace tuner

#endif // TUNER_TOOLS_TUNER_DEVICE_CALIBRATION_H
