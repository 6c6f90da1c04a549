#include "tuner/IR/TensorBuilder.h"
#include "tuner/Transforms/Passes.h"

namespace tuner {
#define GEN_PASS_DEF_AUTODIFFPASS
#include "tuner/Transforms/Passes.h.inc"
} // namespace tuner

using namespace tuner;

/// A narrowed copy has no gradient of its own. What it would get goes to the
/// original, without being rounded first.
static Value skipNarrowing(Value value) {
  auto cast = value.getDefiningOp<CastOp>();
  bool skips = cast && cast.isNarrowing() && elementOf(cast.getInput()).isF32();
  return skips ? cast.getInput() : value;
}

namespace {

/// Marks each new op as backward, and as derived from the current forward op.
class BackwardMarker : public OpBuilder::Listener {
public:
  explicit BackwardMarker(MLIRContext *context)
      : dialect(context->getLoadedDialect<TunerDialect>()),
        backward(RoleAttr::get(context, Role::Backward)) {}

  void setOrigin(Operation *op) {
    forward = op;
    origin = {};
  }

  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) final {
    if (isa<ConstantOp>(op))
      return;
    if (!origin) {
      origin = Builder(op).getI64IntegerAttr(nextOrigin++);
      dialect->getOriginAttrHelper().setAttr(forward, origin);
    }
    dialect->getOriginAttrHelper().setAttr(op, origin);
    if (!isa<SeedOp, GradientOp>(op))
      dialect->getRoleAttrHelper().setAttr(op, backward);
  }

private:
  TunerDialect *dialect;
  RoleAttr backward;
  Operation *forward = nullptr;
  IntegerAttr origin;
  int64_t nextOrigin = 0;
};

/// Collects the contributions to each forward value's gradient.
class GradientCollector final : public GradientBuilder {
public:
  GradientCollector(OpBuilder &builder, ProgramOp program)
      : GradientBuilder(builder, program.getLoc()),
        active(program.getActiveValues()) {}

  bool needsGradient(Value operand) const final {
    return active.contains(operand);
  }

  RankedTensorType getGradientType(Value operand) const final {
    return typeOf(skipNarrowing(operand));
  }

  void contribute(Value operand, Value gradient) final {
    operand = skipNarrowing(operand);
    gradient = cast(gradient, elementOf(operand));
    // Each use of a tied weight adds to its gradient where that use runs.
    if (auto read = operand.getDefiningOp<ReadOp>()) {
      create<GradientOp>(read.getParameterAttr(), gradient);
      return;
    }
    Value &sum = sums[operand];
    sum = sum ? add(sum, gradient) : gradient;
  }

  void contributeSlice(Value operand, Value gradient, int64_t axis,
                       int64_t start) final {
    slices[skipNarrowing(operand)].push_back({gradient, axis, start});
  }

  bool hasContributions(Value value) const {
    return sums.contains(value) || slices.contains(value);
  }

  /// The whole gradient of `value`, or null if it has none left to pass on.
  Value finish(Value value) {
    SmallVector<Slice> pending = slices.lookup(value);
    llvm::sort(pending, [](const Slice &lhs, const Slice &rhs) {
      return std::tie(lhs.axis, lhs.start) < std::tie(rhs.axis, rhs.start);
    });
    while (!pending.empty())
      contribute(value, joinDisjoint(value, pending));
    return sums.lookup(value);
  }

private:
  struct Slice {
    Value gradient;
    int64_t axis, start;
  };

  /// Takes slices that lie side by side out of the sorted `pending`, and joins
  /// them with zeros in the gaps. So a split has one concat as its gradient.
  Value joinDisjoint(Value whole, SmallVector<Slice> &pending) {
    int64_t axis = pending.front().axis;
    int64_t end = 0;
    SmallVector<Value> parts;
    auto fillUpTo = [&](int64_t position) {
      Shape gap = replaceAxis(shapeOf(whole), axis, position - end);
      if (position > end)
        parts.push_back(splat(typeOf(whole).clone(gap), 0));
    };
    SmallVector<Slice> others;
    for (const Slice &each : pending) {
      if (each.axis != axis || each.start < end) {
        others.push_back(each);
        continue;
      }
      fillUpTo(each.start);
      parts.push_back(cast(each.gradient, elementOf(whole)));
      end = each.start + shapeOf(each.gradient)[axis];
    }
    fillUpTo(shapeOf(whole)[axis]);
    pending = std::move(others);
    return concat(parts, axis);
  }

