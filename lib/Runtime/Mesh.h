// Where a rank is in the mesh, and which ranks are in a group with it.

#ifndef TUNER_LIB_RUNTIME_MESH_H
#define TUNER_LIB_RUNTIME_MESH_H

#include "tuner/Runtime/Executable.h"

namespace tuner::runtime {

struct Place {
  size_t stage = 0;
  int64_t data = 0, sharding = 0, tensor = 0;
};

inline size_t countRanks(const Mesh &mesh) {
  return mesh.data * mesh.sharding * mesh.tensor;
}

inline size_t countRanks(const Executable &executable) {
  return executable.stages.size() * countRanks(executable.mesh);
}

Place locate(const Mesh &mesh, size_t rank);
size_t findRank(const Mesh &mesh, const Place &place);

/// Returns the rank of another stage that has the same place in the mesh.
inline size_t findPeer(const Mesh &mesh, size_t rank, size_t stage) {
  return (stage * countRanks(mesh)) + (rank % countRanks(mesh));
}

/// A rank, and those that differ from it only along some axes.
class Group {
public:
  Group(const Mesh &mesh, MeshAxes axes, size_t rank);

  int64_t getSize() const { return size.data * size.sharding * size.tensor; }
  /// The number of the rank itself among the members.
  int64_t getIndex() const;
  size_t getRank(int64_t member) const;

private:
  Mesh mesh;
  /// That of the mesh along the group's axes, and 1 along the others.
  Mesh size;
  Place place;
};

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_MESH_H
