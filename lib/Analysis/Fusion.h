// Groups a block's ops into the launches that run them.

#ifndef TUNER_LIB_ANALYSIS_FUSION_H
#define TUNER_LIB_ANALYSIS_FUSION_H

#include "Analysis/Kernel.h"
#include "Analysis/Materialization.h"

#include <variant>

namespace tuner {

struct LibraryCall {
  Operation *op = nullptr;
  /// For an accumulation, the value that it adds to, and the sum, which takes
  /// over that one's memory.
  Value addend, sum;
};

using Group = std::variant<Kernel, LibraryCall>;

/// The underlying values that a group reads, and those that it writes.
SmallVector<Value> listReads(const Group &group);
SmallVector<Value> listWrites(const Group &group);

/// Returns groups in the order in which to run them.
std::vector<Group> fuse(Block &block, const Materialization &materialization);

} // namespace tuner

#endif // TUNER_LIB_ANALYSIS_FUSION_H
