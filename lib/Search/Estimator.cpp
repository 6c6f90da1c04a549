// Adds up the costs of a model's parts for each chunk, and runs the schedule on
// those sums.

#include "Analysis/ChunkCosts.h"
#include "Search/Model.h"
#include "Search/PartCosts.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tuner;
using namespace tuner::search;

double Estimate::getPeakBytes() const {
  return std::ranges::max(
      llvm::map_to_vector(stages, std::mem_fn(&RankMemory::getTotal)));
}

static std::optional<planning::NamedSchedule>
findSchedule(const search::Layout &layout) {
  if (!layout.schedule.empty())
    return planning::findSchedule(layout.schedule);
  return planning::findSchedule(layout.chunks > 1 ? "vpp" : "1f1b");
}

static std::optional<std::string>
findScheduleObstacle(const Job &job, const search::Layout &layout) {
  std::optional<planning::NamedSchedule> named = findSchedule(layout);
  if (!named)
    return llvm::formatv("there is no schedule '{0}'", layout.schedule).str();
  try {
    static_cast<SampledModel *>(job.model)->getSchedule(
        *named, {1, static_cast<int32_t>(layout.chunks), 1});
  } catch (const storage::Error &error) {
    return error.what();
  }
  return std::nullopt;
}

std::optional<std::string> search::findObstacle(const Job &job,
                                                const Layout &layout) {
  constexpr int64_t kMaxChunks = 1024;
  const ModelFacts &facts = job.model->getFacts();
  if (job.globalBatch % layout.data != 0 ||
      job.globalBatch / layout.data % layout.microBatch != 0)
    return llvm::formatv(
               "{0} replicas with micro-batches of {1} do not divide a "
               "batch of {2}",
               layout.data, layout.microBatch, job.globalBatch)
        .str();
  if (facts.fixedRows.value_or(layout.microBatch) != layout.microBatch)
    return llvm::formatv("the graph fixes the micro-batch at {0}",
                         facts.fixedRows)
        .str();
  if (layout.shardingDegree > 0 && layout.data % layout.shardingDegree != 0)
    return llvm::formatv("{0} shards do not divide {1} replicas",
                         layout.shardingDegree, layout.data)
        .str();
  int64_t most = std::min(facts.layers, kMaxChunks);
  if (layout.chunks > most / layout.pipeline)
    return llvm::formatv("{0} stages of {1} chunks need more than {2} layers",
                         layout.pipeline, layout.chunks, most)
        .str();
  if (layout.precision != Precision::F32) {
    NarrowType type = layout.precision == Precision::FP16 ? NarrowType::FP16
                                                          : NarrowType::BF16;
    if (const TypeSupport &support = job.device.getSupport(type);
        !support.rate && !support.hasAllOps)
      return llvm::formatv("{0} has no {1} contractions", job.device.name,
                           stringifyNarrowType(type))
          .str();
  }
  return findScheduleObstacle(job, layout);
}

namespace {

class StepEstimator {
public:
  StepEstimator(const Job &job, const search::Layout &layout,
                const Constants &constants,
                const planning::NamedSchedule &named, const Workload &workload)
      : job(job), layout(layout), constants(constants), named(named),
        workload(workload), costs(job, layout, constants, workload),
        microBatches(job.globalBatch / layout.data / layout.microBatch),
        placement(planning::getPlacement(getSchedule(1))),
        chunks(placement.size()), stages(layout.pipeline) {}

  Estimate run() {
    shareOutParts();
    std::vector<StageRun> runs = runSchedule();
    Estimate estimate;
    double end = 0;
    double update = 0;
    for (auto [stage, run] : llvm::zip_equal(stages, runs)) {
      end = std::max(end, run.end + costs.timeSynchronization(stage));
      update = std::max(update, costs.timeUpdate(stage));
      estimate.stages.push_back(
          costs.countMemory(stage, run.heldBytes, /*isLean=*/false));
      estimate.leanBytes = std::max(
          estimate.leanBytes,
          costs.countMemory(stage, run.heldBytes, /*isLean=*/true).getTotal());
    }
    estimate.stepSeconds =
        constants.slowness *
        (end + timeTiedWeights() + update + constants.stepOverhead);
    estimate.utilization =
        costs.getIdealSeconds() * static_cast<double>(microBatches) /
        static_cast<double>(layout.pipeline) / estimate.stepSeconds;
    estimate.fits =
        !job.device.memory || estimate.getPeakBytes() <= *job.device.memory;
    for (const PartCost &chunk : chunks)
      estimate.blocks.push_back(chunk.blocks);
    return estimate;
  }

private:
  struct StageRun {
    double end = 0, heldBytes = 0;
  };

