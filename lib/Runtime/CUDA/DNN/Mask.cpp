#include "Runtime/CUDA/DNN/Mask.h"

#include "Runtime/CUDA/Builtins/Kernels.h"
#include "Runtime/CUDA/DNN/MaskKernels.h"

namespace tuner::runtime::cuda {
/// The build defines it.
extern const char *const kMaskKernelsPtx;
} // namespace tuner::runtime::cuda

namespace tuner::runtime::cuda::dnn {

Mask::Mask(Gpu &gpu, const FusedAttention &attention, Dims shape,
           ScratchLayout &layout)
    : gpu(gpu), attention(attention), shape(std::move(shape)),
      biasKernel(gpu.findKernel(kMaskKernelsPtx, "writeBias")),
      clearKernel(gpu.findKernel(kMaskKernelsPtx, "clearBlindRows")),
      bias(
          layout.add(countRows() * attention.keys * sizeOf(attention.element))),
      isBlind(layout.add(countRows())) {}

void *Mask::writeBias(const void *mask, std::byte *scratch) const {
  gpu.launchWith(
      biasKernel, cover(countRows() * kWarp),
      BiasArguments{.mask = static_cast<const uint8_t *>(mask),
                    .bias = {scratch + bias, getFloatType(attention.element)},
                    .isBlind = reinterpret_cast<uint8_t *>(scratch + isBlind),
                    .rows = countRows(),
                    .queries = attention.queries,
                    .keys = attention.keys,
                    .matrixStride = shape[2] * shape[3],
                    .queryStride = shape[2] == 1 ? 0 : shape[3],
                    .keyStride = shape[3] == 1 ? 0 : 1,
                    .causal = attention.causal});
  return scratch + bias;
}

void Mask::clearBlindRows(const void *source, void *destination,
                          void *logSumExp, std::byte *scratch) const {
  const int64_t chunksPerRow =
      attention.valueSize * sizeOf(attention.element) / int64_t{sizeof(Chunk)};
  const int64_t chunks =
      attention.batch * attention.queries * attention.heads * chunksPerRow;
  gpu.launchWith(
      clearKernel, cover(chunks),
      ClearArguments{.source = static_cast<const Chunk *>(source),
                     .destination = static_cast<Chunk *>(destination),
                     .logSumExp = static_cast<float *>(logSumExp),
                     .isBlind = reinterpret_cast<uint8_t *>(scratch + isBlind),
                     .chunks = chunks,
                     .queries = attention.queries,
                     .heads = attention.heads,
                     .chunksPerRow = chunksPerRow,
                     .batchStride =
                         shape[0] == 1 ? 0 : shape[1] * attention.queries,
                     .headStride = shape[1] == 1 ? 0 : attention.queries});
}

} // namespace tuner::runtime::cuda::dnn
