// Makes a program out of the sizes of a GPT or a Llama.

#ifndef TUNER_LIB_SEARCH_DECODER_H
#define TUNER_LIB_SEARCH_DECODER_H

#include "mlir/IR/BuiltinOps.h"
#include "tuner/IR/Ops.h"
#include "tuner/Search/Layout.h"

namespace tuner::search {

/// It lowers the cross entropy of `tokens` and `labels` with AdamW. Its blocks
/// are the modules `layers.N`.
OwningOpRef<ModuleOp> buildDecoder(const ModelShape &shape, int64_t rows,
                                   MLIRContext &context);

} // namespace tuner::search

#endif // TUNER_LIB_SEARCH_DECODER_H
