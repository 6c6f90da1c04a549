// The types of a model's inputs, for one micro-batch.

#ifndef IMPORT_INPUTS_H
#define IMPORT_INPUTS_H

#include "Import/Model.h"
#include "tuner/Import/Onnx.h"

namespace tuner::importer {

/// Gives every symbolic axis the size that the options have for it. Throws if
/// one is left, or if the options and the model disagree.
SmallVector<RankedTensorType> bindInputs(const Model &model,
                                         const ImportOptions &options,
                                         MLIRContext *context);

} // namespace tuner::importer

#endif // IMPORT_INPUTS_H
