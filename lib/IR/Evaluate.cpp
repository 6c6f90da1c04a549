#include "tuner/IR/Evaluate.h"

#include "tuner/IR/Ops.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace tuner;

using Operands = ArrayRef<const HostTensor *>;

//===----------------------------------------------------------------------===//
// Pointwise ops
//===----------------------------------------------------------------------===//

template <typename T>
using Function = T (*)(T, T);

/// `y` is the second operand, or again the first.
#define TUNER_CASE(Op, expression)                                             \
  .Case([](Op) { return +[](T x, T y) -> T { return (expression); }; })

static Function<double> getRealFunction(Operation *op) {
  using T = double;
  // clang-format off
  return TypeSwitch<Operation *, Function<T>>(op)
      TUNER_CASE(NegOp, -x)
      TUNER_CASE(AbsOp, std::abs(x))
      TUNER_CASE(ReluOp, x < 0 ? 0 : x)
      TUNER_CASE(TanhOp, std::tanh(x))
      TUNER_CASE(SigmoidOp, 1 / (1 + std::exp(-x)))
      TUNER_CASE(ExpOp, std::exp(x))
      TUNER_CASE(LogOp, std::log(x))
      TUNER_CASE(SqrtOp, std::sqrt(x))
      TUNER_CASE(ErfOp, std::erf(x))
      TUNER_CASE(SinOp, std::sin(x))
      TUNER_CASE(CosOp, std::cos(x))
      TUNER_CASE(FloorOp, std::floor(x))
      TUNER_CASE(AddOp, x + y)
      TUNER_CASE(SubOp, x - y)
      TUNER_CASE(MulOp, x * y)
      TUNER_CASE(DivOp, x / y)
      TUNER_CASE(PowOp, std::pow(x, y))
      TUNER_CASE(MaxOp, x > y || std::isnan(x) ? x : y)
      TUNER_CASE(MinOp, x < y || std::isnan(x) ? x : y)
      .DefaultUnreachable("not a function of floats");
  // clang-format on
}

/// Unsigned, so that overflow wraps around.
static Function<uint64_t> getIntegerFunction(Operation *op) {
  using T = uint64_t;
  using Signed = int64_t;
  // clang-format off
  return TypeSwitch<Operation *, Function<T>>(op)
      TUNER_CASE(NegOp, -x)
      TUNER_CASE(AbsOp, Signed(x) < 0 ? -x : x)
      TUNER_CASE(ReluOp, Signed(x) < 0 ? 0 : x)
      TUNER_CASE(NotOp, x ^ 1)
      TUNER_CASE(AddOp, x + y)
      TUNER_CASE(SubOp, x - y)
      TUNER_CASE(MulOp, x * y)
      TUNER_CASE(DivOp, y == 0 ? 0 : y + 1 == 0 ? -x : T(Signed(x) / Signed(y)))
      TUNER_CASE(AndOp, x & y)
      TUNER_CASE(OrOp, x | y)
      TUNER_CASE(MaxOp, std::max(Signed(x), Signed(y)))
      TUNER_CASE(MinOp, std::min(Signed(x), Signed(y)))
      .DefaultUnreachable("not a function of integers");
  // clang-format on
}

#undef TUNER_CASE

template <typename T>
static bool holds(Predicate predicate, T lhs, T rhs) {
  switch (predicate) {
  case Predicate::Equal:
    return lhs == rhs;
  case Predicate::NotEqual:
    return lhs != rhs;
  case Predicate::Less:
    return lhs < rhs;
  case Predicate::LessEqual:
    return lhs <= rhs;
  }
  llvm_unreachable("unknown predicate");
}

static void computeComparison(Predicate predicate, const HostTensor &x,
                              const HostTensor &y, HostTensor &result) {
  for (int64_t i : llvm::seq(result.size())) {
    bool answer = x.holdsFloats() ? holds(predicate, x.getReal(i), y.getReal(i))
                                  : holds(predicate, x.getIntegers()[i],
                                          y.getIntegers()[i]);
    result.setInteger(i, int64_t{answer});
  }
}

