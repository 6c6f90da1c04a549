#include "tuner/Transforms/Evaluation.h"

#include "tuner/IR/TensorBuilder.h"
#include "tuner/Runtime/Executable.h"

#include <cmath>

using namespace tuner;

static SlotOp getSlot(Value slot) { return slot.getDefiningOp<SlotOp>(); }

static Block &getBody(BindOp binding, SymbolTable &symbols) {
  return symbols.lookup<SubprogramOp>(binding.getCallee()).getBody().front();
}

/// The nearest value that `value` is computed from and that `accepts` holds of.
static Value findSource(Value value, function_ref<bool(Value)> accepts) {
  llvm::SetVector<Value> queue;
  queue.insert(value);
  for (size_t next = 0; next < queue.size(); ++next) {
    if (accepts(queue[next]))
      return queue[next];
    if (Operation *op = queue[next].getDefiningOp())
      queue.insert_range(op->getOperands());
  }
  return {};
}

/// The cross entropy behind the loss that the binding adds up, or null.
static CrossEntropyOp findCrossEntropy(BindOp binding, Block &body) {
  for (auto [slot, value] : llvm::zip_equal(
           binding.getAccumulates(),
           body.back().getOperands().drop_front(binding.getWrites().size())))
    if (getSlot(slot).getKind() == SlotKind::Loss)
      if (Value losses = findSource(value, [](Value each) {
            return each.getDefiningOp<CrossEntropyOp>();
          }))
        return losses.getDefiningOp<CrossEntropyOp>();
  return {};
}

StringAttr tuner::findPlainLabels(PlanOp plan) {
  SymbolTable symbols(plan.getParentOp());
  StringAttr name;
  plan.walk([&](BindOp binding) {
    CrossEntropyOp loss = findCrossEntropy(binding, getBody(binding, symbols));
    if (!loss)
      return;
    Value labels = loss.getLabels();
    while (isa_and_present<ReshapeOp, CastOp>(labels.getDefiningOp()))
      labels = labels.getDefiningOp()->getOperand(0);
    if (auto argument = dyn_cast<BlockArgument>(labels))
      if (SlotOp slot = getSlot(binding.getReads()[argument.getArgNumber()]);
          slot.getKind() == SlotKind::Input)
        name = dyn_cast<StringAttr>(slot.getLabelAttr());
  });
  return name;
}

//===----------------------------------------------------------------------===//
// Sub-programs
//===----------------------------------------------------------------------===//

/// A running statistic is a parameter that the job reads, and then writes with
/// a blend of that statistic. A norm that has none keeps to its batch's.
static void freezeNorms(BindOp binding, Block &body) {
  DenseMap<Value, Value> running;
  for (auto [slot, value] :
       llvm::zip(binding.getWrites(), body.back().getOperands())) {
    auto old = llvm::find(binding.getReads(), slot);
    if (getSlot(slot).getKind() != SlotKind::Parameter ||
        old == binding.getReads().end())
      continue;
    running[findSource(value, [](Value each) {
      return each.getDefiningOp<BatchNormOp>();
    })] = body.getArgument(old - binding.getReads().begin());
  }
  for (BatchNormOp norm : body.getOps<BatchNormOp>()) {
    Value mean = running.lookup(norm.getMean());
    Value variance = running.lookup(norm.getVariance());
    if (!mean || !variance)
      continue;
    OpBuilder builder(norm);
    TensorBuilder b(builder, norm.getLoc());
    norm.getResult().replaceAllUsesWith(b.create<FrozenNormOp>(
        norm.getResult().getType(), norm.getInput(), norm.getScale(),
        norm.getBias(), b.cast(mean, builder.getF32Type()),
        b.cast(variance, builder.getF32Type()), norm.getEpsilon()));
  }
}

/// Each row's first class with the largest logit, as f32.
static Value predictClasses(TensorBuilder &b, CrossEntropyOp loss) {
  SplitAttr split = loss.getSplitAttr();
  Value x = b.cast(loss.getLogits(), b.getBuilder().getF32Type());
  int64_t axis = rankOf(x) - 1;
  auto findLargest = [&](Value values) -> Value {
    Value own = b.maximum(values, axis);
    if (!split)
      return own;
    return b
        .create<ExchangeOp>(own.getType(), ExchangeKind::Max, own,
                            MeshAxes::Tensor, /*as_f16=*/false,
                            /*condition=*/nullptr)
        .getResult(0);
  };
  if (split)
    x = b.fillPadding(x, split, -HUGE_VAL);
  Value classes = split ? b.broadcast(b.wholePositions(split), shapeOf(x), axis)
                        : b.positions(shapeOf(x), axis);
  Value isBest =
      b.compare(Predicate::Equal, x,
                b.broadcast(findLargest(x), shapeOf(x), axisRange(0, axis)));
  Value reversed = b.apply<NegOp>(b.cast(classes, elementOf(x)));
  return b.apply<NegOp>(
      findLargest(b.select(isBest, reversed, b.splatLike(x, -HUGE_VAL))));
}

