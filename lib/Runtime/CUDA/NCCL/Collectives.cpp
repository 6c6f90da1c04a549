#include "Runtime/CUDA/NCCL/Collectives.h"

#include "Runtime/CUDA/Builtins/Builtins.h"

namespace tuner::runtime::cuda {

using Kind = StartCollective::Kind;

static ncclDataType_t toNccl(ElementType element) {
  if (element == ElementType::F16)
    return ncclFloat16;
  if (element == ElementType::BF16)
    return ncclBfloat16;
  return element == ElementType::F64 ? ncclFloat64 : ncclFloat32;
}

Collectives::Collectives(const Stage &stage,
                         const std::function<Members(MeshAxes)> &findMembers,
                         Gpu &gpu, Memory &memory)
    : gpu(gpu), pool(memory) {
  for (const Instruction &instruction : stage.instructions) {
    if (const auto *start = std::get_if<StartCollective>(&instruction)) {
      const Members members = findMembers(start->axes);
      collectives.push_back({.kind = start->kind, .channel = members.channel});
      for (const StartCollective::Part &part : start->parts)
        if (part.elements > 0)
          collectives.back().parts.push_back(
              planPart(*start, part, members.count));
    }
    if (const auto *finish = std::get_if<FinishCollective>(&instruction))
      for (const Part &part : collectives.at(finish->number).parts)
        for (const Side *side : {&part.source, &part.destination})
          if (side->buffer.data())
            pool.giveBack(side->buffer);
  }
}

Collectives::Part Collectives::planPart(const StartCollective &collective,
                                        const StartCollective::Part &part,
                                        int64_t members) {
  const bool rounds = describeReduction(collective, part).roundsToF16;
  const bool isShared =
      collective.kind == Kind::Gather || collective.kind == Kind::ScatterSum;
  const int64_t share = divideUp(part.elements, members);
  const ElementType travelling = rounds ? ElementType::F16 : part.element;
  const auto planSide = [&](Offset offset, bool isShare) {
    Side side = isShare ? Side{offset, share, share}
                        : Side{offset, part.elements,
                               isShared ? share * members : part.elements};
    if (rounds || side.padded != side.elements)
      side.buffer = pool.take(side.padded * sizeOf(travelling));
    return side;
  };
  return {part.element, travelling,
          planSide(part.source, collective.kind == Kind::Gather),
          planSide(part.destination, collective.kind == Kind::ScatterSum)};
}

void Collectives::prepareSource(const Part &part, std::byte *arena) {
  const auto &[offset, elements, padded, buffer] = part.source;
  if (!buffer.data())
    return;
  if (part.travelling != part.element)
    return convert(gpu, {arena + offset, part.element, elements},
                   {buffer.data(), part.travelling, padded}, 1, elements);
  const int64_t size = sizeOf(part.element);
  gpu.copy(arena + offset, buffer.data(), elements * size);
  gpu.zero(buffer.data() + (elements * size), (padded - elements) * size);
}

void Collectives::start(size_t number, std::byte *arena) {
  const auto &[kind, channel, parts, isDone] = collectives[number];
  for (const Part &part : parts)
    prepareSource(part, arena);
  channel->follow(gpu.getStream());
  ncclComm_t communicator = channel->getCommunicator();
  CUstream stream = channel->getStream();

  TUNER_NCCL(ncclGroupStart);
  for (const Part &part : parts) {
    const std::byte *source = part.source.locate(arena);
    std::byte *destination = part.destination.locate(arena);
    if (kind == Kind::Gather)
      TUNER_NCCL(ncclAllGather, source, destination,
                 part.source.padded * sizeOf(part.element), ncclUint8,
                 communicator, stream);
    else if (kind == Kind::ScatterSum)
      TUNER_NCCL(ncclReduceScatter, source, destination,
                 part.destination.padded, toNccl(part.travelling), ncclSum,
                 communicator, stream);
    else
      TUNER_NCCL(ncclAllReduce, source, destination, part.source.padded,
                 toNccl(part.travelling), kind == Kind::Max ? ncclMax : ncclSum,
                 communicator, stream);
  }
  TUNER_NCCL(ncclGroupEnd);
  isDone.raise(stream);
}

void Collectives::finish(size_t number, std::byte *arena) {
  collectives[number].isDone.await(gpu.getStream());
  for (const Part &part : collectives[number].parts) {
    const auto &[offset, elements, padded, buffer] = part.destination;
    if (part.travelling != part.element)
      convert(gpu, {buffer.data(), part.travelling, padded},
              {arena + offset, part.element, elements}, 1, elements);
    else if (buffer.data())
      gpu.copy(buffer.data(), arena + offset, elements * sizeOf(part.element));
  }
}

} // namespace tuner::runtime::cuda
