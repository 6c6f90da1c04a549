// Minimum cuts, by Dinic's algorithm for the maximum flow.

#ifndef TUNER_LIB_SUPPORT_FLOWNETWORK_H
#define TUNER_LIB_SUPPORT_FLOWNETWORK_H

#include <cstddef>
#include <limits>
#include <vector>

namespace tuner {

class FlowNetwork {
public:
  static constexpr size_t kSink = 0, kSource = 1;
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();

  /// The nodes include the sink and the source.
  explicit FlowNetwork(size_t nodes = 2) : outgoing(nodes) {}

  size_t addNode();

  /// A cut pays `capacity` if `tail` is on the source's side and `head` is not.
  void addEdge(size_t tail, size_t head, double capacity);

  /// Sends the most flow, which must be finite.
  void saturate();

  /// Whether there is room for more flow from the source to each node or, for
  /// `kSink`, from each node to the sink. After `saturate`, those nodes are the
  /// smallest side that a minimum cut can have.
  std::vector<bool> findConnected(size_t terminal) const;

private:
  struct Edge {
    size_t head;
    double room;
  };

  std::vector<size_t> measure(size_t terminal) const;
  void sendAlongShortestPaths(const std::vector<size_t> &levels);
  void augment(std::vector<size_t> &path);

  /// Edge `e ^ 1` is the reverse of edge `e`.
  std::vector<Edge> edges;
  std::vector<std::vector<size_t>> outgoing;
};

} // namespace tuner

#endif // TUNER_LIB_SUPPORT_FLOWNETWORK_H
