#include "Search/PartCosts.h"

#include <cmath>

using namespace tuner;
using namespace tuner::search;

void JobTime::add(const JobTime &other, double times) {
  device += times * other.device;
  host += times * other.host;
  edge = std::max(edge, other.edge);
}

/// A rounded maximum, since each is the slower for some of the ops.
double JobTime::getSeconds(const Constants &constants) const {
  auto [shorter, longer] = std::minmax({device + edge, host});
  return shorter > 0
             ? longer * (1 + (constants.hostStall *
                              std::pow(shorter / longer, constants.stallPower)))
             : longer;
}

void PartCost::add(const PartCost &other, double times) {
  forward.add(other.forward, times);
  backward.add(other.backward, times);
  weights.add(other.weights, times);
  for (double PartCost::*sum :
       {&PartCost::savedBytes, &PartCost::stashBytes, &PartCost::trainable,
        &PartCost::borrowed, &PartCost::frozen, &PartCost::blocks})
    this->*sum += times * other.*sum;
  workspaceBytes = std::max(workspaceBytes, other.workspaceBytes);
  largest = std::max(largest, other.largest);
}

/// What a transfer adds to the work beside it.
static double expose(double transfer, double work, double overlap) {
  return transfer - (overlap * std::min(transfer, work));
}

PartCosts::PartCosts(const Job &job, const search::Layout &layout,
                     const Constants &constants, const Workload &workload)
    : job(job), layout(layout), constants(constants), workload(workload),
      model(job.device, constants), shards{1, layout.tensor} {
  if (layout.shardingStage > 0)
    shards.size =
        layout.shardingDegree > 0 ? layout.shardingDegree : layout.data;
  copies = {layout.data / shards.size, shards.size * layout.tensor};
  for (const PartWork &part : workload.parts)
    parts.push_back(
        cost(part, !part.isBlock && &part == &workload.parts.back()));
}

/// How long the launches wait, if the exchanges queue on a link beside them.
static double timeWaits(const Trace &trace, ArrayRef<double> starts,
                        ArrayRef<double> transfers) {
  // By launch, when it may start.
  SmallVector<double, 64> ready(starts.size());
  double waits = 0;
  double linkIsFree = 0;
  size_t next = 0;
  for (auto [launch, start] : llvm::enumerate(starts)) {
    waits = std::max(waits, ready[launch] - start);
    for (; next < transfers.size() && trace.exchanges[next].start == launch;
         ++next) {
      linkIsFree = std::max(linkIsFree, start + waits) + transfers[next];
      ready[trace.exchanges[next].finish] = linkIsFree;
      waits = std::max(waits, ready[launch] - start);
    }
  }
  return waits;
}

JobTime PartCosts::timeTrace(const Trace &trace, double trafficFactor) const {
  // When each launch would start if there were no collectives.
  SmallVector<double, 64> starts = {0};
  for (Trace::Launch work : trace.launches) {
    if (work.movesScores && trace.softmaxBytes > 0)
      work.bytes *= constants.scoreTraffic;
    else if (work.flops == 0)
      work.bytes *= trafficFactor;
    else if (layout.precision == Precision::FP8 && !work.isAttention)
      work.flops /= constants.fp8Speed;
    starts.push_back(starts.back() + model.timeWork(work));
  }
  JobTime time{
      starts.back() +
          model.timeTraffic((constants.unfusedShare * trace.unfusedBytes) +
                            (constants.normPasses * trace.normBytes)),
      constants.opDispatch * trace.ops};
  SmallVector<double> transfers;
  for (const Trace::Exchange &exchange : trace.exchanges)
    transfers.push_back(model.timeCollective(exchange, {layout.tensor}));
  time.device +=
      std::lerp(llvm::sum_of(transfers), timeWaits(trace, starts, transfers),
                constants.tensorOverlap);
  time.host +=
      constants.collectiveDispatch * static_cast<double>(transfers.size());
  if (job.device.nodeSize &&
      2 * layout.tensor > std::max<int64_t>(*job.device.nodeSize, 2))
    time.host *= 1 + constants.socketPenalty;
  if (trace.softmaxBatch % 4 != 0)
    time.host *= 1 + constants.oddHeadsPenalty;
  return time;
}

