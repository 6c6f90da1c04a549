#include "Runtime/CUDA/NCCL/MessageOrder.h"

#include <algorithm>
#include <map>

namespace tuner::runtime::cuda {
namespace {

/// Runs the stages on clocks that count kilobytes of traffic. They are whole
/// numbers, so that all processes come to the same order.
class Simulation {
public:
  explicit Simulation(const Executable &executable)
      : executable(executable), stages(executable.stages.size()) {}

  std::vector<OrderedMessage> run() {
    for (bool hasAdvanced = true; hasAdvanced;) {
      hasAdvanced = false;
      for (size_t stage = 0; stage < stages.size(); ++stage)
        while (advance(stage))
          hasAdvanced = true;
    }
    for (size_t stage = 0; stage < stages.size(); ++stage)
      if (stages[stage].next < executable.stages[stage].instructions.size())
        throw storage::Error("stage " + std::to_string(stage) +
                             " waits for a message that is never sent");
    std::vector<OrderedMessage> order;
    order.reserve(sent.size());
    for (const auto &[time, message] : sent)
      order.push_back(message);
    return order;
  }

private:
  struct Progress {
    size_t next = 0;
    int64_t clock = 0;
  };

  int64_t estimate(const Job &job, const RunLaunches &run) const {
    // About what a GPU computes while it moves a byte.
    constexpr int64_t kFlopsPerByte = 200;
    int64_t bytes = 0;
    for (size_t launch = run.begin; launch < run.end; ++launch) {
      const Cost &cost = executable.routines[job.routine].launches[launch].cost;
      bytes += std::max(static_cast<int64_t>(cost.bytes),
                        static_cast<int64_t>(cost.flops) / kFlopsPerByte);
    }
    return bytes / 1024;
  }

  /// Returns false if the stage is done, or must wait.
  bool advance(size_t index) {
    const Stage &stage = executable.stages[index];
    auto &[next, clock] = stages[index];
    if (next == stage.instructions.size())
      return false;
    const Instruction &instruction = stage.instructions[next];
    if (const auto *run = std::get_if<RunLaunches>(&instruction))
      clock += estimate(stage.jobs[run->job], *run);
    if (const auto *send = std::get_if<Send>(&instruction)) {
      times[{index, send->peer, send->tag}] = ++clock;
      sent.emplace(clock, OrderedMessage{index, send});
    }
    if (const auto *receive = std::get_if<Receive>(&instruction)) {
      const auto time = times.find({receive->peer, index, receive->tag});
      if (time == times.end())
        return false;
      clock = std::max(clock, time->second);
    }
    ++next;
    return true;
  }

  const Executable &executable;
  std::vector<Progress> stages;
  /// By sender, receiver and tag.
  std::map<std::tuple<size_t, size_t, int64_t>, int64_t> times;
  std::multimap<int64_t, OrderedMessage> sent;
};

} // namespace

std::vector<OrderedMessage> orderMessages(const Executable &executable) {
  return Simulation(executable).run();
}

} // namespace tuner::runtime::cuda
