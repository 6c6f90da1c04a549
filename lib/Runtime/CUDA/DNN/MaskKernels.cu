// The kernels behind Mask.h.

#include "Runtime/CUDA/Builtins/Kernels/Common.cuh"
#include "Runtime/CUDA/DNN/MaskKernels.h"

namespace tuner::runtime::cuda::dnn {

TUNER_KERNEL void writeBias(const BiasArguments args) {
  const int64_t row = getThread() / kWarp;
  const int64_t lane = threadIdx.x % kWarp;
  if (row >= args.rows)
    return;
  int64_t matrix = row;
  const int64_t query = takeDigit(matrix, args.queries);
  const uint8_t *mask =
      args.mask + matrix * args.matrixStride + query * args.queryStride;

  const int64_t end = args.causal ? std::min(query + 1, args.keys) : args.keys;
  bool sees = false;
  for (int64_t key = lane; key < end && !sees; key += kWarp)
    sees = mask[key * args.keyStride];
  const bool isBlind = sumLanes<kWarp>(sees) == 0;

  if (lane == 0)
    args.isBlind[row] = isBlind;
  visit(args.bias, [&](auto *bias) {
    for (int64_t key = lane; key < args.keys; key += kWarp)
      bias[row * args.keys + key] =
          isBlind || mask[key * args.keyStride] ? 0.0F : kMinusInfinity;
  });
}

TUNER_KERNEL void clearBlindRows(const ClearArguments args) {
  const int64_t chunk = getThread();
  if (chunk >= args.chunks)
    return;
  int64_t batch = chunk;
  const int64_t column = takeDigit(batch, args.chunksPerRow);
  const int64_t head = takeDigit(batch, args.heads);
  const int64_t query = takeDigit(batch, args.queries);
  if (args.isBlind[batch * args.batchStride + head * args.headStride + query]) {
    args.destination[chunk] = {};
    if (args.logSumExp && column == 0)
      args.logSumExp[(batch * args.heads + head) * args.queries + query] =
          kMinusInfinity;
  } else if (args.source != args.destination) {
    args.destination[chunk] = args.source[chunk];
  }
}

} // namespace tuner::runtime::cuda::dnn
