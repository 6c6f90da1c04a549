#include "Driver/Timing.h"

#include "Driver/Text.h"
#include "tuner/Charts/Chart.h"

#include <algorithm>
#include <iomanip>
#include <utility>

using namespace tuner;
using namespace tuner::runtime;

Timing::Timing(Trainer &trainer, const Executable &executable) {
  const auto times = trainer.collectLaunchTimes();
  const size_t ranksOfStage = times.size() / executable.stages.size();
  for (const auto &own : times) {
    const Stage &stage = executable.stages[events.size() / ranksOfStage];
    std::vector<Event> &list = events.emplace_back();
    for (const Instruction &instruction : stage.instructions) {
      const auto *run = std::get_if<RunLaunches>(&instruction);
      if (!run)
        continue;
      const Job &job = stage.jobs[run->job];
      for (size_t launch = run->begin; launch < run->end; ++launch) {
        const auto [start, end] = own[list.size()];
        list.push_back({&job,
                        &executable.routines[job.routine].launches[launch],
                        start, end});
      }
    }
  }
}

namespace {

struct Total {
  /// One line of the table.
  std::string describe(const std::string &name, double stepSeconds,
                       double processes) const {
    std::string rate;
    if (flops > 0)
      rate = formatNumber("%.1f GFLOP/s", flops / seconds / 1e9);
    else if (bytes > 0)
      rate = formatNumber("%.1f GB/s   ", bytes / seconds / 1e9);
    return concat(
        formatNumber("%9.2f ms", 1e3 * seconds / processes),
        formatNumber("%6.1f%%", 100 * seconds / processes / stepSeconds),
        std::setw(7), count ? concat(count, " x") : "", std::setw(16), rate,
        "  ", name, '\n');
  }

  void add(const Launch &launch, double time) {
    first = first ? first : &launch;
    seconds += time;
    flops += launch.cost.flops;
    bytes += launch.cost.bytes;
    ++count;
  }

  const Launch *first = nullptr;
  double seconds = 0, flops = 0, bytes = 0;
  int64_t count = 0;
};

using Totals = std::map<std::string, Total>;

} // namespace

static std::vector<std::pair<std::string, Total>> rank(const Totals &totals) {
  std::vector<std::pair<std::string, Total>> sorted(totals.begin(),
                                                    totals.end());
  std::ranges::sort(sorted, std::greater(),
                    [](const auto &each) { return each.second.seconds; });
  return sorted;
}

static std::string classify(const Job &job, const Launch &launch) {
  const auto &work = launch.work;
  if (std::holds_alternative<Matmul>(work))
    return "matmuls";
  if (std::holds_alternative<Convolution>(work))
    return "convolutions";
  if (std::holds_alternative<Attention>(work) ||
      std::holds_alternative<AttentionGradient>(work))
    return "attention";
  if (!job.task)
    return job.name;
  return std::holds_alternative<KernelCall>(work) ? "fused kernels"
                                                  : "lookups, pools and copies";
}

static std::string describeLaunch(const Launch &launch) {
  std::string text = launch.cost.key.substr(0, launch.cost.key.find(' '));
  if (const auto *matmul = std::get_if<Matmul>(&launch.work))
    text += concat(" ", matmul->m, " x ", matmul->k, " x ", matmul->n);
  if (const auto *convolution = std::get_if<Convolution>(&launch.work))
    text += " " + convolution->input.str() + " by " + convolution->filter.str();
  if (const auto *kernel = std::get_if<KernelCall>(&launch.work))
    text += concat(" on ", kernel->elements, " points");
  return launch.origin.empty() ? text
                               : text + ", first at " + escape(launch.origin);
}

std::string Timing::describe(double stepSeconds, int64_t processes,
                             int64_t costliest) const {
  const auto divisor = static_cast<double>(processes);
  Totals kinds;
  Totals launches;
  Total rest{.seconds = stepSeconds * divisor};
  for (const std::vector<Event> &own : events) {
    for (const auto &[job, launch, start, end] : own) {
      kinds[classify(*job, *launch)].add(*launch, end - start);
      launches[launch->cost.key].add(*launch, end - start);
      rest.seconds -= end - start;
    }
  }
  rest.seconds = std::max(rest.seconds, 0.0);
  kinds["data, messages and waiting"] = rest;

  std::string text = processes > 1
                         ? "the last step, in the mean of the ranks:\n"
                         : "the last step:\n";
  for (const auto &[name, total] : rank(kinds))
    text += total.describe(name, stepSeconds, divisor);
  if (costliest > 0)
    text += "its costliest launches:\n";
  for (const auto &[key, total] : rank(launches))
    if (costliest-- > 0)
      text +=
          total.describe(describeLaunch(*total.first), stepSeconds, divisor);
  text.pop_back();
  return text;
}

std::string Timing::encodeProfile() const {
  std::map<std::string_view, std::pair<const Cost *, std::vector<double>>>
      samples;
  for (const std::vector<Event> &own : events) {
    for (const Event &event : own) {
      auto &[cost, seconds] = samples[event.launch->cost.key];
      cost = &event.launch->cost;
      seconds.push_back(event.end - event.start);
    }
  }
  std::string text = "{\n  \"version\": 1";
  for (auto &[key, sample] : samples) {
    auto &[cost, seconds] = sample;
    std::ranges::sort(seconds);
    text += concat(",\n  \"", key, "\": [",
                   formatNumber("%.4e", seconds[seconds.size() / 2]),
                   formatNumber(", %.0f", cost->flops),
                   formatNumber(", %.0f]", cost->bytes));
  }
  return text + "\n}\n";
}

std::string Timing::encodeTrace() const {
  charts::Chart chart{.title = "The last step", .isMeasured = true};
  for (const std::vector<Event> &own : events) {
    const std::string name = concat("rank ", chart.ranks.size());
    std::vector<charts::Span> &work = chart.ranks.emplace_back(name).work;
    const Job *current = nullptr;
    for (const Event &event : own) {
      if (std::exchange(current, event.job) != event.job)
        work.push_back({event.job->task, event.job->name, event.start});
      work.back().end = event.end;
      chart.stepTime = std::max(chart.stepTime, event.end);
    }
  }
  std::ostringstream text;
  charts::writeTrace(chart, text);
  return std::move(text).str();
}
