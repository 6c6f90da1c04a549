#include "Analysis/Routine.h"

#include "tuner/IR/TensorBuilder.h"

using namespace tuner;

/// The last op before which nothing should wait for `producer`. A collective
/// has until the next of its kind.
static Operation *findEndOfWork(Operation *producer) {
  auto exchange = dyn_cast_or_null<ExchangeOp>(producer);
  if (!exchange)
    return producer;
  Operation *next = producer->getNextNode();
  for (; next->getNextNode(); next = next->getNextNode())
    if (auto other = dyn_cast<ExchangeOp>(next);
        other && other.getKind() == exchange.getKind() &&
        other.getAxes() == exchange.getAxes())
      break;
  return next->getPrevNode();
}

/// Adds the terms of `sum` to `total` one by one, each as soon as it exists, so
/// that every contraction among them can accumulate in place.
static Value addTerms(OpBuilder &builder, Value total, Value sum) {
  SmallVector<Value> terms;
  for (auto add = sum.getDefiningOp<AddOp>(); add && add->hasOneUse();
       add = sum.getDefiningOp<AddOp>()) {
    terms.push_back(add.getRhs());
    sum = add.getLhs();
  }
  terms.push_back(sum);
  for (Value term : llvm::reverse(terms)) {
    Operation *previous = total.getDefiningOp();
    Operation *producer = findEndOfWork(term.getDefiningOp());
    if (producer && (!previous || previous->isBeforeInBlock(producer)))
      builder.setInsertionPointAfter(producer);
    else
      builder.setInsertionPointAfterValue(total);
    total = AddOp::create(builder, term.getLoc(), total, term);
  }
  return total;
}

/// Gives each result a computed value of its own, since each needs a buffer.
static void separateResults(Operation *terminator) {
  OpBuilder builder(terminator);
  DenseSet<Value> taken;
  for (OpOperand &use : terminator->getOpOperands()) {
    Value underlying = getUnderlying(use.get());
    Operation *op = underlying.getDefiningOp();
    if (op && !getFixedContent(op) && taken.insert(underlying).second)
      continue;
    use.set(CastOp::create(builder, underlying.getLoc(), use.get().getType(),
                           use.get()));
  }
}

FailureOr<Routine> Routine::build(BindOp binding, SubprogramOp callee,
                                  const DenseSet<Value> &started,
                                  Libraries libraries) {
  Routine routine;
  routine.function = cast<SubprogramOp>(callee->clone());
  Block &block = routine.function->getBody().front();
  Operation *terminator = block.getTerminator();

  SmallVector<Value> argumentSlots(binding.getReads());
  DenseMap<Value, Value> firstArguments;
  for (auto [slot, argument] :
       llvm::zip_equal(argumentSlots, block.getArguments()))
    if (auto [first, isNew] = firstArguments.try_emplace(slot, argument);
        !isNew)
      argument.replaceAllUsesWith(first->second);

  OpBuilder builder(binding.getContext());
  ValueRange resultSlots =
      binding.getOperands().drop_front(argumentSlots.size());
  DenseSet<Value> totals;
  for (auto [slot, result] :
       llvm::zip_equal(resultSlots, terminator->getOpOperands())) {
    if (!started.contains(slot))
      continue;
    Value total = block.addArgument(result.get().getType(), slot.getLoc());
    argumentSlots.push_back(slot);
    totals.insert(total);
    result.set(addTerms(builder, total, result.get()));
  }

  if (failed(lowerToPrimitives(*routine.function, libraries)))
    return failure();
  separateResults(terminator);
  routine.groups = fuse(block, Materialization(block, totals));
  routine.assignBuffers(argumentSlots, resultSlots);
  return routine;
}

void Routine::use(size_t buffer, int64_t launch) {
  operands.resize(std::max<size_t>(operands.size(), launch + 1));
  operands[launch].push_back(buffer);
  Buffer &used = buffers[buffer];
  used.first = used.first < 0 ? launch : std::min(used.first, launch);
  used.last = std::max(used.last, launch);
}

