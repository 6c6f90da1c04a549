#include "Analysis/Materialization.h"

using namespace tuner;

bool tuner::isFusible(Operation *op) {
  return op->hasTrait<Pointwise>() ||
         isa<ConstantOp, IotaOp, ReshapeOp, TransposeOp, BroadcastOp, SliceOp,
             ConcatOp, ReduceSumOp, ReduceMaxOp>(op);
}

Attribute tuner::getFixedContent(Operation *op) {
  if (auto index = dyn_cast<MeshIndexOp>(op))
    return index.getAxesAttr();
  auto constant = dyn_cast<ConstantOp>(op);
  return constant && !constant.getValue().isSplat() ? constant.getValue()
                                                    : Attribute();
}

Value tuner::getUnderlying(Value value) {
  while (isa_and_nonnull<ReshapeOp, CheckLabelsOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

/// The underlying value, if nothing but the one user of `value` needs it.
static Value getIfLastUse(Value value) {
  while (value.hasOneUse()) {
    auto reshape = value.getDefiningOp<ReshapeOp>();
    if (!reshape)
      return value;
    value = reshape.getInput();
  }
  return {};
}

static bool regroupsElements(ReshapeOp op) {
  auto dropOnes = [](ArrayRef<int64_t> shape) {
    return llvm::make_filter_range(shape,
                                   [](int64_t size) { return size != 1; });
  };
  return !llvm::equal(dropOnes(shapeOf(op.getInput())), dropOnes(shapeOf(op)));
}

Materialization::Materialization(Block &block,
                                 const DenseSet<Value> &expendable) {
  materialized.insert_range(block.getArguments());
  for (Operation &op : block) {
    markRequired(&op);
    if (auto add = dyn_cast<AddOp>(op))
      findAccumulation(add, expendable);
  }
  markWorthwhile(block);
}

std::optional<Accumulation>
Materialization::getAccumulation(Operation *op) const {
  auto found = accumulations.find(op);
  return found == accumulations.end() ? std::nullopt
                                      : std::optional(found->second);
}

void Materialization::findAccumulation(AddOp add,
                                       const DenseSet<Value> &expendable) {
  Value addend = getIfLastUse(add.getLhs());
  Value product = getIfLastUse(add.getRhs());
  if (!addend || !product || !elementOf(add).isF32())
    return;
  auto canAccumulate = [](Value value) {
    auto matmul = value.getDefiningOp<MatmulOp>();
    return (matmul && !matmul.getBias()) || value.getDefiningOp<ScatterAddOp>();
  };
  if (!canAccumulate(product) ||
      (canAccumulate(addend) &&
       product.getDefiningOp()->isBeforeInBlock(addend.getDefiningOp())))
    std::swap(addend, product);
  if (!canAccumulate(product))
    return;

  // Anything else is better added in the kernel that computes it.
  Operation *source = addend.getDefiningOp();
  if (source ? isa<MatmulOp, ScatterAddOp>(source) ||
                   accumulations.contains(source)
             : expendable.contains(addend)) {
    accumulations[add] = {product.getDefiningOp(), addend};
    deferred.insert(product.getDefiningOp());
    materialized.insert(add);
  }
}

void Materialization::markRequired(Operation *op) {
  if (!isFusible(op) || isa<ConcatOp, ReduceSumOp, ReduceMaxOp>(op) ||
      getFixedContent(op))
    materialized.insert_range(op->getResults());

  // Indices cannot follow a regrouping, but memory needs no indices.
  auto reshape = dyn_cast<ReshapeOp>(op);
  if (!isFusible(op) || (reshape && regroupsElements(reshape)))
    for (Value operand : op->getOperands())
      materialized.insert(getUnderlying(operand));
}

namespace {
/// What it takes to compute an element from materialized values.
struct Cost {
  /// All ops, and those that do arithmetic.
  int64_t size = 0, arithmetic = 0;
  /// Not counting those of broadcast tensors, which stay in the cache.
  int64_t loads = 0;
  bool readsMemory = false;
};
} // namespace

static int64_t countArithmetic(Operation *op) {
  constexpr int64_t kFunctionCost = 16;
  if (isa<ExpOp, LogOp, TanhOp, SigmoidOp, ErfOp, SinOp, CosOp, PowOp,
          UniformOp>(op))
    return kFunctionCost;
  return op->hasTrait<Pointwise>() && !isa<CastOp>(op) ? 1 : 0;
}

void Materialization::markWorthwhile(Block &block) {
  // Bounds the size of a kernel, and the depth of recursion that builds it.
  constexpr int64_t kMaxSize = 64;
  constexpr int64_t kMaxRepeatedArithmetic = 8;

  DenseMap<Value, Cost> costs;
  auto getCost = [&](Value value) {
    return isMaterialized(value) ? Cost{1, 0, 1, true} : costs.lookup(value);
  };
  for (Operation &op : block) {
    if (!isFusible(&op))
      continue;
    // What is computed before a broadcast is computed for fewer elements.
    auto broadcast = dyn_cast<BroadcastOp>(op);
    if (broadcast) {
      Cost input = getCost(broadcast.getInput());
      if (input.arithmetic > (input.readsMemory ? 0 : kMaxRepeatedArithmetic))
        materialized.insert(getUnderlying(broadcast.getInput()));
    }

    Cost cost{.size = 1, .arithmetic = countArithmetic(&op)};
    for (Value operand :
         llvm::SmallDenseSet<Value>(op.operand_begin(), op.operand_end())) {
      Cost part = getCost(operand);
      cost.size += part.size;
      cost.arithmetic += part.arithmetic;
      cost.loads += broadcast ? 0 : part.loads;
      cost.readsMemory |= part.readsMemory;
    }
    Value result = op.getResult(0);
    costs[result] = cost;
    bool isShared = !llvm::all_equal(result.getUsers());
    if (cost.size > kMaxSize ||
        (isShared &&
         (cost.loads > 1 || cost.arithmetic > kMaxRepeatedArithmetic)))
      materialized.insert(getUnderlying(result));
  }
}