static void computeCast(const HostTensor &x, HostTensor &result) {
  for (int64_t i : llvm::seq(result.size())) {
    if (x.holdsFloats())
      result.setReal(i, x.getReal(i));
    else
      result.setInteger(i, x.getIntegers()[i]);
  }
}

static void computePointwise(Operation *op, Operands operands,
                             HostTensor &result) {
  const HostTensor &x = *operands.front();
  const HostTensor &y = *operands.back();
  auto indices = llvm::seq(result.size());
  if (isa<SelectOp>(op)) {
    for (int64_t i : indices)
      result.copy(i, x.getIntegers()[i] != 0 ? *operands[1] : y, i);
  } else if (auto compare = dyn_cast<CompareOp>(op)) {
    computeComparison(compare.getPredicate(), x, y, result);
  } else if (isa<CastOp>(op)) {
    computeCast(x, result);
  } else if (x.holdsFloats()) {
    Function<double> function = getRealFunction(op);
    for (int64_t i : indices)
      result.setReal(i, function(x.getReal(i), y.getReal(i)));
  } else {
    Function<uint64_t> function = getIntegerFunction(op);
    for (int64_t i : indices)
      result.setInteger(i, static_cast<int64_t>(function(x.getIntegers()[i],
                                                         y.getIntegers()[i])));
  }
}

//===----------------------------------------------------------------------===//
// Movement and reductions
//===----------------------------------------------------------------------===//

