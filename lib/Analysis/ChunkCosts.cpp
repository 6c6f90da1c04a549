#include "Analysis/ChunkCosts.h"

#include <cmath>
#include <map>
#include <numeric>

using namespace tuner;
using planning::Work;

int64_t tuner::toTicks(double seconds) {
  constexpr double kMaxTicks = 0x1p42;
  return static_cast<int64_t>(std::min(seconds / kSecondsPerTick, kMaxTicks));
}

static std::optional<Work> getWork(JobKind kind) {
  switch (kind) {
  case JobKind::Forward:
    return Work::Forward;
  case JobKind::Backward:
    return Work::Backward;
  case JobKind::BackwardInput:
    return Work::BackwardInput;
  case JobKind::BackwardWeight:
    return Work::BackwardWeight;
  default:
    return std::nullopt;
  }
}

std::optional<planning::Task> tuner::getTask(JobOp job) {
  BindOp binding = job.getBindOp();
  std::optional<Work> work = getWork(binding.getKind());
  if (!work || !llvm::isInt<32>(binding.getChunkNumber()))
    return std::nullopt;
  return planning::Task{static_cast<int32_t>(binding.getChunkNumber()), *work,
                        static_cast<int32_t>(job.getMicroBatch().value_or(0))};
}

/// The most that the buffers other than slots hold at one time.
static int64_t measureWorkspace(const Routine &routine) {
  std::vector<int64_t> changes(routine.countLaunches() + 1);
  for (const Buffer &buffer : routine.getBuffers()) {
    if (buffer.slot || buffer.content || buffer.first < 0)
      continue;
    changes[buffer.first] += buffer.bytes;
    changes[buffer.last + 1] -= buffer.bytes;
  }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return *llvm::max_element(changes);
}

static int64_t sizeOfSlot(Value slot) {
  return countBytes(slot.getDefiningOp<SlotOp>().getTensorType());
}

static bool lastsForMicroBatch(Value slot) {
  return slot.getDefiningOp<SlotOp>().getLifetime() == Lifetime::MicroBatch;
}

namespace {

class StageMeter {
public:
  StageMeter(const StagePrediction &stage,
             std::map<int64_t, planning::LinkCost> &chunks)
      : stage(stage), chunks(chunks) {}

  void measure() {
    double once = 0;
    for (auto [job, span] : llvm::zip_equal(stage.timeline.jobs, stage.jobs)) {
      BindOp binding = JobOp(job.op).getBindOp();
      if (!getWork(binding.getKind())) {
        once += span.end - span.start;
        continue;
      }
      Summary &summary = bindings[binding];
      summary.seconds += span.end - span.start;
      summary.routine = job.routine;
      ++summary.jobs;
    }
    for (auto &[op, summary] : bindings)
      addWork(cast<BindOp>(op), summary);
    addActivations();
    addResidents(once);
    addTransfers();
  }

private:
  struct Summary {
    double seconds = 0, jobs = 0;
    const Routine *routine = nullptr;
  };

  void addWork(BindOp binding, const Summary &summary) {
    planning::LinkCost &chunk = chunks[binding.getChunkNumber()];
    int64_t ticks = toTicks(summary.seconds / summary.jobs);
    if (binding.getKind() == JobKind::Forward)
      chunk.forward = ticks;
    else if (binding.getKind() == JobKind::BackwardWeight)
      chunk.backwardWeight = ticks;
    else
      chunk.backwardInput = ticks;
    chunk.workspace =
        std::max(chunk.workspace, measureWorkspace(*summary.routine));
  }

  /// A saved slot counts for the earliest chunk that reads it, and frees it.
  void addActivations() {
    DenseSet<Value> saved;
    std::map<int64_t, SmallVector<BindOp, 2>> backward;
    for (Operation *op : llvm::make_first_range(bindings)) {
      auto binding = cast<BindOp>(op);
      if (binding.isBackward()) {
        backward[binding.getChunkNumber()].push_back(binding);
        continue;
      }
      saved.insert_range(binding.getReads());
      saved.insert_range(binding.getWrites());
    }
    for (auto &[number, jobs] : backward)
      for (BindOp binding : jobs)
        for (Value slot :
             llvm::make_filter_range(binding.getReads(), lastsForMicroBatch)) {
          if (saved.erase(slot))
            chunks[number].activation += sizeOfSlot(slot);
          if (binding.getKind() == JobKind::BackwardWeight)
            chunks[number].stash += sizeOfSlot(slot);
        }
  }

