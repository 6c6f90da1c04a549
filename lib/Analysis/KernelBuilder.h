// Makes the kernels that compute one materialized value each.

#ifndef TUNER_LIB_ANALYSIS_KERNELBUILDER_H
#define TUNER_LIB_ANALYSIS_KERNELBUILDER_H

#include "Analysis/Kernel.h"
#include "Analysis/Materialization.h"

namespace tuner {

/// Returns the kernel that stores the result of a fusible op or, for a concat,
/// one for each input. Their loops are the axes of more than one element.
SmallVector<Kernel, 1> buildKernels(Operation *op,
                                    const Materialization &materialization);

} // namespace tuner

#endif // TUNER_LIB_ANALYSIS_KERNELBUILDER_H
