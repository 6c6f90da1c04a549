// The narrow choices are the source's side of a cut, so an edge costs its
// capacity if its tail is narrow and its head is wide.

#include "Precision/Placement.h"

#include <algorithm>
#include <limits>

using namespace tuner;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

namespace {

/// Dinic's algorithm for the maximum flow from `kNarrow` to `kWide`.
class FlowNetwork {
public:
  explicit FlowNetwork(size_t nodes) : outgoing(nodes) {}

  size_t addNode() {
    outgoing.emplace_back();
    return outgoing.size() - 1;
  }

  /// Edge `e ^ 1` is the reverse of edge `e`.
  void addEdge(size_t tail, size_t head, double capacity) {
    if (tail == head || tail == kWide || head == kNarrow)
      return;
    outgoing[tail].push_back(edges.size());
    edges.push_back({head, capacity});
    outgoing[head].push_back(edges.size());
    edges.push_back({tail, 0});
  }

  void saturate() {
    for (auto levels = measure(kNarrow); levels[kWide] != kUnreached;
         levels = measure(kNarrow))
      sendAlongShortestPaths(levels);
  }

  /// Whether there is room for more flow from the source to each node or, for
  /// `kWide`, from each node to the sink.
  std::vector<bool> findConnected(size_t terminal) const {
    std::vector<bool> connected;
    for (size_t level : measure(terminal))
      connected.push_back(level != kUnreached);
    return connected;
  }

private:
  struct Edge {
    size_t head;
    double room;
  };
  static constexpr size_t kUnreached = std::numeric_limits<size_t>::max();

  std::vector<size_t> measure(size_t terminal) const {
    std::vector<size_t> levels(outgoing.size(), kUnreached);
    std::vector<size_t> queue = {terminal};
    levels[terminal] = 0;
    for (size_t done = 0; done < queue.size(); ++done) {
      for (size_t edge : outgoing[queue[done]]) {
        size_t next = edges[edge].head;
        if (edges[terminal == kNarrow ? edge : edge ^ 1].room == 0 ||
            levels[next] != kUnreached)
          continue;
        levels[next] = levels[queue[done]] + 1;
        queue.push_back(next);
      }
    }
    return levels;
  }

  void sendAlongShortestPaths(const std::vector<size_t> &levels) {
    std::vector<size_t> tried(outgoing.size());
    std::vector<size_t> path;
    while (tried[kNarrow] < outgoing[kNarrow].size()) {
      size_t node = path.empty() ? kNarrow : edges[path.back()].head;
      if (node == kWide) {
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
  void augment(std::vector<size_t> &path) {
    auto narrowest = std::ranges::min_element(
        path, {}, [&](size_t edge) { return edges[edge].room; });
    double flow = edges[*narrowest].room;
    for (size_t edge : path) {
      edges[edge].room -= flow;
      edges[edge ^ 1].room += flow;
    }
    path.erase(narrowest, path.end());
  }

  std::vector<Edge> edges;
  std::vector<std::vector<size_t>> outgoing;
};

} // namespace

/// Charges `bytes` once if `narrow` is narrow and any of `others` is wide.
static void chargeAnyWide(FlowNetwork &network, Choice narrow,
                          const std::vector<Choice> &others, double bytes) {
  if (narrow == kWide || others.empty())
    return;
  size_t allNarrow = network.addNode();
  network.addEdge(narrow, allNarrow, bytes);
  for (Choice other : others)
    network.addEdge(allNarrow, other, kInfinity);
}

/// Charges `bytes` once if `wide` is wide and any of `others` is narrow.
static void chargeAnyNarrow(FlowNetwork &network, Choice wide,
                            const std::vector<Choice> &others, double bytes) {
  if (wide == kNarrow || others.empty())
    return;
  size_t anyNarrow = network.addNode();
  network.addEdge(anyNarrow, wide, bytes);
  for (Choice other : others)
    network.addEdge(other, anyNarrow, kInfinity);
}

std::vector<bool> PlacementProblem::solve(bool preferNarrow) const {
  FlowNetwork network(choices);
  for (const Tensor &tensor : tensors) {
    chargeAnyWide(network, tensor.producer, tensor.users, tensor.castBytes);
    chargeAnyNarrow(network, tensor.producer, tensor.users, tensor.castBytes);
    chargeAnyWide(network, kNarrow, tensor.keepers, tensor.wideBytes);
    chargeAnyNarrow(network, kWide, tensor.keepers, tensor.narrowBytes);
  }
  for (auto [first, second] : implications)
    network.addEdge(first, second, kInfinity);
  network.saturate();

  std::vector<bool> isNarrow =
      network.findConnected(preferNarrow ? kWide : kNarrow);
  if (preferNarrow)
    isNarrow.flip();
  isNarrow.resize(choices);
  return isNarrow;
}

PlacementProblem::Cost
PlacementProblem::evaluate(const std::vector<bool> &isNarrow) const {
  auto hasAny = [&](const std::vector<Choice> &among, bool narrow) {
    return std::ranges::any_of(
        among, [&](Choice each) { return isNarrow[each] == narrow; });
  };
  Cost cost;
  for (const Tensor &tensor : tensors) {
    if (tensor.castBytes > 0 &&
        hasAny(tensor.users, !isNarrow[tensor.producer])) {
      ++cost.casts;
      cost.castBytes += tensor.castBytes;
    }
    cost.savedBytes += (hasAny(tensor.keepers, false) ? tensor.wideBytes : 0) +
                       (hasAny(tensor.keepers, true) ? tensor.narrowBytes : 0);
  }
  return cost;
}