ExchangeOp Routine::getExchange(size_t launch) const {
  const auto *call = launch < groups.size()
                         ? std::get_if<LibraryCall>(&groups[launch])
                         : nullptr;
  return call ? dyn_cast<ExchangeOp>(call->op) : ExchangeOp();
}

bool Routine::canOverwrite(ExchangeOp exchange, size_t old,
                           size_t replacement) const {
  if (exchange.getKind() != ExchangeKind::Sum || exchange.getCondition())
    return false;
  return llvm::all_of_zip(exchange.getInputs(), exchange.getOutputs(),
                          [&](Value in, Value out) {
                            return (getBufferIndex(in) == old) ==
                                   (getBufferIndex(out) == replacement);
                          });
}

/// Whether `replacement` can be made in the memory of `old`.
bool Routine::canOverwrite(size_t old, size_t replacement) const {
  int64_t launch = buffers[replacement].first;
  if (launch < 0 || buffers[old].last != launch)
    return buffers[old].last < launch;
  if (ExchangeOp exchange = getExchange(launch))
    return canOverwrite(exchange, old, replacement);

  // A kernel loads all that a point needs before it stores, but later passes
  // over reduced loops, and other points, would see the new value.
  const auto *kernel = std::get_if<Kernel>(&groups[launch]);
  if (!kernel)
    return false;
  const Store &store = *llvm::find_if(kernel->stores, [&](const Store &each) {
    return getBufferIndex(each.tensor) == replacement;
  });
  return !kernel->variesInReducedLoops(store) &&
         llvm::all_of(kernel->exprs, [&](const Expr &expr) {
           return !expr.tensor || getBufferIndex(expr.tensor) != old ||
                  expr.access == store.access;
         });
}

void Routine::assignBuffers(ValueRange argumentSlots, ValueRange resultSlots) {
  Block &block = function->getBody().front();
  auto getOrAdd = [&](Value value) {
    auto [entry, isNew] = bufferIndices.try_emplace(value, buffers.size());
    if (isNew)
      buffers.push_back({.bytes = countBytes(value.getType())});
    return entry->second;
  };

  DenseMap<Value, size_t> slotBuffers;
  for (auto [slot, argument] :
       llvm::zip_equal(argumentSlots, block.getArguments())) {
    buffers[getOrAdd(argument)].slot = slot.getDefiningOp<SlotOp>();
    slotBuffers.try_emplace(slot, getOrAdd(argument));
  }
  for (auto [launch, group] : llvm::enumerate(groups)) {
    const auto *call = std::get_if<LibraryCall>(&group);
    if (call && call->sum)
      bufferIndices.try_emplace(call->sum, getOrAdd(call->addend));
    for (Value value : llvm::concat<Value>(listReads(group), listWrites(group)))
      use(getOrAdd(value), static_cast<int64_t>(launch));
  }
  operands.resize(groups.size());
  for (Operation &op : block)
    if (Attribute content = getFixedContent(&op);
        content && bufferIndices.contains(op.getResult(0)))
      buffers[getOrAdd(op.getResult(0))].content = content;

  // Two buffers that are the same slot have the same memory.
  for (auto [slot, result] :
       llvm::zip_equal(resultSlots, block.getTerminator()->getOperands())) {
    size_t made = getOrAdd(getUnderlying(result));
    auto old = slotBuffers.find(slot);
    if (old == slotBuffers.end() || old->second == made ||
        canOverwrite(old->second, made))
      buffers[made].slot = slot.getDefiningOp<SlotOp>();
    else
      finalCopies.push_back({made, old->second});
  }
  for (auto [number, copy] : llvm::enumerate(finalCopies)) {
    auto launch = static_cast<int64_t>(groups.size() + number);
    use(copy.source, launch);
    use(copy.destination, launch);
  }
}
