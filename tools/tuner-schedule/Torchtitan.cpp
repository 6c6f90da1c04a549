#include "Torchtitan.h"

#include "tuner/Planning/Solver.h"

using namespace tuner;
using namespace tuner::planning;

std::vector<TorchtitanPlacement>
tuner::listTorchtitanPlacements(int32_t ranks, int32_t chunksPerRank) {
  std::vector<TorchtitanPlacement> placements = {
      {"looped", chunksPerRank == 1 ? "1F1B" : "Interleaved1F1B",
       placeLooped(ranks, chunksPerRank)}};
  // It builds a V with no other number of chunks.
  if (chunksPerRank == 2)
    placements.push_back({"V", "ZBVZeroBubble", placeInV(ranks, 2)});
  return placements;
}

std::optional<TorchtitanPlacement>
tuner::findTorchtitanPlacement(const Schedule &schedule) {
  std::vector<int32_t> placement = getPlacement(schedule);
  auto ranks = static_cast<int32_t>(schedule.size());
  auto chunks = static_cast<int32_t>(placement.size());
  for (const TorchtitanPlacement &candidate :
       listTorchtitanPlacements(ranks, chunks / ranks))
    if (candidate.ranks == placement)
      return candidate;
  return std::nullopt;
}