/// Visits the elements of `shape` in order, with each one's number and its
/// offset under `strides`.
static void walkStrided(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides,
                        function_ref<void(int64_t, int64_t)> visit) {
  Shape index(shape.size(), 0);
  int64_t offset = 0;
  for (int64_t number : llvm::seq(llvm::product_of(shape))) {
    visit(number, offset);
    for (size_t axis = shape.size(); axis-- > 0;) {
      offset += strides[axis];
      if (++index[axis] < shape[axis])
        break;
      offset -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
}

static void computeView(Operation *op, const HostTensor &input,
                        HostTensor &result) {
  ArrayRef<int64_t> inputShape = input.getType().getShape();
  ArrayRef<int64_t> shape = result.getType().getShape();
  Shape strides = rowMajorStrides(isa<ReshapeOp>(op) ? shape : inputShape);
  int64_t start = 0;
  if (auto transpose = dyn_cast<TransposeOp>(op)) {
    strides = selectSizes(strides, transpose.getPermutation());
  } else if (auto slice = dyn_cast<SliceOp>(op)) {
    start = slice.getStart() * strides[slice.getAxis()];
  } else if (auto broadcast = dyn_cast<BroadcastOp>(op)) {
    Shape spread(shape.size(), 0);
    for (auto [from, to] : llvm::enumerate(broadcast.getDims()))
      spread[to] = inputShape[from] == 1 ? 0 : strides[from];
    strides = spread;
  }
  walkStrided(shape, strides, [&](int64_t number, int64_t offset) {
    result.copy(number, input, start + offset);
  });
}

static void computeConcat(int64_t axis, Operands parts, HostTensor &result) {
  Shape strides = rowMajorStrides(result.getType().getShape());
  int64_t start = 0;
  for (const HostTensor *part : parts) {
    ArrayRef<int64_t> shape = part->getType().getShape();
    walkStrided(shape, strides, [&](int64_t number, int64_t offset) {
      result.copy(start + offset, *part, number);
    });
    start += shape[axis] * strides[axis];
  }
}

static LogicalResult computeGather(int64_t axis, const HostTensor &table,
                                   const HostTensor &indices,
                                   HostTensor &result) {
  ArrayRef<int64_t> shape = table.getType().getShape();
  int64_t size = shape[axis];
  int64_t inner = llvm::product_of(shape.drop_front(axis + 1));
  for (int64_t i : llvm::seq(result.size())) {
    int64_t index = indices.getIntegers()[i / inner % indices.size()];
    if (index < -size || index >= size)
      return failure();
    int64_t row = i / inner / indices.size() * size + (index + size) % size;
    result.copy(i, table, row * inner + i % inner);
  }
  return success();
}

static LogicalResult computeReduction(bool isSum, ArrayRef<int64_t> axes,
                                      const HostTensor &input,
                                      HostTensor &result) {
  if (input.size() == 0)
    return success(isSum);
  ArrayRef<int64_t> shape = input.getType().getShape();
  Axes order = otherAxes(std::ssize(shape), axes);
  llvm::append_range(order, axes);
  int64_t length = input.size() / result.size();
  double real = 0;
  int64_t integer = 0;
  auto visit = [&](int64_t number, int64_t offset) {
    bool isFirst = number % length == 0;
    if (input.holdsFloats()) {
      double next = input.getReal(offset);
      if (isSum)
        real = isFirst ? next : real + next;
      else if (isFirst || next > real || std::isnan(next))
        real = next;
      return result.setReal(number / length, real);
    }
    int64_t next = input.getIntegers()[offset];
    if (isSum && !isFirst)
      llvm::AddOverflow(integer, next, integer);
    else if (isFirst || next > integer)
      integer = next;
    result.setInteger(number / length, integer);
  };
  walkStrided(selectSizes(shape, order),
              selectSizes(rowMajorStrides(shape), order), visit);
  return success();
}

static void computeCumSum(CumSumOp op, const HostTensor &input,
                          HostTensor &result) {
  ArrayRef<int64_t> shape = input.getType().getShape();
  int64_t size = shape[op.getAxis()];
  int64_t stride = rowMajorStrides(shape)[op.getAxis()];
  bool reverse = op.getReverse();
  std::vector<double> unrounded(result.size());
  for (int64_t number : llvm::seq(result.size())) {
    int64_t i = reverse ? result.size() - 1 - number : number;
    int64_t previous = reverse ? i + stride : i - stride;
    int64_t sum = 0;
    if (number / stride % size == 0) {
      result.copy(i, input, i);
      unrounded[i] = input.getReal(i);
    } else if (input.holdsFloats()) {
      unrounded[i] = unrounded[previous] + input.getReal(i);
      result.setReal(i, unrounded[i]);
    } else {
      llvm::AddOverflow(result.getIntegers()[previous], input.getIntegers()[i],
                        sum);
      result.setInteger(i, sum);
    }
  }
}

//===----------------------------------------------------------------------===//
// Entry points
//===----------------------------------------------------------------------===//

static LogicalResult compute(Operation *op, Operands operands,
                             HostTensor &result) {
  if (op->hasTrait<Pointwise>()) {
    computePointwise(op, operands, result);
  } else if (isa<IotaOp>(op)) {
    for (int64_t i : llvm::seq(result.size()))
      result.setInteger(i, i);
  } else if (auto concat = dyn_cast<ConcatOp>(op)) {
    computeConcat(concat.getAxis(), operands, result);
  } else if (auto gather = dyn_cast<GatherOp>(op)) {
    return computeGather(gather.getAxis(), *operands[0], *operands[1], result);
  } else if (auto sum = dyn_cast<ReduceSumOp>(op)) {
    return computeReduction(true, sum.getAxes(), *operands[0], result);
  } else if (auto max = dyn_cast<ReduceMaxOp>(op)) {
    return computeReduction(false, max.getAxes(), *operands[0], result);
  } else if (auto cumSum = dyn_cast<CumSumOp>(op)) {
    computeCumSum(cumSum, *operands[0], result);
  } else {
    computeView(op, *operands[0], result);
  }
  return success();
}

OpFoldResult tuner::detail::foldConstants(Operation *op,
                                          ArrayRef<Attribute> operands) {
  // Larger constants cost more to print and to keep than to compute.
  constexpr int64_t kMaxFoldedElements = 64;
  if (!llvm::all_of(operands, llvm::IsaAndPresentPred<DenseElementsAttr>))
    return {};
  auto constants =
      llvm::map_to_vector(operands, llvm::CastTo<DenseElementsAttr>);
  RankedTensorType type = typeOf(op->getResult(0));

  bool allSplats = llvm::all_of(constants, llvm::IsaPred<SplatElementsAttr>);
  if (allSplats && isa<ReshapeOp, TransposeOp, BroadcastOp, SliceOp>(op))
    return constants.front().resizeSplat(type);
  bool oneStandsForAll = allSplats && op->hasTrait<Pointwise>();
  if (!oneStandsForAll && type.getNumElements() > kMaxFoldedElements)
    return {};

  SmallVector<HostTensor, 3> tensors;
  for (DenseElementsAttr constant : constants) {
    if (oneStandsForAll)
      constant = constant.resizeSplat(constant.getType().clone({1}));
    else if (constant.size() > kMaxFoldedElements * kMaxFoldedElements)
      return {};
    tensors.emplace_back(constant);
  }
  HostTensor result(oneStandsForAll ? type.clone({1}) : type);
  if (failed(compute(op,
                     llvm::to_vector_of<const HostTensor *>(
                         llvm::make_pointer_range(tensors)),
                     result)))
    return {};
  DenseElementsAttr folded = result.toAttribute();
  return oneStandsForAll ? folded.resizeSplat(type) : folded;
}

/// The ops that `root` depends on, operands first, if all can be computed.
static std::optional<SmallVector<Operation *>>
listDependencies(Value root, int64_t maxElements) {
  SmallVector<Operation *> order;
  DenseSet<Operation *> entered;
  // An op is on the stack twice: to be entered, and below that to be listed.
  SmallVector<std::pair<Operation *, bool>> stack = {
      {root.getDefiningOp(), false}};
  while (!stack.empty()) {
    auto [op, isReady] = stack.pop_back_val();
    if (isReady) {
      order.push_back(op);
      continue;
    }
    if (!op ||
        !(isa<ConstantOp, IotaOp>(op) || op->hasTrait<FoldsConstants>()) ||
        countElements(op->getResult(0)) > maxElements)
      return std::nullopt;
    if (!entered.insert(op).second)
      continue;
    stack.emplace_back(op, true);
    for (Value operand : op->getOperands())
      stack.emplace_back(operand.getDefiningOp(), false);
  }
  return order;
}

std::optional<HostTensor> tuner::evaluate(Value value, int64_t maxElements) {
  std::optional<SmallVector<Operation *>> order =
      listDependencies(value, maxElements);
  if (!order)
    return std::nullopt;
  DenseMap<Value, int64_t> usesLeft;
  for (Operation *op : *order)
    for (Value operand : op->getOperands())
      ++usesLeft[operand];

  DenseMap<Value, std::unique_ptr<HostTensor>> known;
  for (Operation *op : *order) {
    if (auto constant = dyn_cast<ConstantOp>(op)) {
      known[constant] = std::make_unique<HostTensor>(
          cast<DenseElementsAttr>(constant.getValue()));
      continue;
    }
    SmallVector<const HostTensor *> operands;
    for (Value operand : op->getOperands())
      operands.push_back(known[operand].get());
    auto result = std::make_unique<HostTensor>(typeOf(op->getResult(0)));
    if (failed(compute(op, operands, *result)))
      return std::nullopt;
    for (Value operand : op->getOperands())
      if (--usesLeft[operand] == 0)
        known.erase(operand);
    known[op->getResult(0)] = std::move(result);
  }
  return std::move(*known[value]);
}

std::optional<double> tuner::getSplatValue(Value value) {
  while (isa_and_nonnull<BroadcastOp, ReshapeOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  auto constant = value.getDefiningOp<ConstantOp>();
  auto splat = constant ? dyn_cast<SplatElementsAttr>(constant.getValue())
                        : SplatElementsAttr();
  if (!splat)
    return std::nullopt;
  if (holdsFloats(value))
    return splat.getSplatValue<APFloat>().convertToDouble();
  APInt integer = splat.getSplatValue<APInt>();
  return integer.roundToDouble(/*isSigned=*/integer.getBitWidth() > 1);
}