static void countLabels(BindOp binding, Block &body, MeshAxes replicas) {
  CrossEntropyOp loss = findCrossEntropy(binding, body);
  if (!loss)
    return;
  Operation &end = body.back();
  OpBuilder builder(&end);
  TensorBuilder b(builder, loss.getLoc());
  Value labels = loss.getLabels();
  Value isCounted =
      b.compare(Predicate::NotEqual, labels,
                b.integers(shapeOf(labels), loss.getIgnoreIndex()));
  Value classes = predictClasses(b, loss);
  Value isCorrect =
      b.apply<AndOp>(isCounted, b.compare(Predicate::Equal, classes,
                                          b.cast(labels, elementOf(classes))));
  auto count = [&](Value holds) {
    return b.total(b.cast(holds, builder.getF32Type()));
  };
  SmallVector<Value> counts =
      b.sumOverRanks({count(isCorrect), count(isCounted)}, replicas);

  OpBuilder slots(binding);
  for (auto [name, number] : llvm::zip_equal(
           std::array{runtime::kCorrectLabels, runtime::kCountedLabels},
           counts)) {
    Value term = b.cast(number, builder.getF64Type());
    Value slot = SlotOp::create(slots, b.getLoc(), SlotKind::State,
                                slots.getStringAttr(name), typeOf(term));
    Value old = body.addArgument(term.getType(), b.getLoc());
    end.insertOperands(binding.getWrites().size(), b.add(old, term));
    binding.getReadsMutable().append(slot);
    binding.getWritesMutable().append(slot);
  }
}

/// Drops what is written for no reader, or to a parameter.
static void dropWrites(BindOp binding, Block &body) {
  for (size_t index = binding.getWrites().size(); index-- > 0;) {
    Value slot = binding.getWrites()[index];
    if (!slot.hasOneUse() && getSlot(slot).getKind() != SlotKind::Parameter)
      continue;
    binding.getWritesMutable().erase(index);
    body.back().eraseOperand(index);
  }
  auto callee = cast<SubprogramOp>(body.getParentOp());
  callee.setType(FunctionType::get(callee.getContext(), body.getArgumentTypes(),
                                   body.back().getOperandTypes()));
}

//===----------------------------------------------------------------------===//
// The plan
//===----------------------------------------------------------------------===//

static void dropUnreadTransfers(PlanOp plan) {
  using Route = std::tuple<int64_t, int64_t, int64_t>;
  DenseSet<Route> needed;
  plan.walk([&](ReceiveOp receive) {
    auto isRead = [](Value slot) {
      return llvm::any_of(slot.getUsers(), [&](Operation *user) {
        auto binding = dyn_cast<BindOp>(user);
        return binding && llvm::is_contained(binding.getReads(), slot);
      });
    };
    Route route = {receive.getPeer(), receive.getParentOp().getIndex(),
                   receive.getChannel()};
    if (needed.contains(route) || llvm::any_of(receive.getSlots(), isRead))
      needed.insert(route);
    else
      receive.erase();
  });
  plan.walk([&](SendOp send) {
    if (!needed.contains(
            {send.getParentOp().getIndex(), send.getPeer(), send.getChannel()}))
      send.erase();
  });
}

void tuner::reduceToEvaluation(PlanOp plan) {
  plan.walk([](BindOp binding) {
    if (!llvm::is_contained(
            {JobKind::Prologue, JobKind::Count, JobKind::Forward},
            binding.getKind()))
      for (Operation *job : llvm::make_early_inc_range(binding->getUsers()))
        job->erase();
  });
  plan.walk([](BindOp binding) {
    if (binding->use_empty())
      binding.erase();
  });
  dropUnreadTransfers(plan);

  SymbolTable symbols(plan.getParentOp());
  plan.walk([&](BindOp binding) {
    // Another binding may have the same callee.
    Operation *callee = symbols.lookup(binding.getCallee())->clone();
    binding.setCallee(symbols.insert(callee, plan->getIterator()));
    Block &body = getBody(binding, symbols);
    for (DropoutOp dropout : body.getOps<DropoutOp>())
      dropout.replaceAllUsesWith(dropout.getInput());
    freezeNorms(binding, body);
    countLabels(binding, body, plan.getRanks().keepProper(kReplicaAxes));
    dropWrites(binding, body);
  });
  plan.walk([](SlotOp slot) {
    if (slot->use_empty())
      slot.erase();
  });
}
