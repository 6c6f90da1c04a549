// The methods of training that cannot be combined.

#ifndef TUNER_LIB_SUPPORT_CONFLICTS_H
#define TUNER_LIB_SUPPORT_CONFLICTS_H

#include "llvm/ADT/StringRef.h"

#include <array>

namespace tuner {

/// Two methods, under the names of their switches in a strategy.
struct Conflict {
  llvm::StringLiteral first, second, reason;
};

constexpr std::array kConflicts = std::to_array<Conflict>({
    {"lars", "lamb", "each replaces the optimizer"},
    {"dgc", "lars", "each replaces the momentum optimizer"},
    {"dgc", "lamb", "dgc builds on momentum, and lamb on Adam"},
    {"dgc", "sharding",
     "dgc keeps a residual of the whole gradient on each replica"},
    {"dgc", "tensor_parallel",
     "the largest entries of a gradient's parts are not those of the whole"},
    {"dgc", "gradient_clip",
     "the global norm is that of the dense sum, which dgc never exchanges"},
    {"dgc", "fp16_allreduce", "each compresses the gradients in its own way"},
    {"dgc", "localsgd", "localsgd exchanges no gradients"},
    {"dgc", "adaptive_localsgd", "adaptive_localsgd exchanges no gradients"},
    {"localsgd", "adaptive_localsgd", "each decides when replicas average"},
    {"localsgd", "sharding",
     "replicas whose weights differ cannot share one copy of them"},
    {"adaptive_localsgd", "sharding",
     "replicas whose weights differ cannot share one copy of them"},
    {"localsgd", "fp16_allreduce", "localsgd exchanges no gradients"},
    {"adaptive_localsgd", "fp16_allreduce",
     "adaptive_localsgd exchanges no gradients"},
});

} // namespace tuner

#endif // TUNER_LIB_SUPPORT_CONFLICTS_H
