#include "Analysis/KernelBuilder.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace tuner;

namespace {

/// The index along one axis of a tensor: `start` plus a loop's index.
struct Index {
  std::optional<size_t> loop;
  int64_t start = 0;
};
using Indices = SmallVector<Index, 6>;

class KernelBuilder {
public:
  /// The loops run over the axes of `domain`.
  KernelBuilder(const Materialization &materialization, Value domain,
                ArrayRef<int64_t> reducedAxes = {})
      : materialization(materialization) {
    for (auto [axis, size] : llvm::enumerate(shapeOf(domain))) {
      Index &index = point.emplace_back();
      if (size == 1)
        continue;
      index.loop = kernel.shape.size();
      kernel.shape.push_back(size);
      kernel.isReduced.push_back(llvm::is_contained(reducedAxes, axis));
    }
  }

  Kernel buildPointwise(Operation *op) {
    return finish(op->getResult(0), point, compute(op, point));
  }

  Kernel buildConcatPart(ConcatOp op, Value part, int64_t start) {
    Indices window = point;
    window[op.getAxis()].start = start;
    return finish(op, window, get(part, point));
  }

  template <typename Op>
  Kernel buildReduction(Op op, Expr::Kind kind) {
    ExprId value = get(op.getInput(), point);
    if (kind == Expr::Kind::Max)
      value = round(value);
    if (kernel.hasReductions()) {
      // The result is not yet rounded to a narrow type.
      Type element = elementOf(op.getInput());
      if (isNarrow(element))
        element = Float32Type::get(op.getContext());
      value = kernel.intern({kind, element, {value}});
    }
    Indices kept;
    for (int64_t axis : otherAxes(std::ssize(point), op.getAxes()))
      kept.push_back(point[axis]);
    return finish(op, kept, value);
  }

private:
  static bool isNarrow(Type element) {
    return isa<BFloat16Type, Float16Type>(element);
  }

  /// The value as it would be in memory.
  ExprId round(ExprId value) {
    Type element = kernel.exprs[value].element;
    if (!isNarrow(element) || kernel.exprs[value].kind != Expr::Kind::Apply)
      return value;
    return kernel.intern({Expr::Kind::Convert, element, {value}});
  }

  SmallVector<ExprId, 3> getOperands(Operation *op, const Indices &indices) {
    // A step function must see what another kernel, such as one that takes the
    // maximum, would load.
    bool isStepwise = isa<CompareOp, FloorOp, CastOp>(op);
    llvm::SmallDenseMap<Value, ExprId> known;
    SmallVector<ExprId, 3> operands;
    for (Value operand : op->getOperands()) {
      auto [entry, isNew] = known.try_emplace(operand);
      if (isNew)
        entry->second = get(operand, indices);
      operands.push_back(isStepwise ? round(entry->second) : entry->second);
    }
    return operands;
  }

  Kernel finish(Value tensor, const Indices &indices, ExprId value) {
    Type element = elementOf(tensor);
    if (kernel.exprs[value].element != element)
      value = kernel.intern({Expr::Kind::Convert, element, {value}});
    kernel.stores.push_back({tensor, flatten(tensor, indices), round(value)});
    return std::move(kernel);
  }

  Access flatten(Value tensor, const Indices &indices) const {
    Access access{.strides = Shape(kernel.shape.size(), 0)};
    for (auto [index, stride] :
         llvm::zip_equal(indices, rowMajorStrides(shapeOf(tensor)))) {
      access.offset += index.start * stride;
      if (index.loop)
        access.strides[*index.loop] += stride;
    }
    return access;
  }

  ExprId get(Value value, const Indices &indices) {
    if (!materialization.isMaterialized(value))
      return compute(value.getDefiningOp(), indices);
    return kernel.intern({.kind = Expr::Kind::Load,
                          .element = elementOf(value),
                          .tensor = getUnderlying(value),
                          .access = flatten(value, indices)});
  }

  ExprId compute(Operation *op, const Indices &indices) {
    Value result = op->getResult(0);
    Expr expr{.element = elementOf(result)};
    if (auto constant = dyn_cast<ConstantOp>(op)) {
      expr.constant = constant.getValue().getSplatValue<Attribute>();
    } else if (isa<IotaOp>(op)) {
      expr.kind = Expr::Kind::Position;
      expr.access = flatten(result, indices);
    } else if (op->hasTrait<Pointwise>()) {
      expr.kind = isa<CastOp>(op) ? Expr::Kind::Convert : Expr::Kind::Apply;
      expr.op = isa<CastOp>(op) ? nullptr : op;
      expr.operands = getOperands(op, indices);
    } else {
      return get(op->getOperand(0), mapToInput(op, indices));
    }
    return kernel.intern(std::move(expr));
  }

  /// Where the element of a view's result is in its input.
  static Indices mapToInput(Operation *view, const Indices &indices) {
    ArrayRef<int64_t> shape = shapeOf(view->getOperand(0));
    Indices mapped(shape.size());
    TypeSwitch<Operation *>(view)
        .Case([&](TransposeOp op) {
          for (auto [axis, source] : llvm::enumerate(op.getPermutation()))
            mapped[source] = indices[axis];
        })
        .Case([&](BroadcastOp op) {
          for (auto [source, axis] : llvm::enumerate(op.getDims()))
            if (shape[source] != 1)
              mapped[source] = indices[axis];
        })
        .Case([&](SliceOp op) {
          mapped = indices;
          mapped[op.getAxis()].start += op.getStart();
        })
        .Case([&](ReshapeOp op) {
          // It only adds and drops axes of one element.
          size_t source = 0;
          for (auto [index, size] : llvm::zip_equal(indices, shapeOf(op))) {
            if (size == 1)
              continue;
            while (shape[source] == 1)
              ++source;
            mapped[source++] = index;
          }
        })
        .DefaultUnreachable("not a view");
    return mapped;
  }

  const Materialization &materialization;
  Kernel kernel;
  /// The current point of the loop nest, as indices into the domain.
  Indices point;
};

} // namespace

SmallVector<Kernel, 1>
tuner::buildKernels(Operation *op, const Materialization &materialization) {
  if (auto sum = dyn_cast<ReduceSumOp>(op))
    return {KernelBuilder(materialization, sum.getInput(), sum.getAxes())
                .buildReduction(sum, Expr::Kind::Sum)};
  if (auto max = dyn_cast<ReduceMaxOp>(op))
    return {KernelBuilder(materialization, max.getInput(), max.getAxes())
                .buildReduction(max, Expr::Kind::Max)};
  auto concat = dyn_cast<ConcatOp>(op);
  if (!concat)
    return {
        KernelBuilder(materialization, op->getResult(0)).buildPointwise(op)};

  SmallVector<Kernel, 1> kernels;
  int64_t start = 0;
  for (Value part : concat.getInputs()) {
    if (countElements(part) > 0)
      kernels.push_back(KernelBuilder(materialization, part)
                            .buildConcatPart(concat, part, start));
    start += shapeOf(part)[concat.getAxis()];
  }
  return kernels;
}
