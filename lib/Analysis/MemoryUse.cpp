#include "Analysis/MemoryUse.h"

using namespace tuner;

namespace {
enum MemoryKind : uint8_t { Weights, State, Gradients, Activations };
} // namespace

/// A temporary is a gradient if it is accumulated, or added to one that is.
static MemoryKind classify(SlotOp slot) {
  if (slot.getKind() == SlotKind::Parameter)
    return Weights;
  if (slot.getKind() == SlotKind::State)
    return State;
  if (slot.getLifetime() == Lifetime::MicroBatch)
    return Activations;
  bool isCopy =
      slot.getKind() == SlotKind::Temporary &&
      llvm::none_of(slot->getUsers(), [&](Operation *user) {
        auto binding = dyn_cast<BindOp>(user);
        return binding &&
               (binding.getKind() == JobKind::Reduce ||
                llvm::is_contained(binding.getAccumulates(), slot.getResult()));
      });
  return isCopy ? Weights : Gradients;
}

std::vector<MemoryUse> tuner::traceMemory(const Timeline &timeline) {
  int64_t last = 0;
  for (const StageMemory::Piece &piece : timeline.pieces)
    last = std::max(last, piece.use.last);
  std::vector<MemoryUse> trace(last + 2);
  DenseMap<Operation *, MemoryKind> kinds;
  for (auto [use, isPersistent, slot] : timeline.pieces) {
    MemoryKind kind = isPersistent ? Weights : Activations;
    if (slot) {
      auto [entry, isNew] = kinds.try_emplace(slot);
      kind = entry->second = isNew ? classify(slot) : entry->second;
    }
    if (isPersistent) {
      trace.front()[kind] += use.bytes;
    } else if (use.last >= 0) {
      trace[use.first][kind] += use.bytes;
      trace[use.last + 1][kind] -= use.bytes;
    }
  }
  trace.pop_back();
  for (size_t time : llvm::seq<size_t>(1, trace.size()))
    for (auto [bytes, before] : llvm::zip_equal(trace[time], trace[time - 1]))
      bytes += before;
  return trace;
}

const MemoryUse &tuner::findPeak(ArrayRef<MemoryUse> trace) {
  return *std::ranges::max_element(
      trace, {}, [](const MemoryUse &use) { return llvm::sum_of(use); });
}