PartCost PartCosts::cost(const PartWork &part, bool isHead) const {
  bool isPlain = llvm::any_of(workload.parts, [](const PartWork &each) {
    return each.forward.softmaxBytes > 0;
  });
  double lossTraffic =
      isPlain ? constants.plainLossTraffic : constants.lossTraffic;
  double traffic = isHead ? lossTraffic : 1;
  double memory = part.isBlock ? constants.savedFactor : 1;
  PartCost cost{.forward = timeTrace(part.forward, traffic),
                .backward = timeTrace(part.backward, traffic),
                .weights = timeTrace(part.weights, traffic),
                .savedBytes = memory * part.savedBytes,
                .stashBytes = part.stashBytes,
                .workspaceBytes = memory * part.workspaceBytes,
                .trainable = part.trainable,
                .borrowed = part.borrowed,
                .frozen = part.frozen,
                .largest = part.trainable + part.frozen,
                .blocks = part.isBlock ? 1.0 : 0.0};
  if (isHead) {
    double others =
        layout.isSequenceParallel ? 0 : static_cast<double>(layout.tensor - 1);
    double logits = 0;
    for (const Work &work : part.forward.launches)
      logits = std::max(logits, getWorkingBytes() * work.outputs);
    cost.workspaceBytes +=
        logits * (constants.logitCopies + (constants.foreignLogits * others));
  }
  if (layout.recompute != Recompute::Selective)
    cost.savedBytes += constants.scoreCopies * part.forward.softmaxBytes;
  if (layout.shardingStage < 2)
    cost.backward.device +=
        model.timeTraffic(constants.accumulatedBytes * part.trainable);
  if (part.isBlock && replaysForward(job, layout)) {
    cost.backward.add(cost.forward, 1);
    cost.workspaceBytes += std::exchange(cost.savedBytes, part.inputBytes);
  }
  exchangeShards(part, cost);
  return cost;
}

void PartCosts::exchangeShards(const PartWork &part, PartCost &cost) const {
  if (shards.size == 1 || layout.shardingStage < 2)
    return;
  double gather =
      layout.shardingStage == 3
          ? model.timeCollective({getWorkingBytes() * cost.largest}, shards)
          : 0;
  double scatter =
      model.timeCollective({constants.reducedBytes * part.trainable}, shards);
  for (auto [time, transfer] :
       {std::pair(&cost.forward, gather), {&cost.backward, gather + scatter}}) {
    double exposed = expose(transfer, time->device, constants.shardOverlap);
    time->edge = transfer - exposed;
    time->device += exposed;
  }
  cost.forward.host += constants.collectiveDispatch;
  cost.backward.host += 2 * constants.collectiveDispatch;
}

double PartCosts::getIdealSeconds() const {
  double flops = 0;
  for (const PartWork &part : workload.parts)
    flops += static_cast<double>(part.repeats) * part.flops;
  Work::Format format = layout.precision == Precision::FP16
                            ? Work::Format::FP16
                            : Work::Format::BF16;
  return flops / model.getPeakRate(layout.precision == Precision::F32
                                       ? Work::Format::F32
                                       : format);
}

double PartCosts::timeSynchronization(const PartCost &stage) const {
  double bytes = constants.reducedBytes * stage.trainable;
  double seconds = model.timeCollective(
      {bytes / static_cast<double>(shards.size), /*isAllReduce=*/true}, copies);
  if (layout.shardingStage == 1)
    seconds += model.timeCollective({bytes}, shards);
  return expose(seconds,
                stage.backward.getSeconds(constants) +
                    stage.weights.getSeconds(constants),
                constants.gradientOverlap);
}

double PartCosts::timeUpdate(const PartCost &stage) const {
  double bytes =
      workload.updateBytes * stage.trainable / static_cast<double>(shards.size);
  double gather =
      model.timeCollective({getWorkingBytes() * stage.trainable}, shards);
  return model.timeTraffic(constants.optimizerTraffic * bytes) +
         (layout.shardingStage < 3
              ? expose(gather, stage.forward.device, constants.gatherOverlap)
              : 0);
}

RankMemory PartCosts::countMemory(const PartCost &stage, double heldBytes,
                                  bool isLean) const {
  constexpr double kMasterBytes = 4;
  auto share = [&](int64_t fromStage, double elements) {
    if (layout.shardingStage < fromStage || shards.size == 1)
      return elements;
    // A part's gradients are whole, and its weights and those of the next.
    double whole = static_cast<double>(fromStage - 1) * stage.largest;
    return std::min(elements,
                    (elements / static_cast<double>(shards.size)) + whole);
  };
  bool hasCopies = layout.precision != Precision::F32 || shards.size > 1;
  RankMemory memory{
      .weights = (kMasterBytes * share(1, stage.trainable)) +
                 (getWorkingBytes() *
                  share(3, stage.frozen + (hasCopies ? stage.trainable : 0))),
      .optimizerState = workload.stateBytes * share(1, stage.trainable),
      .gradients = constants.gradientBytes * share(2, stage.trainable),
      .activations = heldBytes + stage.workspaceBytes};
  if (isLean)
    memory.gradients *=
        std::min(constants.leanGradientBytes / constants.gradientBytes, 1.0);
  memory.overhead = (constants.wastedShare * memory.getTotal()) +
                    (constants.reservedGiB * 0x1p30);
  return memory;
}
