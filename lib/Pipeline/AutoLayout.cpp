// The search works with sums of links' costs, which miss what fuses across them
// and how an arena packs. So whatever it proposes is built and predicted, its
// order is solved again for the costs of that plan, and only plans are
// compared.

#include "Pipeline/AutoLayout.h"

#include "Analysis/ChunkCosts.h"
#include "Pipeline/ChainCosts.h"
#include "Pipeline/MemoryLimit.h"
#include "Pipeline/Schedules.h"
#include "Support/Quantities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tuner;

namespace {

class Planner {
public:
  Planner(const ForwardChain &chain, const std::optional<Placement> &annotated,
          const AutoOptions &options)
      : chain(chain), program(chain.getDataflow().getProgram()),
        annotated(annotated), options(options),
        limit(
            options.memoryLimit.value_or(std::numeric_limits<int64_t>::max())) {
  }

  FailureOr<Layout> run() {
    // Links within a segment of recompute would each keep their inputs.
    Cuts cuts = recomputesAlready() ? Cuts::Blocks : options.cuts;
    if (failed(measure(cuts)) || failed(search()))
      return failure();
    // Only whole blocks can recompute, so when memory is short they may do
    // better.
    if (mayRecompute && cuts == Cuts::Anywhere && !annotated &&
        !isNearBound() &&
        std::ssize(listPossibleStarts(chain, Cuts::Blocks)) >=
            options.shape.stages &&
        (failed(measure(Cuts::Blocks)) || failed(allowRecompute()) ||
         failed(search())))
      return failure();
    if ((!best && failed(tryLeanest(cuts))) || failed(tryNamedSchedules()))
      return failure();
    if (!best)
      return emitError(program.getLoc())
             << describeShortage(leanest->prediction, limit)
             << "; that is with the least memory, in which the stages hardly "
                "overlap, so raise memory-limit to "
             << leanest->prediction.getPeakBytes()
             << "B or better more, or take fewer rows in a micro-batch, or "
                "more stages, shards or tensor ranks";
    if (failed(report()))
      return failure();
    return std::move(best->layout);
  }

private:
  struct Candidate {
    Layout layout;
    double seconds = 0, orderBound = 0;
    int64_t bytes = 0;
  };

  /// What is needed of a trial, which holds a whole module.
  struct Outcome {
    std::vector<planning::LinkCost> chunks;
    std::vector<int64_t> peaks;
    double seconds = 0;
    bool fits = false;
  };

  bool recomputesAlready() { return !program.getOps<BarrierOp>().empty(); }

  bool isNearBound() const {
    constexpr double kNear = 1.03;
    return best && best->seconds < kNear * best->orderBound;
  }

  LogicalResult measure(Cuts cuts) {
    mayRecompute = false;
    std::vector<size_t> starts = listPossibleStarts(chain, cuts);
    if (std::ssize(starts) < options.shape.stages)
      starts = listPossibleStarts(chain, options.cuts);
    if (!annotated && std::ssize(starts) < options.shape.stages)
      return balance(chain, options.shape.stages, options.cuts);
    FailureOr<ChainCosts> measured = ChainCosts::measure(
        chain, annotated ? *annotated : placeBetween(chain, starts));
    if (succeeded(measured))
      costs = std::move(*measured);
    return measured;
  }

  std::vector<planning::Cutting> searchWithin(int64_t memory,
                                              double effort = 1) const {
    return planning::searchCuts(costs->getChain(),
                                {options.shape, memory, effort * options.effort,
                                 annotated.has_value(), options.isLooped});
  }

  /// Whether more memory would make the best cutting faster.
  bool isMemoryShort(const planning::Cutting &cutting) const {
    constexpr double kWorthwhile = 1.01;
    if (!options.memoryLimit || cutting.shortage > 0)
      return options.memoryLimit.has_value();
    auto time = static_cast<double>(
        searchWithin(std::numeric_limits<int64_t>::max(), 0).front().time);
    return static_cast<double>(cutting.time) > kWorthwhile * time;
  }

  LogicalResult allowRecompute() {
    if (std::exchange(mayRecompute, true) || recomputesAlready())
      return success();
    return costs->measureRecompute();
  }

