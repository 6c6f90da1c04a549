// The constraints that hold across the jobs of a stage, and across stages.

#include "tuner/IR/Ops.h"
#include "tuner/Planning/Deadlock.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace tuner;

/// Where an op of a stage is. Its location is often that of the whole model.
static std::string describePlace(Operation *op) {
  std::string text =
      llvm::formatv("on stage {0}", op->getParentOfType<StageOp>().getIndex());
  auto job = dyn_cast<JobOp>(op);
  if (BindOp binding = job ? job.getBindOp() : dyn_cast<BindOp>(op))
    text += llvm::formatv(", {0}", binding.getCalleeAttr());
  TypeSwitch<Operation *>(op).Case<SendOp, ReceiveOp>([&](auto transfer) {
    text += llvm::formatv(", channel {0}", transfer.getChannel());
  });
  TypeSwitch<Operation *>(op).Case<JobOp, SendOp, ReceiveOp>([&](auto step) {
    if (std::optional<int64_t> microBatch = step.getMicroBatch())
      text += llvm::formatv(", micro-batch {0}", *microBatch);
  });
  return " (" + text + ")";
}

namespace {

/// Follows one stage through a step.
class StageVerifier {
public:
  explicit StageVerifier(int64_t microBatches) : microBatches(microBatches) {}

  LogicalResult verify(StageOp stage) {
    for (Operation &op : *stage.getBody())
      if (failed(visit(&op)))
        return failure();
    for (BindOp binding : stage.getOps<BindOp>()) {
      int64_t expected = binding.runsPerMicroBatch() ? microBatches : 1;
      if (int64_t jobs = binding.getResult().getNumUses(); jobs != expected)
        return binding.emitOpError("has ")
               << jobs << " jobs, but a step needs " << expected
               << describePlace(binding);
    }
    for (SlotOp slot : stage.getOps<SlotOp>())
      if (llvm::is_contained({SlotKind::Loss, SlotKind::Count,
                              SlotKind::Overflow, SlotKind::Gradient},
                             slot.getKind()) &&
          !written.contains({slot, kWholeStep}))
        return slot.emitOpError("is never written");
    for (SlotOp slot : stage.getOps<SlotOp>())
      if (slot.getKind() == SlotKind::Gradient &&
          llvm::none_of(slot->getUsers(), isOptimizer))
        return slot.emitOpError(
            "holds a gradient that no optimizer job applies");
    return success();
  }

private:
  static constexpr int64_t kWholeStep = -1;
  using Instance = std::pair<Value, int64_t>;

  static bool isOptimizer(Operation *op) {
    auto binding = dyn_cast<BindOp>(op);
    return binding && binding.getKind() == JobKind::Optimizer;
  }

  LogicalResult visit(Operation *op) {
    return TypeSwitch<Operation *, LogicalResult>(op)
        .Case<SlotOp, BindOp>([](auto) { return success(); })
        .Case([&](JobOp job) { return visitJob(job); })
        .Case([&](SendOp send) {
          return access(op, send.getMicroBatch(), send.getSlots(), {}, {});
        })
        .Case([&](ReceiveOp receive) {
          return access(op, receive.getMicroBatch(), {}, receive.getSlots(),
                        {});
        })
        .Default([](Operation *op) -> LogicalResult {
          return op->emitOpError("cannot be part of a stage");
        });
  }

  LogicalResult visitJob(JobOp job) {
    BindOp binding = job.getBindOp();
    if (!binding)
      return job.emitOpError("must run a tuner.bind");
    if (binding.runsPerMicroBatch() != job.getMicroBatch().has_value())
      return job.emitOpError("of kind ")
             << stringifyEnum(binding.getKind()) << " must "
             << (binding.runsPerMicroBatch() ? "" : "not ")
             << "name a micro-batch";
    if (!jobs.insert({binding, job.getMicroBatch().value_or(kWholeStep)})
             .second)
      return job.emitOpError("repeats an earlier job") << describePlace(job);
    return access(job, job.getMicroBatch(), binding.getReads(),
                  binding.getWrites(), binding.getAccumulates());
  }

  LogicalResult access(Operation *op, std::optional<int64_t> microBatch,
                       ValueRange reads, ValueRange writes,
                       ValueRange accumulates) {
    if (microBatch && *microBatch >= microBatches)
      return op->emitOpError("names micro-batch ")
             << *microBatch << ", but the plan has " << microBatches;
    auto refuse = [&](Value slot, StringRef fault) -> LogicalResult {
      InFlightDiagnostic error = op->emitOpError(fault) << describePlace(op);
      error.attachNote(slot.getLoc()) << "this is the slot";
      return error;
    };
    for (auto [index, value] :
         llvm::enumerate(llvm::concat<Value>(reads, writes, accumulates))) {
      auto slot = value.getDefiningOp<SlotOp>();
      if (!slot)
        return op->emitOpError("operands must come from tuner.slot");
      bool perMicroBatch = slot.getLifetime() == Lifetime::MicroBatch;
      if (perMicroBatch && !microBatch)
        return refuse(slot, "needs a micro-batch for one of its slots");
      Instance instance = {value, perMicroBatch ? *microBatch : kWholeStep};
      if (index < reads.size()) {
        if (!slot.isPrefilled() && !written.contains(instance))
          return refuse(slot, "reads a slot before it is written");
        everRead.insert(value);
        continue;
      }
      if (index >= reads.size() + writes.size() && everRead.contains(value))
        return refuse(slot, "adds to a slot after it was read");
      written.insert(instance);
    }
    return success();
  }

