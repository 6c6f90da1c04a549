// Warm-up and decay.

#ifndef TUNER_LIB_PIPELINE_LEARNINGRATE_H
#define TUNER_LIB_PIPELINE_LEARNINGRATE_H

#include "tuner/IR/TensorBuilder.h"

namespace tuner {

/// The f32 by which update number `step` multiplies the learning rate.
Value buildRateFactor(TensorBuilder &b, LRScheduleAttr schedule, Value step);

} // namespace tuner

#endif // TUNER_LIB_PIPELINE_LEARNINGRATE_H