  LogicalResult search() {
    constexpr double kCloseEnough = 1.02;
    std::vector<planning::Cutting> cuttings = searchWithin(limit);
    if (isMemoryShort(cuttings.front())) {
      if (failed(allowRecompute()))
        return failure();
      cuttings = searchWithin(limit);
    }
    for (const planning::Cutting &cutting : ArrayRef(cuttings).take_front(2)) {
      bool isBehind =
          best && kSecondsPerTick * static_cast<double>(cutting.time *
                                                        countRounds(program)) >
                      kCloseEnough * best->seconds;
      if (cutting.shortage == 0 && !isBehind && failed(refine(cutting)))
        return failure();
    }
    // The sums may be wrong about a shortage.
    return best || cuttings.front().shortage == 0 ? success()
                                                  : refine(cuttings.front());
  }

  /// What this builds does not depend on the limit, so the limit that an error
  /// recommends will be met.
  LogicalResult tryLeanest(Cuts cuts) {
    if (failed(measure(cuts)) || failed(allowRecompute()))
      return failure();
    leanest.reset();
    Layout layout = costs->getLayout(searchWithin(0).front());
    return failed(consider(layout)) ? failure()
                                    : fitByRecompute(std::move(layout), 0);
  }

  /// Builds the plan, and solves its order again for that plan's costs. Where
  /// an order does not fit, the next holds less, and at last it recomputes
  /// more.
  LogicalResult refine(planning::Cutting cutting) {
    constexpr int kAttempts = 3;
    constexpr double kEffort = 0.2;
    planning::Problem problem{
        .stages = std::vector<planning::StageLimits>(options.shape.stages),
        .microBatches = options.shape.microBatches};
    Layout first = costs->getLayout(cutting);
    FailureOr<Outcome> outcome = consider(first);
    if (failed(outcome))
      return failure();
    double seconds = outcome->seconds;
    for (int attempt : llvm::seq(kAttempts)) {
      problem.chunks.assign(outcome->chunks.begin(), outcome->chunks.end());
      problem.chunks.resize(cutting.starts.size());
      limitStages(problem, cutting.schedule, outcome->peaks, attempt);
      std::optional<planning::Solution> solution = planning::solve(
          problem, {kEffort * options.effort, {cutting.placement}});
      if (!solution)
        break;
      cutting.schedule = std::move(solution->schedule);
      outcome = consider(costs->getLayout(cutting));
      if (failed(outcome))
        return failure();
      if (outcome->fits || (best && outcome->seconds > best->seconds))
        break;
    }
    return fitByRecompute(std::move(first), seconds);
  }

  /// Chooses the layout's recompute anew, unless `seconds` shows that it is no
  /// faster than the best.
  LogicalResult fitByRecompute(Layout layout, double seconds) {
    if (recomputesAlready() || (best && best->seconds <= seconds))
      return success();
    FailureOr<SmallVector<int64_t>> peaks =
        chooseRecompute(chain, limit, layout);
    if (failed(peaks) || *llvm::max_element(*peaks) > limit)
      return peaks;
    return consider(std::move(layout));
  }

  /// Gives each stage what the schedule holds there, and what its plan has to
  /// spare. Later attempts only take away, and more each time.
  void limitStages(planning::Problem &problem,
                   const planning::Schedule &schedule, ArrayRef<int64_t> peaks,
                   int attempt) const {
    if (!options.memoryLimit)
      return;
    planning::Timing timing = planning::simulate(problem, schedule);
    for (auto [stage, held, peak] :
         llvm::zip_equal(problem.stages, timing.peakMemory, peaks)) {
      int64_t spare = limit - peak;
      if (attempt == 0)
        stage.memory = held + spare;
      else
        stage.memory = std::min(stage.memory,
                                held + std::min<int64_t>(attempt * spare, 0));
    }
  }