  const planning::Schedule &getSchedule(int64_t count) const {
    return static_cast<SampledModel *>(job.model)->getSchedule(
        named,
        {static_cast<int32_t>(layout.pipeline),
         static_cast<int32_t>(layout.chunks), static_cast<int32_t>(count)});
  }

  /// The first slice of each chunk, where slices are blocks.
  std::vector<size_t> cutEvenly(size_t slices) const {
    size_t before = workload.parts.front().isBlock ? 0 : 1;
    size_t blocks = slices - before - (workload.parts.back().isBlock ? 0 : 1);
    std::vector<size_t> starts = {0};
    for (size_t chunk : llvm::seq<size_t>(1, chunks.size()))
      starts.push_back(before + (chunk * (blocks / chunks.size())) +
                       std::min(chunk, blocks % chunks.size()));
    return starts;
  }

  /// From the last chunk on, each takes what is nearest to an even share of the
  /// rest.
  std::vector<size_t> cutByWork(ArrayRef<double> work) const {
    std::vector<size_t> starts(chunks.size());
    double left = llvm::sum_of(work);
    size_t next = work.size();
    for (size_t chunk = chunks.size() - 1; chunk > 0; --chunk) {
      double goal = left - (left / static_cast<double>(chunk + 1));
      do
        left -= work[--next];
      while (next > chunk && left - (work[next - 1] / 2) > goal);
      starts[chunk] = next;
    }
    return starts;
  }

  void shareOutParts() {
    constexpr int64_t kSlicesOfBlock = 4;
    std::vector<size_t> owners;
    std::vector<double> work;
    auto countSlices = [&](const PartWork &part) {
      return part.isBlock && layout.split == Split::Anywhere ? kSlicesOfBlock
                                                             : 1;
    };
    for (auto [index, part] : llvm::enumerate(workload.parts)) {
      int64_t slices = countSlices(part);
      owners.insert(owners.end(), part.repeats * slices, index);
      work.resize(owners.size(), part.flops / static_cast<double>(slices));
    }
    std::vector<size_t> starts =
        layout.split == Split::Even ? cutEvenly(work.size()) : cutByWork(work);
    starts.push_back(work.size());
    for (auto [index, chunk] : llvm::enumerate(chunks)) {
      for (size_t slice = starts[index], end = 0; slice < starts[index + 1];
           slice = end) {
        size_t owner = owners[slice];
        end =
            std::min<size_t>(llvm::upper_bound(owners, owner) - owners.begin(),
                             starts[index + 1]);
        chunk.add(costs.get(owner),
                  static_cast<double>(end - slice) /
                      static_cast<double>(countSlices(workload.parts[owner])));
      }
      chunk.inputBytes = workload.parts[owners[starts[index]]].inputBytes;
      stages[placement[index]].add(chunk, 1);
    }
    if (PartCost &last = stages[placement.back()];
        placement.front() == placement.back())
      last.trainable -= std::exchange(last.borrowed, 0);
  }

  /// To the chunk from the one before it.
  double timeMessage(size_t chunk) const {
    if (chunk == 0 || chunk == chunks.size() ||
        placement[chunk] == placement[chunk - 1])
      return 0;
    int64_t ranks = layout.data * layout.tensor;
    return costs.getModel().timeMessage(chunks[chunk].inputBytes,
                                        placement[chunk - 1] * ranks,
                                        placement[chunk] * ranks);
  }

