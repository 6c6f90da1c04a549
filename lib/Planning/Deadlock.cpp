#include "tuner/Planning/Deadlock.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace tuner::planning {

std::vector<TransferRef>
findWaitCycle(std::span<const std::vector<Transfer>> stages) {
  struct Message {
    size_t sender = 0, receiver = 0;
    bool sent = false;
  };
  std::unordered_map<size_t, Message> messages;
  for (size_t stage = 0; stage < stages.size(); ++stage)
    for (auto [isSend, number] : stages[stage])
      (isSend ? messages[number].sender : messages[number].receiver) = stage;

  std::vector<size_t> progress(stages.size());
  std::vector<size_t> runnable(stages.size());
  std::iota(runnable.begin(), runnable.end(), 0);
  while (!runnable.empty()) {
    size_t stage = runnable.back();
    runnable.pop_back();
    for (size_t &next = progress[stage]; next < stages[stage].size(); ++next) {
      Message &message = messages[stages[stage][next].message];
      if (stages[stage][next].isSend) {
        message.sent = true;
        runnable.push_back(message.receiver);
      } else if (!message.sent) {
        break;
      }
    }
  }

  size_t stage = 0;
  while (stage < stages.size() && progress[stage] == stages[stage].size())
    ++stage;
  if (stage == stages.size())
    return {};

  // A stuck stage waits for another stuck one, so following them ends in a
  // loop.
  std::vector<TransferRef> path;
  std::vector<bool> visited(stages.size());
  while (!visited[stage]) {
    visited[stage] = true;
    path.push_back({stage, progress[stage]});
    stage = messages[stages[stage][progress[stage]].message].sender;
  }
  return {std::ranges::find(path, stage, &TransferRef::stage), path.end()};
}

} // namespace tuner::planning
