// How ranks are arranged, and which part of a tensor each of them holds.

#ifndef TUNER_RUNTIME_LAYOUT_H
#define TUNER_RUNTIME_LAYOUT_H

#include <cstdint>
#include <optional>
#include <vector>

namespace tuner::runtime {

/// A set of axes of the mesh.
struct MeshAxes {
  bool data = false, sharding = false, tensor = false;

  auto operator<=>(const MeshAxes &) const = default;
};

/// The ranks that run one stage. Ranks are numbered in row-major order of
/// stage, data, sharding and tensor, and so are the members of a group, which
/// are the ranks of a stage that differ only along some axes.
struct Mesh {
  int64_t data = 1, sharding = 1, tensor = 1;
};

/// Cuts one axis of a tensor among the ranks of the mesh's tensor axis. The
/// axis is a row of segments, of these sizes, and each segment is a row of
/// `units` equal units. From each segment a rank holds `ceil(units / ranks)`
/// units, in order of rank, with zeros in place of those past the end.
struct Split {
  int64_t axis = 0, units = 1;
  std::vector<int64_t> segments;
};

struct Layout {
  std::optional<Split> split;
  /// Whether what the split leaves is flattened and cut again, along the
  /// sharding axis, into parts of `ceil(elements / ranks)`, padded with zeros.
  bool isSharded = false;
  /// Whether the content differs along the data axis.
  bool isPerReplica = false;
};

} // namespace tuner::runtime

#endif // TUNER_RUNTIME_LAYOUT_H
