#include "Support/FlowNetwork.h"

#include <algorithm>

using namespace tuner;

constexpr size_t kUnreached = std::numeric_limits<size_t>::max();

size_t FlowNetwork::addNode() {
  outgoing.emplace_back();
  return outgoing.size() - 1;
}

void FlowNetwork::addEdge(size_t tail, size_t head, double capacity) {
  if (tail == head || tail == kSink || head == kSource)
    return;
  outgoing[tail].push_back(edges.size());
  edges.push_back({head, capacity});
  outgoing[head].push_back(edges.size());
  edges.push_back({tail, 0});
}

void FlowNetwork::saturate() {
  for (auto levels = measure(kSource); levels[kSink] != kUnreached;
       levels = measure(kSource))
    sendAlongShortestPaths(levels);
}

std::vector<bool> FlowNetwork::findConnected(size_t terminal) const {
  std::vector<bool> connected;
  for (size_t level : measure(terminal))
    connected.push_back(level != kUnreached);
  return connected;
}

std::vector<size_t> FlowNetwork::measure(size_t terminal) const {
  std::vector<size_t> levels(outgoing.size(), kUnreached);
  std::vector<size_t> queue = {terminal};
  levels[terminal] = 0;
  for (size_t done = 0; done < queue.size(); ++done) {
    for (size_t edge : outgoing[queue[done]]) {
      size_t next = edges[edge].head;
      if (edges[terminal == kSource ? edge : edge ^ 1].room == 0 ||
          levels[next] != kUnreached)
        continue;
      levels[next] = levels[queue[done]] + 1;
      queue.push_back(next);
    }
  }
  return levels;
}

void FlowNetwork::sendAlongShortestPaths(const std::vector<size_t> &levels) {
  std::vector<size_t> tried(outgoing.size());
  std::vector<size_t> path;
  while (tried[kSource] < outgoing[kSource].size()) {
    size_t node = path.empty() ? kSource : edges[path.back()].head;
    if (node == kSink) {
      augment(path);
    } else if (tried[node] == outgoing[node].size()) {
      ++tried[edges[path.back() ^ 1].head];
      path.pop_back();
    } else if (size_t edge = outgoing[node][tried[node]];
               edges[edge].room > 0 &&
               levels[edges[edge].head] == levels[node] + 1) {
      path.push_back(edge);
    } else {
      ++tried[node];
    }
  }
}

/// Fills a path, and shortens it to before its first full edge.
void FlowNetwork::augment(std::vector<size_t> &path) {
  auto narrowest = std::ranges::min_element(
      path, {}, [&](size_t edge) { return edges[edge].room; });
  double flow = edges[*narrowest].room;
  for (size_t edge : path) {
    edges[edge].room -= flow;
    edges[edge ^ 1].room += flow;
  }
  path.erase(narrowest, path.end());
}
