// The work that streams were given during a capture.

#ifndef TUNER_TEST_CUDA_EMULATOR_GRAPH_H
#define TUNER_TEST_CUDA_EMULATOR_GRAPH_H

#include "CUDA/Emulator/Queue.h"

#include <vector>

namespace tuner::emulator {

/// Has a lane for each stream. Lane 0 is for the one where the capture began.
class Graph {
public:
  /// How many nodes of each lane come before some point.
  using Frontier = std::vector<size_t>;

  size_t addLane();
  void addWork(size_t lane, Work work);
  void addWait(size_t lane, const Frontier &frontier);
  const Frontier &getFrontier(size_t lane) const { return lanes[lane].seen; }

  /// Whether the end of lane 0 comes after all other lanes.
  bool isJoined() const;

  /// Each lane runs in a queue of its own, and lane 0 in `origin`.
  void launch(Queue &origin) const;

private:
  struct Node {
    Work work;
    size_t afterLane = 0, afterCount = 0;
  };

  struct Lane {
    std::vector<Node> nodes;
    Frontier seen;
    /// Counts up to its last work, or else the fork.
    size_t toJoin = 0;
  };

  void addNode(size_t lane, Node node);

  std::vector<Lane> lanes;
  /// The lane and the number of each node, as they were added.
  std::vector<std::pair<size_t, size_t>> order;
};

} // namespace tuner::emulator

#endif // TUNER_TEST_CUDA_EMULATOR_GRAPH_H
