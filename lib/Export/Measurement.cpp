#include "tuner/Export/Measurement.h"

#include "Analysis/CostModel.h"
#include "Export/PlanChart.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>
#include <sstream>

using namespace tuner;

FailureOr<LaunchIndex> LaunchIndex::build(PlanOp plan) {
  SymbolTable symbols(plan.getParentOp());
  LaunchIndex index;
  for (StageOp op : plan.getOps<StageOp>()) {
    FailureOr<Timeline> timeline = Timeline::build(op, symbols);
    if (failed(timeline))
      return failure();
    DenseMap<const Routine *, size_t> firstWorks;
    for (const std::unique_ptr<Routine> &routine : timeline->routines) {
      firstWorks[routine.get()] = index.works.size();
      for (size_t launch : llvm::seq<size_t>(routine->countLaunches())) {
        LaunchWork work(*routine, launch);
        index.works.push_back({work.getKey(), work.flops, work.bytes});
      }
    }
    Stage &stage = index.stages.emplace_back();
    for (const Timeline::Job &job : timeline->jobs)
      stage.jobs.push_back(describeJob(job.op));
    for (const Timeline::Event &event : timeline->events)
      if (const auto *run = std::get_if<Timeline::Launches>(&event))
        for (size_t launch : llvm::seq(run->begin, run->end))
          stage.launches.push_back(
              {run->job,
               firstWorks.at(timeline->jobs[run->job].routine) + launch});
  }
  return index;
}

std::string LaunchIndex::encodeProfile(LaunchTimes times) const {
  std::map<StringRef, std::pair<const Work *, std::vector<double>>> samples;
  for (auto [rank, own] : llvm::enumerate(times)) {
    for (auto [launch, time] :
         llvm::zip_equal(getStage(rank, times.size()).launches, own)) {
      auto &[work, seconds] = samples[works[launch.work].key];
      work = &works[launch.work];
      seconds.push_back(time[1] - time[0]);
    }
  }
  std::string text = "{\n  \"version\": 1";
  for (auto &[work, seconds] : llvm::make_second_range(samples)) {
    llvm::sort(seconds);
    text +=
        llvm::formatv(",\n  \"{0}\": [{1:e4}, {2:f0}, {3:f0}]", work->key,
                      seconds[seconds.size() / 2], work->flops, work->bytes);
  }
  return text + "\n}\n";
}

std::string LaunchIndex::encodeTrace(LaunchTimes times) const {
  charts::Chart chart{.title = "The last step", .isMeasured = true};
  for (auto [number, own] : llvm::enumerate(times)) {
    const Stage &stage = getStage(number, times.size());
    charts::Rank &rank =
        chart.ranks.emplace_back("rank " + std::to_string(number));
    std::optional<size_t> job;
    for (auto [launch, time] : llvm::zip_equal(stage.launches, own)) {
      if (std::exchange(job, launch.job) != launch.job)
        rank.work.emplace_back(stage.jobs[launch.job]).start = time[0];
      rank.work.back().end = time[1];
      chart.stepTime = std::max(chart.stepTime, time[1]);
    }
  }
  std::ostringstream text;
  charts::writeTrace(chart, text);
  return std::move(text).str();
}
