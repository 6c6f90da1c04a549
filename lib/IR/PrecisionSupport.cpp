// What the dialect tells mixed precision, beyond each op's traits.

#include "IR/Marks.h"
#include "tuner/IR/TensorBuilder.h"

using namespace tuner;

/// The values that are the same for all micro-batches, or as good as free, and
/// so do not count as saved.
static DenseSet<Value> findUnsaved(Block &body) {
  DenseSet<Value> unsaved;
  DenseSet<Value> invariant;
  for (Operation &op : body) {
    if (op.getNumRegions() == 0 &&
        llvm::all_of(op.getOperands(), [&](Value operand) {
          return invariant.contains(operand);
        }))
      invariant.insert_range(op.getResults());
    else if (isa<BroadcastOp>(op))
      unsaved.insert(op.getResult(0));
  }
  unsaved.insert_range(invariant);
  return unsaved;
}

namespace {

/// Runs derivative rules to see which forward values they use.
class RuleProbe final : public GradientBuilder {
public:
  RuleProbe(OpBuilder &builder, const DenseSet<Value> &active)
      : GradientBuilder(builder, builder.getUnknownLoc()), active(active) {}

  bool needsGradient(Value operand) const final {
    return active.contains(operand);
  }
  RankedTensorType getGradientType(Value operand) const final {
    return typeOf(operand);
  }
  void contribute(Value, Value gradient) final { used.insert(gradient); }
  void contributeSlice(Value, Value gradient, int64_t, int64_t) final {
    used.insert(gradient);
  }

  DenseSet<Value> findUsedValues(DifferentiableOpInterface op) {
    Block scratch;
    Value gradient = scratch.addArgument(op->getResult(0).getType(), getLoc());
    getBuilder().setInsertionPointToEnd(&scratch);
    op.differentiate(*this, gradient);
    for (Operation &backward : llvm::reverse(scratch))
      if (llvm::any_of(backward.getResults(),
                       [&](Value result) { return used.contains(result); }))
        used.insert_range(backward.getOperands());
    return std::exchange(used, {});
  }

private:
  const DenseSet<Value> &active;
  DenseSet<Value> used;
};

} // namespace

static void predictSaved(Block &body, const DenseSet<Value> &active,
                         TrainingFacts &facts) {
  DenseSet<Value> unsaved = findUnsaved(body);
  OpBuilder builder(body.getParentOp()->getContext());
  RuleProbe probe(builder, active);
  for (auto op : body.getOps<DifferentiableOpInterface>()) {
    if (!active.contains(op->getResult(0)))
      continue;
    DenseSet<Value> used = probe.findUsedValues(op);
    for (OpOperand &use : op->getOpOperands()) {
      // A rule's own reshape folds into one that made the operand.
      auto reshape = use.get().getDefiningOp<ReshapeOp>();
      if (!unsaved.contains(use.get()) &&
          (used.contains(use.get()) ||
           (reshape && used.contains(reshape.getInput()))))
        facts.savedOperands.push_back(&use);
    }
    if (used.contains(op->getResult(0)) && !unsaved.contains(op->getResult(0)))
      facts.savedValues.push_back(op->getResult(0));
  }
}

static void describeBackward(ProgramOp program, TrainingFacts &facts) {
  Block &body = program.getBody().front();
  DenseSet<Value> unsaved = findUnsaved(body);
  DenseSet<Operation *> backward = program.getBackwardOps();
  facts.origins.insert_range(program.getOrigins());
  for (Operation &op : body) {
    if (!backward.contains(&op))
      continue;
    facts.withoutGradient.insert(&op);
    for (OpOperand &use : op.getOpOperands())
      if (!unsaved.contains(use.get()) &&
          !backward.contains(use.get().getDefiningOp()))
        facts.savedOperands.push_back(&use);
  }
}

static void nameArguments(FunctionOpInterface function, TrainingFacts &facts) {
  if (function.isExternal())
    return;
  for (StringRef mark : {marks::kParameter, marks::kInput})
    for (unsigned index : findArguments(function, mark))
      facts.names[function.getArgument(index)] =
          function.getArgAttrOfType<StringAttr>(index, mark);
}

/// Whether a scale would reach the fp16 values of the backward pass. It does
/// not if a function that had no seed has been adopted.
static bool canScale(ProgramOp program) {
  DenseSet<Operation *> backward = program.getBackwardOps();
  DenseSet<Value> scaled;
  bool hasNarrow = false;
  for (Operation &op : program.getBody().front()) {
    bool isScaled =
        isa<SeedOp>(op) || llvm::any_of(op.getOperands(), [&](Value each) {
          return scaled.contains(each);
        });
    bool isNarrow = llvm::any_of(op.getResults(), [](Value each) {
      return getElementTypeOrSelf(each).isF16();
    });
    if (isScaled && isNarrow)
      return true;
    if (isScaled)
      scaled.insert_range(op.getResults());
    hasNarrow |= isNarrow && backward.contains(&op);
  }
  return !hasNarrow;
}

static bool canScale(FunctionOpInterface function) {
  if (auto program = dyn_cast<ProgramOp>(*function))
    return canScale(program);
  return findResults(function, marks::kGradient).empty() ||
         !findArguments(function, marks::kSeed).empty();
}

namespace {

struct PrecisionSupport : PrecisionDialectInterface {
  using PrecisionDialectInterface::PrecisionDialectInterface;

  Value createCast(OpBuilder &builder, Location loc, Value value,
                   Type resultType) const final {
    if (!isSupportedTensor(resultType))
      return {};
    return builder.createOrFold<CastOp>(loc, resultType, value);
  }

  void describeTraining(Operation *function, TrainingFacts &facts) const final {
    auto program = dyn_cast<ProgramOp>(function);
    if (!program)
      return nameArguments(cast<FunctionOpInterface>(function), facts);
    Block &body = program.getBody().front();
    DenseSet<Value> active = program.getActiveValues();
    for (auto [input, name] :
         llvm::zip_equal(body.getArguments(), program.getInputNames()))
      facts.names[input] = cast<StringAttr>(name);
    for (Operation &op : body) {
      if (auto read = dyn_cast<ReadOp>(op))
        facts.names[read] = read.getParameterAttr().getAttr();
      if (llvm::none_of(op.getResults(),
                        [&](Value result) { return active.contains(result); }))
        facts.withoutGradient.insert(&op);
    }
    if (program.isDifferentiated())
      describeBackward(program, facts);
    else
      predictSaved(body, active, facts);
  }

  void declareLossScaler(Operation *function, std::optional<LossScaler> scaler,
                         bool replace) const final {
    auto step = cast<FunctionOpInterface>(function);
    auto program = dyn_cast<ProgramOp>(function);
    if (!program && findResults(step, marks::kLoss).empty())
      return;
    StringRef name = program ? program.getLossScalerAttrName().getValue()
                             : StringRef(marks::kLossScaler);
    if (!replace && function->getAttr(name))
      return;
    function->removeAttr(name);
    if (scaler && canScale(step))
      function->setAttr(name, LossScalerAttr::get(getContext(), *scaler));
    else if (scaler)
      emitWarning(step.getLoc())
          << "the loss of @" << step.getName() << " is not scaled, so fp16 "
          << "gradients may vanish; start its backward pass from an argument "
          << "marked " << marks::kSeed;
  }
};

} // namespace

void TunerDialect::registerPrecisionSupport() {
  addInterfaces<PrecisionSupport>();
}
