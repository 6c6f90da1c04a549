// The stages take turns, as they do in one process, and each has its own clock.
// Collectives along one set of axes queue, and so do messages to one stage.

#include "Analysis/Prediction.h"

#include "Analysis/CostModel.h"

#include <deque>
#include <map>

using namespace tuner;

namespace {

class StageRunner;

struct Message {
  double arrival = 0;
  int64_t bytes = 0;
  StageRunner *sender = nullptr;
};

/// What the stages share.
struct Network {
  CostModel model;
  MeshAttr mesh;
  /// Those on their way, by sender, receiver, channel and micro-batch.
  std::map<std::array<int64_t, 4>, Message> messages;
  /// Of the distinct launches, and of those that a profile has.
  double seconds = 0, profiledSeconds = 0;
};

class StageRunner {
public:
  StageRunner(Network &network, int64_t index, StagePrediction &result)
      : network(network), index(index), result(result),
        timeline(result.timeline) {
    for (const Timeline::Job &job : timeline.jobs)
      result.jobs.push_back({job.op, kUnset, kUnset});
    for (const std::unique_ptr<Routine> &routine : timeline.routines)
      for (size_t launch : llvm::seq<size_t>(routine->countLaunches())) {
        ExchangeOp exchange = routine->getExchange(launch);
        LaunchWork work(*routine, launch);
        times[routine.get()].push_back(
            exchange ? network.model.timeCollective(
                           Collective::get(exchange),
                           RankGroup::get(network.mesh, exchange.getAxes()))
                     : network.model.timeLaunch(work));
        double seconds = exchange ? 0 : times[routine.get()].back();
        network.seconds += seconds;
        network.profiledSeconds += network.model.isProfiled(work) ? seconds : 0;
        result.scratchBytes = std::max(result.scratchBytes, work.scratchBytes);
      }
  }

  /// Runs until a message is missing. Returns whether it got any further.
  bool advance() {
    size_t first = next;
    while (next < timeline.events.size() &&
           std::visit([&](const auto &event) { return run(event); },
                      timeline.events[next]))
      ++next;
    return next != first;
  }

  /// Gives each job a span of its own, and returns when the stage is done.
  double finish() {
    double end = 0;
    for (StagePrediction::Span &job : result.jobs) {
      job.start = std::max(job.start, end);
      end = job.end = std::max(job.end, job.start);
      result.busySeconds += job.end - job.start;
    }
    return now;
  }

private:
  static constexpr double kUnset = -1;

  void tick() { result.clock.push_back(now); }

  void spend(size_t job, double until) {
    StagePrediction::Span &span = result.jobs[job];
    if (span.start == kUnset)
      span.start = now;
    span.end = now = until;
    tick();
  }

  bool run(const Timeline::Launches &launches) {
    ArrayRef<double> own = times[timeline.jobs[launches.job].routine];
    for (size_t launch : llvm::seq(launches.begin, launches.end))
      spend(launches.job, now + own[launch]);
    return true;
  }

  /// Returns when a link that takes this long will be done.
  double occupy(double &linkIsFree, Operation *op, double seconds) {
    double start = std::max(now, linkIsFree);
    result.communication.push_back({op, start, linkIsFree = start + seconds});
    now += (1 - network.model.getLinkOverlap()) * seconds;
    return linkIsFree;
  }

  bool run(const Timeline::Start &start) {
    const Routine *routine = timeline.jobs[start.job].routine;
    ExchangeOp exchange = routine->getExchange(start.launch);
    finishes[{start.job, start.launch}] =
        occupy(groupIsFree[exchange.getAxes()], exchange,
               times[routine][start.launch]);
    return true;
  }

  bool run(const Timeline::Finish &finish) {
    double end = std::max(now, finishes.at({finish.job, finish.launch}));
    // One that an earlier job started is waited for by the job at hand.
    const auto *following =
        next + 1 < timeline.events.size()
            ? std::get_if<Timeline::Launches>(&timeline.events[next + 1])
            : nullptr;
    bool isOwn =
        JobOp(timeline.jobs[finish.job].op).getMicroBatch().has_value();
    spend(following && !isOwn ? following->job : finish.job, end);
    return true;
  }

  bool run(const Timeline::Transfer &transfer) {
    if (auto send = dyn_cast<SendOp>(transfer.op))
      post(send, transfer.ids);
    else if (!take(cast<ReceiveOp>(transfer.op)))
      return false;
    tick();
    return true;
  }

  template <typename Instant>
  bool run(const Instant &) {
    tick();
    return true;
  }

  void post(SendOp send, ArrayRef<Timeline::Id> ids) {
    int64_t bytes = 0;
    for (Timeline::Id id : ids)
      bytes += timeline.pieces[id].use.bytes;
    // The runtime keeps the buffers of each size for later messages.
    if (int64_t &spare = spares[bytes]; spare > 0)
      --spare;
    else
      result.messageBytes += bytes;
    int64_t ranks = network.mesh.countRanks();
    double arrival = occupy(
        peerIsFree[send.getPeer()], send,
        network.model.timeMessage(static_cast<double>(bytes), index * ranks,
                                  send.getPeer() * ranks));
    network.messages[{index, send.getPeer(), send.getChannel(),
                      send.getMicroBatch().value_or(-1)}] = {arrival, bytes,
                                                             this};
  }

  bool take(ReceiveOp receive) {
    auto message = network.messages.extract(
        {receive.getPeer(), index, receive.getChannel(),
         receive.getMicroBatch().value_or(-1)});
    if (!message)
      return false;
    now = std::max(now, message.mapped().arrival);
    ++message.mapped().sender->spares[message.mapped().bytes];
    return true;
  }

  Network &network;
  int64_t index;
  StagePrediction &result;
  const Timeline &timeline;
  DenseMap<const Routine *, std::vector<double>> times;
  size_t next = 0;
  double now = 0;
  std::map<MeshAxes, double> groupIsFree;
  DenseMap<int64_t, double> peerIsFree;
  DenseMap<std::pair<size_t, size_t>, double> finishes;
  std::map<int64_t, int64_t> spares;
};

} // namespace

size_t Prediction::findFullestStage() const {
  return std::ranges::max_element(stages, {}, &StagePrediction::getPeakBytes) -
         stages.begin();
}

FailureOr<Prediction> tuner::predict(PlanOp plan) {
  FailureOr<CostModel> model = CostModel::get(plan.getParentOp());
  if (failed(model))
    return failure();
  SymbolTable symbols(plan.getParentOp());
  Prediction prediction;
  for (StageOp stage : plan.getOps<StageOp>()) {
    FailureOr<Timeline> timeline =
        Timeline::build(stage, symbols, model->getLibraries());
    if (failed(timeline))
      return failure();
    prediction.stages.push_back({std::move(*timeline)});
  }

  Network network{*model, plan.getRanks()};
  std::deque<StageRunner> runners;
  for (auto [index, stage] : llvm::enumerate(prediction.stages))
    runners.emplace_back(network, index, stage);
  // The verifier has shown that all stages get to their end.
  for (bool hasAdvanced = true; hasAdvanced;) {
    hasAdvanced = false;
    for (StageRunner &runner : runners)
      hasAdvanced |= runner.advance();
  }
  for (StageRunner &runner : runners)
    prediction.stepSeconds = std::max(prediction.stepSeconds, runner.finish());
  if (model->hasProfile() && network.seconds > 0)
    prediction.profiledShare = network.profiledSeconds / network.seconds;
  return prediction;
}
