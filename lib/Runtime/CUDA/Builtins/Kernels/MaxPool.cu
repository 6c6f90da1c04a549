#include "Runtime/CUDA/Builtins/Kernels/Windows.cuh"

namespace tuner::runtime::cuda {

/// There is a thread for each element of the output. The first NaN of its
/// window wins, or else the first maximum. Either result may be null.
TUNER_KERNEL void findMaxima(const MaxPoolArguments args) {
  int64_t plane = getThread();
  const int output = takeDigit(plane, args.plane.outputElements);
  if (plane >= args.planes)
    return;
  const float *input = args.input + plane * args.plane.inputElements;
  int winner = kNowhere;
  float maximum = kMinusInfinity;
  forEachInput(args.plane, output, [&](int, int place) {
    const float value = input[place];
    if (winner == kNowhere || (!(value <= maximum) && !isnan(maximum))) {
      winner = place;
      maximum = value;
    }
  });
  if (args.output)
    args.output[getThread()] = maximum;
  if (args.winners)
    args.winners[getThread()] = winner;
}

/// There is a thread for each element of the input. It adds the gradients of
/// the windows that it has won, in the CPU's order.
TUNER_KERNEL void collectGradients(const MaxPoolArguments args) {
  int64_t plane = getThread();
  const int input = takeDigit(plane, args.plane.inputElements);
  if (plane >= args.planes)
    return;

  // The windows that span the element.
  const Point point = locate<&Axis::input>(args.plane, input);
  Point first;
  Point last;
#pragma unroll
  for (int i = 0; i < 3; ++i) {
    const Axis &axis = args.plane.axes[i];
    const int padded = point[i] + axis.padBefore;
    const int start = padded - (axis.taps.value - 1) * axis.dilation;
    first[i] = start <= 0 ? 0 : divide(start - 1, axis.stride) + 1;
    last[i] = min(divide(padded, axis.stride), axis.output.value - 1);
  }

  const int32_t *winners = args.winners + plane * args.plane.outputElements;
  const float *gradients = args.output + plane * args.plane.outputElements;
  const int height = args.plane.axes[1].output.value;
  const int width = args.plane.axes[2].output.value;
  float sum = 0;
#pragma unroll 1
  for (int z = first[0]; z <= last[0]; ++z)
#pragma unroll 1
    for (int y = first[1]; y <= last[1]; ++y)
#pragma unroll 1
      for (int x = first[2]; x <= last[2]; ++x) {
        const int output = (z * height + y) * width + x;
        if (winners[output] == input)
          sum += gradients[output];
      }
  args.input[getThread()] = sum;
}

} // namespace tuner::runtime::cuda