  /// Shares out what lasts for a step, and the time of the jobs that run once,
  /// by how much of it each chunk touches.
  void addResidents(double seconds) {
    std::map<int64_t, DenseSet<Value>> touched;
    DenseSet<Value> all;
    for (Operation *op : llvm::make_first_range(bindings))
      for (Value slot : op->getOperands())
        if (!lastsForMicroBatch(slot)) {
          touched[cast<BindOp>(op).getChunkNumber()].insert(slot);
          all.insert(slot);
        }
    auto total = [](const DenseSet<Value> &slots) {
      return static_cast<double>(
          llvm::sum_of(llvm::map_range(slots, sizeOfSlot)));
    };
    double bytes = 0;
    for (auto [use, isPersistent, slot] : stage.timeline.pieces)
      if (isPersistent || (slot && !lastsForMicroBatch(slot)))
        bytes += static_cast<double>(use.bytes);
    double whole = std::max(total(all), 1.0);
    for (const auto &[number, slots] : touched) {
      chunks[number].resident = std::llround(bytes * total(slots) / whole);
      chunks[number].once = toTicks(seconds * total(slots) / whole);
    }
  }

  /// The longest that a forward job's messages take.
  void addTransfers() {
    for (auto [op, start, end] : stage.communication) {
      auto send = dyn_cast<SendOp>(op);
      if (!send || send.getMicroBatch() != 0)
        continue;
      while (isa_and_nonnull<SendOp>(op))
        op = op->getPrevNode();
      auto job = dyn_cast_or_null<JobOp>(op);
      if (!job || job.getBindOp().getKind() != JobKind::Forward)
        continue;
      int64_t &transfer = chunks[job.getBindOp().getChunkNumber()].transfer;
      transfer = std::max(transfer, toTicks(end - start));
    }
  }

  const StagePrediction &stage;
  std::map<int64_t, planning::LinkCost> &chunks;
  llvm::MapVector<Operation *, Summary> bindings;
};

} // namespace

std::vector<planning::LinkCost>
tuner::measureChunks(const Prediction &prediction) {
  std::map<int64_t, planning::LinkCost> chunks;
  for (const StagePrediction &stage : prediction.stages)
    StageMeter(stage, chunks).measure();
  auto costs = llvm::make_second_range(chunks);
  return {costs.begin(), costs.end()};
}

double tuner::boundStepSeconds(PlanOp plan, const Prediction &prediction) {
  double bound = 0;
  // Some stage ends last, and then still has its update to make.
  double update = prediction.stepSeconds;
  std::map<int64_t, int32_t> stages;
  for (auto [index, stage] : llvm::enumerate(prediction.stages)) {
    double seconds = 0;
    double own = 0;
    for (auto [op, start, end] : stage.jobs) {
      JobKind kind = cast<JobOp>(op).getBindOp().getKind();
      own += kind == JobKind::Optimizer ? end - start : 0;
      seconds +=
          kind == JobKind::Prologue || kind == JobKind::Count ? end - start : 0;
      // The waits of the other jobs depend on the order.
      if (std::optional<planning::Task> task = getTask(cast<JobOp>(op))) {
        stages[task->chunk] = static_cast<int32_t>(index);
        seconds += end - start;
      }
    }
    bound = std::max(bound, seconds + own);
    update = std::min(update, own);
  }

  auto placement = llvm::to_vector(llvm::make_second_range(stages));
  int64_t perStage = std::ssize(placement) / std::ssize(prediction.stages);
  if (perStage == 0 || stages.rbegin()->first + 1 != std::ssize(stages) ||
      llvm::any_of(placement, [&](int32_t stage) {
        return llvm::count(placement, stage) != perStage;
      }))
    return bound;
  planning::Problem problem{
      .stages = std::vector<planning::StageLimits>(prediction.stages.size()),
      .microBatches = static_cast<int32_t>(plan.getMicroBatches())};
  llvm::append_range(problem.chunks, measureChunks(prediction));
  int64_t ticks =
      planning::findLowerBound(problem, {{placement.begin(), placement.end()}});
  // Its costs are means, and its chunks a chain, which a plan need not be.
  return std::min(
      std::max(bound, (kSecondsPerTick * static_cast<double>(ticks)) + update),
      prediction.stepSeconds);
}
