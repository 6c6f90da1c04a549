// Convolutions as plain sums. Neighbouring threads take neighbouring places.

#include "Runtime/CUDA/Builtins/Kernels/Windows.cuh"

namespace tuner::runtime::cuda {

/// Adds the products of `count` elements at `lhs` and `rhs`, which have one
/// type, to `sum`.
static TUNER_DEVICE void addProducts(float &sum, int64_t count, Floats lhs,
                                     int64_t lhsFirst, int64_t lhsStep,
                                     Floats rhs, int64_t rhsFirst,
                                     int64_t rhsStep) {
  visit(lhs, [&](const auto *left) {
    auto right = static_cast<decltype(left)>(rhs.data) + rhsFirst;
    left += lhsFirst;
#pragma unroll 4
    for (int64_t i = 0; i < count; ++i, left += lhsStep, right += rhsStep)
      sum = fmaf(float(*left), float(*right), sum);
  });
}

/// There is a thread for each element of the output.
TUNER_KERNEL void convolve(const ConvolutionArguments args) {
  const Plane &plane = args.plane;
  int64_t row = getThread();
  const int output = takeDigit(row, plane.outputElements);
  const int64_t filter = takeDigit(row, args.groups * args.filters);
  if (row >= args.batch)
    return;
  const int64_t group = row * args.groups + filter / args.filters;
  float sum = 0;
  forEachInput(plane, output, [&](int tap, int input) {
    addProducts(sum, args.channels, args.input,
                group * args.channels * plane.inputElements + input,
                plane.inputElements, args.filter,
                filter * args.channels * plane.windowElements + tap,
                plane.windowElements);
  });
  store(args.output, getThread(), args.bias ? sum + args.bias[filter] : sum);
}

/// The coordinate of the output for which a tap reads one of the input.
static TUNER_DEVICE int findOutput(const Axis &axis, int input, int tap) {
  const int start = input + axis.padBefore - tap * axis.dilation;
  if (start < 0)
    return kNowhere;
  const int output = divide(start, axis.stride);
  return output * axis.stride.value == start && output < axis.output.value
             ? output
             : kNowhere;
}

/// There is a thread for each element of the input.
TUNER_KERNEL void computeInputGradient(const ConvolutionArguments args) {
  const Plane &plane = args.plane;
  int64_t row = getThread();
  const Point point =
      locate<&Axis::input>(plane, takeDigit(row, plane.inputElements));
  const int64_t channel = takeDigit(row, args.channels);
  const int64_t group = takeDigit(row, args.groups);
  if (row >= args.batch)
    return;
  const int64_t firstPlane = (row * args.groups + group) * args.filters;
  const int64_t firstWindow = group * args.filters * args.channels + channel;
  float sum = 0;
  forEachTap<&Axis::output>(
      plane,
      [&](int axis, int tap) {
        return findOutput(plane.axes[axis], point[axis], tap);
      },
      [&](int tap, int output) {
        addProducts(sum, args.filters, args.output,
                    firstPlane * plane.outputElements + output,
                    plane.outputElements, args.filter,
                    firstWindow * plane.windowElements + tap,
                    args.channels * plane.windowElements);
      });
  store(args.input, getThread(), sum);
}

/// There is a warp for each element of the filter.
TUNER_KERNEL void computeFilterGradient(const ConvolutionArguments args) {
  const Plane &plane = args.plane;
  const int lane = threadIdx.x % kWarp;
  const int64_t element = getThread() / kWarp;
  int64_t filter = element;
  const Point tap =
      locate<&Axis::taps>(plane, takeDigit(filter, plane.windowElements));
  const int64_t channel = takeDigit(filter, args.channels);
  if (filter >= args.groups * args.filters)
    return;
  const int64_t firstPlane = filter / args.filters * args.channels + channel;

  float sum = 0;
  for (int64_t output = lane; output < plane.outputElements; output += kWarp) {
    const Point point = locate<&Axis::output>(plane, output);
    const auto &[depth, height, width] = plane.axes;
    const int z = findInput(depth, point[0], tap[0]);
    const int y = findInput(height, point[1], tap[1]);
    const int x = findInput(width, point[2], tap[2]);
    if (z == kNowhere || y == kNowhere || x == kNowhere)
      continue;
    const int input = (z * height.input.value + y) * width.input.value + x;
    // A sum of its own keeps the rounding errors of a long one smaller.
    float sumOfPlace = 0;
    addProducts(sumOfPlace, args.batch, args.output,
                filter * plane.outputElements + output,
                args.groups * args.filters * plane.outputElements, args.input,
                firstPlane * plane.inputElements + input,
                args.groups * args.channels * plane.inputElements);
    sum += sumOfPlace;
  }
  sum = sumLanes<kWarp>(sum);
  if (lane == 0)
    store(args.filter, element, sum);
}

} // namespace tuner::runtime::cuda