  int64_t microBatches;
  DenseSet<Instance> written, jobs;
  DenseSet<Value> everRead;
};

/// Pairs sends with receives.
class TransferVerifier {
public:
  LogicalResult verify(PlanOp plan) {
    for (StageOp stage : plan.getOps<StageOp>()) {
      transfers.emplace_back();
      for (Operation &op : *stage.getBody()) {
        auto send = dyn_cast<SendOp>(op);
        auto receive = dyn_cast<ReceiveOp>(op);
        if ((send && failed(add(send, stage.getIndex(), send.getPeer()))) ||
            (receive &&
             failed(add(receive, receive.getPeer(), stage.getIndex()))))
          return failure();
      }
    }
    for (auto [send, receive] : messages)
      if (failed(verifyPair(send, receive)))
        return failure();
    return verifyProgress(plan);
  }

private:
  template <typename Op>
  LogicalResult add(Op op, int64_t from, int64_t to) {
    if (from == to)
      return op.emitOpError("must name another stage");
    auto [entry, isNew] = numbers.try_emplace(
        {from, to, op.getChannel(), op.getMicroBatch().value_or(-1)},
        messages.size());
    if (isNew)
      messages.emplace_back();
    if (std::exchange(std::get<Op>(messages[entry->second]), op))
      return op.emitOpError("repeats an earlier one") << describePlace(op);
    transfers.back().push_back({std::is_same_v<Op, SendOp>, entry->second});
    return success();
  }

  static LogicalResult verifyPair(SendOp send, ReceiveOp receive) {
    if (!receive)
      return send.emitOpError("has no receive on stage ")
             << send.getPeer() << describePlace(send);
    if (!send)
      return receive.emitOpError("has no send on stage ")
             << receive.getPeer() << describePlace(receive);
    auto haveOneType = [](Value lhs, Value rhs) {
      return lhs.getDefiningOp<SlotOp>().getTensorType() ==
             rhs.getDefiningOp<SlotOp>().getTensorType();
    };
    if (llvm::all_of_zip(send.getSlots(), receive.getSlots(), haveOneType))
      return success();
    InFlightDiagnostic error =
        receive.emitOpError("must have slots of the types that are sent");
    error.attachNote(send.getLoc()) << "this is the send";
    return error;
  }

  LogicalResult verifyProgress(PlanOp plan) {
    std::vector<planning::TransferRef> cycle =
        planning::findWaitCycle(transfers);
    if (cycle.empty())
      return success();
    InFlightDiagnostic error = emitError(plan.getLoc(), "the plan deadlocks");
    for (auto [stage, position] : cycle) {
      ReceiveOp receive = messages[transfers[stage][position].message].second;
      error.attachNote(receive.getLoc())
          << "stage " << stage << " waits here for stage " << receive.getPeer()
          << describePlace(receive);
    }
    return error;
  }

  /// By sender, receiver, channel and micro-batch.
  std::map<std::array<int64_t, 4>, size_t> numbers;
  std::vector<std::pair<SendOp, ReceiveOp>> messages;
  std::vector<std::vector<planning::Transfer>> transfers;
};

} // namespace

LogicalResult StageOp::verifyRegions() {
  return StageVerifier(getParentOp().getMicroBatches()).verify(*this);
}

/// Checks the slots of inputs, parameters and gradients across stages.
static LogicalResult verifyLabelledSlots(PlanOp plan) {
  DenseSet<StringAttr> trainable;
  for (ParameterOp parameter : plan.getParentOp().getOps<ParameterOp>())
    if (!parameter.getFrozen())
      trainable.insert(parameter.getSymNameAttr());

  DenseSet<std::pair<SlotKind, Attribute>> owned;
  DenseMap<Attribute, Type> inputs;
  std::optional<int64_t> rows;
  for (StageOp stage : plan.getOps<StageOp>()) {
    for (SlotOp slot : stage.getOps<SlotOp>()) {
      auto symbol = dyn_cast_or_null<FlatSymbolRefAttr>(slot.getLabelAttr());
      if (symbol && trainable.contains(symbol.getAttr()) &&
          !owned.insert({slot.getKind(), symbol}).second)
        return slot.emitOpError("is a second slot for the trainable ")
               << symbol;
      if (slot.getKind() != SlotKind::Input)
        continue;
      RankedTensorType type = slot.getTensorType();
      if (inputs.try_emplace(slot.getLabelAttr(), type).first->second != type ||
          rows.value_or(type.getDimSize(0)) != type.getDimSize(0))
        return slot.emitOpError("disagrees with another input slot");
      rows = type.getDimSize(0);
    }
  }
  return success();
}

static LogicalResult verifyLoss(PlanOp plan) {
  int64_t stagesWithLoss = 0;
  for (StageOp stage : plan.getOps<StageOp>()) {
    auto countSlots = [&](SlotKind kind) {
      return llvm::count_if(stage.getOps<SlotOp>(), [&](SlotOp slot) {
        return slot.getKind() == kind;
      });
    };
    int64_t losses = countSlots(SlotKind::Loss);
    if (losses > 0 && (losses != 1 || countSlots(SlotKind::Count) != 1))
      return stage.emitOpError("must have one loss slot and one count slot");
    stagesWithLoss += losses;
  }
  if (stagesWithLoss != 1)
    return plan.emitOpError("must have the loss on one stage, found it on ")
           << stagesWithLoss;
  return success();
}

LogicalResult PlanOp::verifyRegions() {
  if (findPlan(getParentOp()) != *this)
    return emitOpError("must be the only plan in its module");
  for (auto [index, op] : llvm::enumerate(*getBody())) {
    auto stage = dyn_cast<StageOp>(op);
    if (!stage || std::cmp_not_equal(stage.getIndex(), index))
      return op.emitOpError("must be stage ") << index << " of its plan";
  }
  if (failed(verifyLabelledSlots(*this)) || failed(verifyLoss(*this)))
    return failure();
  return TransferVerifier().verify(*this);
}