  /// Two stages that hold one weight exchange its gradient.
  double timeTiedWeights() const {
    double bytes = constants.reducedBytes * stages[placement.back()].borrowed;
    int64_t ranks = layout.data * layout.tensor;
    return bytes > 0
               ? costs.getModel().timeMessage(bytes, placement.front() * ranks,
                                              placement.back() * ranks)
               : 0;
  }

  planning::Problem poseProblem() const {
    planning::Problem problem{
        .stages = std::vector<planning::StageLimits>(stages.size())};
    for (auto [index, chunk] : llvm::enumerate(chunks)) {
      // What does not overlap holds up the sender.
      double onward = timeMessage(index + 1);
      double blocking = 1 - constants.messageOverlap;
      auto time = [&](const JobTime &job, double message) {
        return toTicks(job.getSeconds(constants) + constants.jobOverhead +
                       (blocking * message));
      };
      problem.chunks.push_back(
          {time(chunk.forward, onward),
           time(chunk.backward, timeMessage(index)),
           toTicks(chunk.weights.getSeconds(constants)),
           toBytes(chunk.savedBytes +
                   (onward > 0 ? chunks[index + 1].inputBytes : 0)),
           toBytes(chunk.stashBytes),
           toTicks(constants.messageOverlap * onward)});
    }
    return problem;
  }

  static int64_t toBytes(double bytes) {
    return static_cast<int64_t>(std::min(bytes, 0x1p48));
  }

  /// A long schedule is carried on from two short ones that are past the ramps.
  std::vector<StageRun> runSchedule() const {
    planning::Problem problem = poseProblem();
    auto runFor = [&](int64_t count) {
      problem.microBatches = static_cast<int32_t>(count);
      planning::Timing timing = planning::simulate(problem, getSchedule(count));
      std::vector<StageRun> runs;
      for (auto [ends, bytes] : llvm::zip_equal(timing.ends, timing.peakMemory))
        runs.push_back({kSecondsPerTick * static_cast<double>(ends.back()),
                        static_cast<double>(bytes)});
      return runs;
    };
    int64_t period = layout.pipeline;
    int64_t shorter = (2 * period) + (microBatches % period);
    if (microBatches <= shorter + period)
      return runFor(microBatches);
    std::vector<StageRun> runs = runFor(shorter);
    double periods = static_cast<double>(microBatches - shorter) /
                     static_cast<double>(period);
    for (auto [run, longer] : llvm::zip_equal(runs, runFor(shorter + period)))
      run = {std::lerp(run.end, longer.end, periods),
             std::lerp(run.heldBytes, longer.heldBytes, periods)};
    return runs;
  }

  const Job &job;
  const search::Layout &layout;
  const Constants &constants;
  const planning::NamedSchedule &named;
  const Workload &workload;
  PartCosts costs;
  int64_t microBatches;
  std::vector<int32_t> placement;
  std::vector<PartCost> chunks, stages;
};

} // namespace

FailureOr<Estimate> search::estimate(const Job &job, const Layout &layout) {
  auto &model = static_cast<SampledModel &>(*job.model);
  planning::NamedSchedule named = findSchedule(layout).value();
  Variant variant{.tensor = layout.tensor,
                  .isSequenceParallel =
                      layout.isSequenceParallel && layout.tensor > 1,
                  .recompute = replaysForward(job, layout) ? Recompute::None
                                                           : layout.recompute,
                  .precision = layout.precision,
                  .isNarrowThroughout = layout.isNarrowThroughout,
                  .narrowsEmbedding = layout.isNarrowThroughout &&
                                      job.software == Software::Framework};
  for (planning::Task task :
       model.getSchedule(named, {1, static_cast<int32_t>(layout.chunks), 1})[0])
    variant.splitsBackward |= task.work == planning::Work::BackwardWeight;
  const Workload *workload = model.getWorkload(layout.microBatch, variant);
  if (!workload)
    return failure();
  Constants constants =
      job.constants ? *job.constants : getUsualConstants(job.software);
  for (double *overlap : {&constants.tensorOverlap, &constants.gradientOverlap,
                          &constants.shardOverlap, &constants.gatherOverlap,
                          &constants.messageOverlap})
    *overlap *= job.device.linkOverlap.value_or(1);
  return StepEstimator(job, layout, constants, named, *workload).run();
}