  FailureOr<Outcome> consider(Layout layout) {
    FailureOr<Trial> trial = Trial::run(program, layout);
    if (failed(trial))
      return failure();
    const Prediction &prediction = trial->prediction;
    int64_t bytes = prediction.getPeakBytes();
    Outcome outcome{
        measureChunks(prediction), {}, prediction.stepSeconds, bytes <= limit};
    for (const StagePrediction &stage : prediction.stages)
      outcome.peaks.push_back(stage.getPeakBytes());
    if (!outcome.fits) {
      if (!leanest || bytes < leanest->prediction.getPeakBytes()) {
        leanest.reset();
        leanest.emplace(std::move(*trial));
      }
    } else if (!best || prediction.stepSeconds < best->seconds) {
      best = {std::move(layout), prediction.stepSeconds,
              boundStepSeconds(findPlan(*trial->module), prediction), bytes};
    }
    return outcome;
  }

  /// So the result is never behind one of them.
  LogicalResult tryNamedSchedules() {
    int64_t most = std::ssize(listPossibleStarts(chain, options.cuts));
    for (const planning::NamedSchedule &named : planning::listSchedules()) {
      planning::PipelineShape shape = options.shape;
      shape.chunks = named.defaultChunks;
      int64_t chunks = int64_t{shape.stages} * shape.chunks;
      if (shape.chunks > options.shape.chunks ||
          (annotated ? chunks != annotated->chunks : chunks > most))
        continue;
      std::optional<planning::Schedule> schedule =
          llvm::expectedToStdOptional(generateSchedule(named, shape));
      if (!schedule)
        continue;
      FailureOr<Placement> placement =
          annotated ? *annotated : balance(chain, chunks, options.cuts);
      if (failed(placement))
        return failure();
      bool isAllowed = !options.isLooped ||
                       planning::getPlacement(*schedule) ==
                           planning::placeLooped(shape.stages, shape.chunks);
      if (!isAllowed)
        continue;
      FailureOr<Outcome> outcome = consider({*placement, *schedule});
      if (failed(outcome) ||
          failed(fitByRecompute({*placement, *schedule}, outcome->seconds)))
        return failure();
    }
    return success();
  }

  /// No plan beats that of one chunk with its work shared out evenly.
  FailureOr<double> boundAnyCuts() {
    planning::Schedule schedule =
        planning::joinBackward(planning::orderOneAtATime({0}, 1), {true});
    FailureOr<Trial> trial =
        Trial::run(program, {placeBetween(chain, {0}), schedule});
    if (failed(trial))
      return failure();
    planning::LinkCost uncut = measureChunks(trial->prediction).front();
    auto passes =
        static_cast<double>(options.shape.microBatches * countRounds(program));
    return kSecondsPerTick *
           ((passes *
             static_cast<double>(uncut.forward + uncut.backwardInput)) +
            static_cast<double>(uncut.once)) /
           options.shape.stages;
  }

  LogicalResult report() {
    FailureOr<double> bound = boundAnyCuts();
    if (failed(bound))
      return failure();
    auto describe = [&](double least) {
      return llvm::formatv("{0} (gap {1:P1})", formatSeconds(least),
                           least > 0 ? (best->seconds / least) - 1 : 0)
          .str();
    };
    int64_t chunks = best->layout.placement.chunks / options.shape.stages;
    emitRemark(UnknownLoc::get(program.getContext()))
        << "auto predicts " << formatSeconds(best->seconds) << " a step in "
        << formatBytes(static_cast<double>(best->bytes)) << ", with " << chunks
        << (chunks == 1 ? " chunk" : " chunks") << " a stage and "
        << (best->layout.recomputed.empty() ? "no added" : "some")
        << " recompute; the lower bound is " << describe(best->orderBound)
        << " for these cuts, and "
        << describe(std::min(*bound, best->orderBound)) << " for any";
    return success();
  }

  const ForwardChain &chain;
  ProgramOp program;
  const std::optional<Placement> &annotated;
  const AutoOptions &options;
  int64_t limit;
  std::optional<ChainCosts> costs;
  bool mayRecompute = false;
  /// The fastest that fits, and of those that do not the smallest.
  std::optional<Candidate> best;
  std::optional<Trial> leanest;
};

} // namespace

FailureOr<Layout> tuner::chooseLayout(const ForwardChain &chain,
                                      const std::optional<Placement> &annotated,
                                      const AutoOptions &options) {
  return Planner(chain, annotated, options).run();
}
