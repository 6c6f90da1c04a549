#include "Runtime/CUDA/Builtins/Sort.h"

#include <algorithm>

namespace tuner::runtime::cuda {

/// More ways save passes, but each costs a search, which is short only in the
/// first pass.
constexpr int32_t kFirstWays = 32;
constexpr int32_t kLaterWays = 8;

Sort::Sort(Gpu &gpu, const TopK &top)
    : Sort(gpu, "mergeFloats", top.rows, top.size, top.count, /*axisSize=*/0) {}

Sort::Sort(Gpu &gpu, const Lookup &lookup)
    : Sort(gpu, "mergeIndices", /*rows=*/1, lookup.count, lookup.count,
           lookup.size) {}

Sort::Sort(Gpu &gpu, const char *firstKernel, int64_t rows, int64_t size,
           int64_t kept, int64_t axisSize)
    : gpu(gpu), mergeElements(gpu.findKernel(kSortPtx, firstKernel)),
      mergeRuns(gpu.findKernel(kSortPtx, "mergeRuns")) {
  if (kept == 0)
    return;
  const auto getRuns = [&](int64_t length) {
    const int64_t keptOfRun = std::min(length, kept);
    return Runs{.length = length,
                .kept = keptOfRun,
                .pitch = (size / length * keptOfRun) +
                         std::min(size % length, keptOfRun)};
  };
  for (int64_t length = 1; passes.empty() || length < size;) {
    const int32_t ways = passes.empty() ? kFirstWays : kLaterWays;
    passes.push_back({.axisSize = axisSize,
                      .from = getRuns(length),
                      .to = getRuns(length * ways),
                      .rows = rows,
                      .ways = ways});
    length *= ways;
  }
  // No pass writes more than the one before.
  for (size_t i = 0; i < std::min(passes.size(), keyOffsets.size()); ++i) {
    const int64_t entries = rows * passes[i].to.pitch;
    keyOffsets[i] = layout.add(entries * int64_t{sizeof(uint64_t)});
    placeOffsets[i] = layout.add(entries * int64_t{sizeof(int64_t)});
  }
}

Entries Sort::run(const void *elements, std::byte *scratch,
                  int64_t *places) const {
  Entries sorted{};
  for (size_t i = 0; i < passes.size(); ++i) {
    SortArguments pass = passes[i];
    pass.elements = elements;
    pass.source = sorted;
    sorted = {reinterpret_cast<uint64_t *>(scratch + keyOffsets[i % 2]),
              reinterpret_cast<int64_t *>(scratch + placeOffsets[i % 2])};
    if (places && i + 1 == passes.size())
      sorted.places = places;
    pass.destination = sorted;
    gpu.launchWith(i == 0 ? mergeElements : mergeRuns,
                   cover(pass.rows * pass.from.pitch), pass);
  }
  return sorted;
}

} // namespace tuner::runtime::cuda
