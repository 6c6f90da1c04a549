// Sets of ops, as users name them.

#ifndef TUNER_DEVICE_OPSET_H
#define TUNER_DEVICE_OPSET_H

#include "mlir/IR/OperationSupport.h"
#include "tuner/Support/LLVM.h"

#include <set>
#include <string>

namespace tuner {

class OpSet {
public:
  /// Adds what `name` stands for, in any letter case: an op of a loaded
  /// dialect, as `tuner.matmul`; those of that name in any dialect, as
  /// `matmul`; or the counterparts of one of Paddle's ops, as `matmul_v2`.
  /// Where a name is both ours and Paddle's it is ours, and `paddle.mul` is
  /// theirs. Reports a name that stands for nothing.
  ///
  /// Where unregistered dialects are allowed, the full name of an op of one is
  /// taken on trust, unless `unregistered` lists the ops that there are.
  LogicalResult add(StringRef name, Location loc,
                    ArrayRef<OperationName> unregistered = {});

  bool contains(OperationName op) const;

  /// The name of an op that both sets have, if there is one.
  std::optional<std::string> findShared(const OpSet &other) const;

private:
  /// With or without a dialect.
  std::set<std::string, std::less<>> names;
};

} // namespace tuner

#endif // TUNER_DEVICE_OPSET_H
