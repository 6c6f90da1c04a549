#include "Runtime/Assembly.h"

#include "Runtime/Parts.h"

#include <algorithm>
#include <cstring>

namespace tuner::runtime {

void Assembler::assembleReplica(size_t stage, int64_t replica,
                                const PlacedTensor &tensor,
                                const PartFinder &findPart,
                                std::byte *whole) const {
  const int64_t size = sizeOf(tensor.type.element);
  const int64_t partBytes = countPartBytes(tensor, mesh);
  const Group group(mesh, {.sharding = true, .tensor = true},
                    findRank(mesh, {.stage = stage, .data = replica}));
  for (int64_t member = 0; member < group.getSize(); ++member) {
    const size_t rank = group.getRank(member);
    const Place place = locate(mesh, rank);
    if (!isFirstHolder(tensor.layout, place))
      continue;
    const std::byte *part = transport.fetch(rank, findPart(rank), partBytes);
    if (hasFirstRank)
      forEachRun(tensor, mesh, place, [&](const Run &run) {
        std::memcpy(whole + (run.inWhole * size), part + (run.inPart * size),
                    run.elements * size);
      });
  }
}

std::vector<std::byte> Assembler::stack(size_t stage,
                                        const PlacedTensor &tensor,
                                        const PartFinder &findPart) const {
  const int64_t replicas = tensor.layout.isPerReplica ? mesh.data : 1;
  const int64_t bytes = hasFirstRank ? tensor.type.countBytes() : 0;
  std::vector<std::byte> stacked(replicas * bytes);
  for (int64_t replica = 0; replica < replicas; ++replica)
    assembleReplica(stage, replica, tensor, findPart,
                    stacked.data() + (replica * bytes));
  return stacked;
}

std::vector<std::byte> Assembler::add(size_t stage, const PlacedTensor &tensor,
                                      const PartFinder &findPart,
                                      double divisor) const {
  if (!tensor.layout.isPerReplica)
    return stack(stage, tensor, findPart);
  if (tensor.type.element != ElementType::F32)
    throw storage::Error("'" + tensor.name + "' differs between replicas, so " +
                         "it must be f32, not " + tensor.type.str());

  const int64_t count = hasFirstRank ? tensor.type.countElements() : 0;
  std::vector<std::byte> whole(count * sizeof(float));
  const std::span values(reinterpret_cast<float *>(whole.data()), count);
  std::vector<double> sums(count);
  for (int64_t replica = 0; replica < mesh.data; ++replica) {
    assembleReplica(stage, replica, tensor, findPart, whole.data());
    std::ranges::transform(sums, values, sums.begin(), std::plus<>());
  }
  std::ranges::transform(sums, values.begin(), [&](double sum) {
    return static_cast<float>(sum / divisor);
  });
  return whole;
}

} // namespace tuner::runtime
