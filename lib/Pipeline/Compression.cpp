// Each sparsity has a collective of its own size, which runs only in its steps.

#include "Pipeline/Compression.h"

#include <cmath>

using namespace tuner;

namespace {

/// The entries that a replica sends while one sparsity holds.
struct Level {
  int64_t count;
  Value isCurrent;
};

} // namespace

static SmallVector<Level> listLevels(TensorBuilder &b, DGCAttr method,
                                     int64_t elements, Value step) {
  int64_t levels = std::ssize(method.getSparsity());
  // The updates that have been made before the first of a level.
  auto getStart = [&](int64_t level) {
    return b.integers({}, method.getBeginStep() +
                              llvm::divideCeilSigned(
                                  level * method.getRampupSteps(), levels));
  };
  SmallVector<Level> result;
  for (int64_t level : llvm::seq(levels)) {
    Value isCurrent = b.compare(Predicate::Less, getStart(level), step);
    if (level + 1 < levels)
      isCurrent =
          b.apply<AndOp>(isCurrent, b.compare(Predicate::LessEqual, step,
                                              getStart(level + 1)));
    double share = 1 - method.getSparsity()[level].value;
    result.push_back(
        {std::max<int64_t>(std::llround(share * static_cast<double>(elements)),
                           1),
         isCurrent});
  }
  return result;
}

/// Returns the sum of the replicas' largest entries of the flat `residual`, and
/// where this replica's are.
static std::pair<Value, Value> exchangeLargest(TensorBuilder &b,
                                               ArrayRef<Level> levels,
                                               int64_t replicas,
                                               Value residual) {
  RankedTensorType type = typeOf(residual);
  Type i64 = b.getBuilder().getI64Type();
  Type index = llvm::isInt<32>(type.getNumElements())
                   ? b.getBuilder().getI32Type()
                   : i64;
  int64_t most = std::ranges::max(levels, {}, &Level::count).count;
  Value largest = b.create<TopKOp>(RankedTensorType::get(most, i64),
                                   b.apply<AbsOp>(residual));
  Value sum;
  Value marks;
  auto scatter = [&](Value &total, Value entries, Value places) {
    Value spread = b.create<ScatterAddOp>(type, entries, places, 0);
    total = total ? b.add(total, spread) : spread;
  };
  for (auto [count, isCurrent] : levels) {
    Value places = b.slice(largest, 0, 0, count);
    SmallVector<Value> own = {b.gather(residual, places, 0),
                              b.cast(places, index)};
    auto all = b.create<ExchangeOp>(
        TypeRange{typeOf(own[0]).clone(replicas * count),
                  typeOf(own[1]).clone(replicas * count)},
        ExchangeKind::Gather, own, MeshAxes::Data, /*as_f16=*/false, isCurrent);
    scatter(sum, all.getResult(0), b.cast(all.getResult(1), i64));
    scatter(marks, b.broadcast(b.cast(isCurrent, type.getElementType()), count),
            places);
  }
  return {sum, b.compare(Predicate::NotEqual, marks, b.splatLike(marks, 0))};
}

Value tuner::compressGradient(TensorBuilder &b, DGCAttr method, double momentum,
                              int64_t replicas, Value step, Value gradient,
                              CompressionState &state) {
  ArrayRef<int64_t> shape = shapeOf(gradient);
  int64_t elements = countElements(gradient);
  Value velocity = b.add(b.mul(state.velocity, momentum), gradient);
  Value residual = b.add(state.residual, velocity);
  auto [sum, isSent] = exchangeLargest(b, listLevels(b, method, elements, step),
                                       replicas, b.reshape(residual, elements));
  sum = b.reshape(sum, shape);
  isSent = b.reshape(isSent, shape);
  Value zeros = b.splatLike(gradient, 0);
  state = {b.select(isSent, zeros, velocity),
           b.select(isSent, zeros, residual)};
  if (method.getBeginStep() == 0)
    return sum;

  // The sum of the replicas' velocities is that of plain momentum.
  Value isDense = b.compare(Predicate::LessEqual, step,
                            b.integers({}, method.getBeginStep()));
  auto dense =
      b.create<ExchangeOp>(velocity.getType(), ExchangeKind::Sum, velocity,
                           MeshAxes::Data, /*as_f16=*/false, isDense);
  state.residual = b.select(b.broadcast(isDense, shape), zeros, state.residual);
  return b.add(sum, dense.getResult(0));
}
