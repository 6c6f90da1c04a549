#include "Runtime/Mesh.h"

namespace tuner::runtime {

Place locate(const Mesh &mesh, size_t rank) {
  const auto index = static_cast<int64_t>(rank % countRanks(mesh));
  return {.stage = rank / countRanks(mesh),
          .data = index / mesh.tensor / mesh.sharding,
          .sharding = index / mesh.tensor % mesh.sharding,
          .tensor = index % mesh.tensor};
}

size_t findRank(const Mesh &mesh, const Place &place) {
  const int64_t replica = (place.data * mesh.sharding) + place.sharding;
  return (place.stage * countRanks(mesh)) + (replica * mesh.tensor) +
         place.tensor;
}

Group::Group(const Mesh &mesh, MeshAxes axes, size_t rank)
    : mesh(mesh), size{.data = axes.data ? mesh.data : 1,
                       .sharding = axes.sharding ? mesh.sharding : 1,
                       .tensor = axes.tensor ? mesh.tensor : 1},
      place(locate(mesh, rank)) {}

int64_t Group::getIndex() const {
  return static_cast<int64_t>(
      findRank(size, {.data = place.data % size.data,
                      .sharding = place.sharding % size.sharding,
                      .tensor = place.tensor % size.tensor}));
}

size_t Group::getRank(int64_t member) const {
  const Place inGroup = locate(size, member);
  return findRank(
      mesh, {.stage = place.stage,
             .data = size.data > 1 ? inGroup.data : place.data,
             .sharding = size.sharding > 1 ? inGroup.sharding : place.sharding,
             .tensor = size.tensor > 1 ? inGroup.tensor : place.tensor});
}

} // namespace tuner::runtime
