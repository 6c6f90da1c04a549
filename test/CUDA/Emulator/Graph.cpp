#include "CUDA/Emulator/Graph.h"

namespace tuner::emulator {

size_t Graph::addLane() {
  const size_t lane = lanes.size();
  lanes.emplace_back();
  for (Lane &other : lanes)
    other.seen.resize(lanes.size());
  addWork(lane, {});
  return lane;
}

void Graph::addNode(size_t lane, Node node) {
  order.emplace_back(lane, lanes[lane].nodes.size());
  lanes[lane].nodes.push_back(std::move(node));
  ++lanes[lane].seen[lane];
}

void Graph::addWork(size_t lane, Work work) {
  addNode(lane, {std::move(work)});
  lanes[lane].toJoin = lanes[lane].nodes.size();
}

void Graph::addWait(size_t lane, const Frontier &frontier) {
  for (size_t other = 0; other < frontier.size(); ++other)
    if (frontier[other] > lanes[lane].seen[other]) {
      addNode(lane, {{}, other, frontier[other]});
      lanes[lane].seen[other] = frontier[other];
    }
}

bool Graph::isJoined() const {
  for (size_t lane = 1; lane < lanes.size(); ++lane)
    if (lanes[0].seen[lane] < lanes[lane].toJoin)
      return false;
  return true;
}

void Graph::launch(Queue &origin) const {
  if (isSerial()) {
    for (const auto &[lane, node] : order)
      origin.push(lanes[lane].nodes[node].work);
    return;
  }
  std::vector<Marker> starts = {origin.getEnd()};
  while (starts.size() < lanes.size())
    starts.push_back({std::make_shared<Queue>()});
  for (size_t lane = 0; lane < lanes.size(); ++lane)
    for (const Node &node : lanes[lane].nodes) {
      Marker after;
      if (node.afterCount > 0) {
        after = starts[node.afterLane];
        after.position += node.afterCount;
      }
      starts[lane].queue->push(node.work, std::move(after));
    }
}

} // namespace tuner::emulator
