#include "Runtime/CUDA/Builtins/Kernels/Elementwise.h"
#include "Runtime/CUDA/Builtins/Builtins.h"
#include "Runtime/CUDA/Builtins/Kernels.h"

#include <algorithm>
#include <cassert>

namespace tuner::runtime::cuda {

static Grid coverElements(int64_t count) {
  return {.blocks = divideUp(count, kElementsPerBlock), .threads = kThreads};
}

void loadElementwiseKernels(Gpu &gpu) {
  for (const char *kernel : {"convertRows", "reduceBF16", "reduceF16",
                             "reduceF32", "reduceF32AsF16", "reduceF64"})
    gpu.findKernel(kElementwisePtx, kernel);
}

void convert(Gpu &gpu, Rows source, Rows destination, int64_t rows,
             int64_t columns) {
  assert(columns <= destination.pitch);
  if (rows == 0 || destination.pitch == 0)
    return;
  gpu.launchWith(
      gpu.findKernel(kElementwisePtx, "convertRows"),
      coverElements(rows * destination.pitch),
      ConvertArguments{
          .source = {source.data, getFloatType(source.element)},
          .destination = {destination.data, getFloatType(destination.element)},
          .rows = rows,
          .columns = columns,
          .sourcePitch = source.pitch,
          .destinationPitch = destination.pitch,
          .rowStep = static_cast<int32_t>(kThreads / destination.pitch),
          .columnStep = static_cast<int32_t>(kThreads % destination.pitch)});
}

static const char *getKernelName(const Reduction &reduction) {
  switch (reduction.element) {
  case ElementType::BF16:
    return "reduceBF16";
  case ElementType::F16:
    return "reduceF16";
  case ElementType::F32:
    return reduction.roundsToF16 ? "reduceF32AsF16" : "reduceF32";
  case ElementType::F64:
    return "reduceF64";
  default:
    throw storage::Error("a reduction needs floats");
  }
}

void reduce(Gpu &gpu, const Reduction &reduction, Places terms, Places results,
            int64_t count) {
  assert(!terms.buffers.empty());
  if (const size_t places =
          std::max(terms.buffers.size(), results.buffers.size());
      places > kMaxPlaces)
    throw storage::Error("a reduction on a GPU takes at most " +
                         std::to_string(kMaxPlaces) + " buffers, not " +
                         std::to_string(places));
  ReduceArguments arguments{
      .count = count,
      .termCount = static_cast<int32_t>(terms.buffers.size()),
      .resultCount = static_cast<int32_t>(results.buffers.size()),
      .isMax = reduction.isMax};
  for (size_t i = 0; i < terms.buffers.size(); ++i)
    arguments.terms[i] = terms.buffers[i] + terms.offset;
  for (size_t i = 0; i < results.buffers.size(); ++i)
    arguments.results[i] = results.buffers[i] + results.offset;
  gpu.launchWith(gpu.findKernel(kElementwisePtx, getKernelName(reduction)),
                 coverElements(count), arguments);
}

} // namespace tuner::runtime::cuda
