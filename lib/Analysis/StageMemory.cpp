#include "Analysis/StageMemory.h"

using namespace tuner;

constexpr int64_t kNever = std::numeric_limits<int64_t>::max();

StageMemory::Instance
StageMemory::getInstance(SlotOp slot, std::optional<int64_t> microBatch) {
  return {slot, slot.getLifetime() == Lifetime::MicroBatch
                    ? microBatch.value_or(0)
                    : 0};
}

StageMemory::Id StageMemory::add(int64_t bytes, bool isPersistent,
                                 SlotOp slot) {
  pieces.push_back({{bytes, kNever, -1}, isPersistent, slot});
  return pieces.size() - 1;
}

StageMemory::Id StageMemory::getSlot(SlotOp slot,
                                     std::optional<int64_t> microBatch) {
  auto [entry, isNew] = instances.try_emplace(getInstance(slot, microBatch));
  if (isNew)
    entry->second = add(countBytes(slot.getTensorType()),
                        slot.getLifetime() == Lifetime::Persistent, slot);
  return entry->second;
}

StageMemory::Id StageMemory::getBuffer(const Buffer &buffer,
                                       std::optional<int64_t> microBatch) {
  if (buffer.slot)
    return getSlot(buffer.slot, microBatch);
  if (!buffer.content)
    return add(buffer.bytes, /*isPersistent=*/false);
  auto [entry, isNew] = preloaded.try_emplace(buffer.content);
  if (isNew)
    entry->second = add(buffer.bytes, /*isPersistent=*/true);
  return entry->second;
}

void StageMemory::use(Id id, int64_t time) {
  planning::Allocation &allocation = pieces[id].use;
  allocation.first = std::min(allocation.first, time);
  allocation.last = std::max(allocation.last, time);
}

std::optional<planning::ArenaLayout>
StageMemory::layOut(int64_t alignment) const {
  int64_t total = 0;
  std::vector<planning::Allocation> allocations;
  allocations.reserve(pieces.size());
  for (auto [use, isPersistent, slot] : pieces) {
    if (llvm::AddOverflow(total, use.bytes + alignment, total))
      return std::nullopt;
    if (isPersistent)
      allocations.push_back({use.bytes, -1, kNever});
    else
      allocations.push_back(use.last < 0 ? planning::Allocation() : use);
  }
  return planning::layOutArena(allocations, alignment);
}
