#include "Analysis/StageMemory.h"

using namespace tuner;

static planning::Allocation forever(int64_t bytes) {
  return {bytes, -1, std::numeric_limits<int64_t>::max()};
}

StageMemory::Instance
StageMemory::getInstance(SlotOp slot, std::optional<int64_t> microBatch) {
  return {slot, slot.getLifetime() == Lifetime::MicroBatch
                    ? microBatch.value_or(0)
                    : 0};
}

StageMemory::Id StageMemory::add(planning::Allocation allocation) {
  allocations.push_back(allocation);
  return allocations.size() - 1;
}

StageMemory::Id StageMemory::useSlot(SlotOp slot,
                                     std::optional<int64_t> microBatch) {
  return useSlot(slot, microBatch, now, now);
}

StageMemory::Id StageMemory::useSlot(SlotOp slot,
                                     std::optional<int64_t> microBatch,
                                     int64_t first, int64_t last) {
  auto [entry, isNew] = instances.try_emplace(getInstance(slot, microBatch));
  if (isNew) {
    int64_t bytes = countBytes(slot.getTensorType());
    entry->second = add(slot.getLifetime() == Lifetime::Persistent
                            ? forever(bytes)
                            : planning::Allocation{bytes, first, last});
  }
  planning::Allocation &allocation = allocations[entry->second];
  allocation.first = std::min(allocation.first, first);
  allocation.last = std::max(allocation.last, last);
  return entry->second;
}

SmallVector<StageMemory::Id>
StageMemory::run(const Routine &routine, std::optional<int64_t> microBatch) {
  SmallVector<Id> ids;
  for (const Buffer &buffer : routine.getBuffers()) {
    int64_t first = now + std::max<int64_t>(buffer.first, 0);
    int64_t last = now + std::max<int64_t>(buffer.last, 0);
    if (buffer.slot) {
      ids.push_back(useSlot(buffer.slot, microBatch, first, last));
    } else if (buffer.constant) {
      auto [entry, isNew] = constants.try_emplace(buffer.constant);
      if (isNew)
        entry->second = add(forever(buffer.bytes));
      ids.push_back(entry->second);
    } else {
      ids.push_back(add({buffer.bytes, first, last}));
    }
  }
  now += routine.countLaunches();
  return ids;
}

std::optional<planning::ArenaLayout>
StageMemory::layOut(int64_t alignment) const {
  int64_t total = 0;
  for (const planning::Allocation &allocation : allocations)
    if (llvm::AddOverflow(total, allocation.bytes + alignment, total))
      return std::nullopt;
  return planning::layOutArena(allocations, alignment);
}