  DenseSet<Value> active;
  DenseMap<Value, Value> sums;
  DenseMap<Value, SmallVector<Slice>> slices;
};

} // namespace

static LogicalResult applyRule(Operation *op, GradientCollector &gradients) {
  auto isReached = [&](Value result) {
    return gradients.hasContributions(result);
  };
  if (llvm::none_of(op->getResults(), isReached))
    return success();
  if (llvm::any_of(op->getResults().drop_front(), isReached))
    return op->emitOpError("has a derivative for its first result only, but "
                           "the loss depends on another");
  Value gradient = gradients.finish(op->getResult(0));
  if (!gradient)
    return success();
  auto rule = dyn_cast<DifferentiableOpInterface>(op);
  if (!rule)
    return op->emitOpError("has no derivative, but lies between a trainable "
                           "parameter and the loss");
  rule.differentiate(gradients, gradient);
  return success();
}

/// A backward pass that was written by hand must not leave a parameter out.
static LogicalResult verifyGradientsExist(ProgramOp program) {
  Block &body = program.getBody().front();
  DenseSet<Attribute> derived;
  for (GradientOp gradient : body.getOps<GradientOp>())
    derived.insert(gradient.getParameterAttr());
  DenseSet<Value> active = program.getActiveValues();
  DenseSet<Value> reached = {program.getObjective().getLosses()};
  for (Operation &op : llvm::reverse(body)) {
    if (op.getNumResults() == 0 || !reached.contains(op.getResult(0)) ||
        !active.contains(op.getResult(0)))
      continue;
    reached.insert_range(op.getOperands());
    if (auto read = dyn_cast<ReadOp>(op);
        read && !derived.contains(read.getParameterAttr()))
      return emitError(op.getLoc())
             << "the program has a backward pass, which gives "
             << read.getParameterAttr()
             << " no gradient; add one, or freeze it";
  }
  return success();
}

LogicalResult tuner::differentiate(ProgramOp program) {
  if (program.isDifferentiated())
    return verifyGradientsExist(program);
  MinimizeOp objective = program.getObjective();
  Block &body = program.getBody().front();
  auto forward =
      llvm::to_vector(llvm::make_pointer_range(body.without_terminator()));

  BackwardMarker marker(program.getContext());
  OpBuilder builder(objective, &marker);
  GradientCollector gradients(builder, program);
  Value losses = objective.getLosses();
  if (!gradients.needsGradient(losses))
    return emitError(objective.getLoc(),
                     "the loss depends on no trainable parameter");

  marker.setOrigin(objective);
  gradients.setLoc(objective.getLoc());
  Value seed = gradients.create<SeedOp>();
  gradients.contribute(losses, gradients.broadcast(seed, shapeOf(losses)));
  for (Operation *op : llvm::reverse(forward)) {
    marker.setOrigin(op);
    gradients.setLoc(op->getLoc());
    if (failed(applyRule(op, gradients)))
      return failure();
  }

  // Rules may build what they turn out not to need, and folding leaves some.
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body))) {
    if (&op == seed.getDefiningOp())
      break;
    if (isOpTriviallyDead(&op))
      op.erase();
  }
  return success();
}

namespace {
struct AutodiffPass : tuner::impl::AutodiffPassBase<AutodiffPass> {
  void runOnOperation() final {
    FailureOr<ProgramOp> program = findProgram(getOperation(), "--autodiff");
    if (failed(program) || failed(differentiate(*program)))
      signalPassFailure();
  }
};
} // namespace
