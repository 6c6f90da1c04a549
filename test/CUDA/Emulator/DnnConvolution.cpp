// cuDNN's convolutions, as products with a matrix of the input's patches.

#include "CUDA/Emulator/DnnGraph.h"

#include <algorithm>

namespace tuner::emulator::dnn {
namespace {

class Geometry {
public:
  Geometry(const Descriptor &settings, const Dims &x, const Dims &w,
           const Dims &y);

  Values computeOutput(const Values &x, const Values &w) const {
    Values y(parts * filters * positions);
    Values patches(positions * depth);
    for (int64_t part = 0; part < parts; ++part) {
      visitPatches(part, [&](int64_t position, int64_t i, int64_t source) {
        patches[(i * positions) + position] = x[source];
      });
      multiplyAdd(filters, positions, depth, &w[locateFilters(part)], depth, 1,
                  patches.data(), &y[locateOutput(part)]);
    }
    return y;
  }

  Values computeInputGradient(const Values &y, const Values &w) const {
    Values x(parts * channels * area);
    for (int64_t part = 0; part < parts; ++part) {
      Values patches(positions * depth);
      multiplyAdd(positions, depth, filters, &y[locateOutput(part)], 1,
                  positions, &w[locateFilters(part)], patches.data());
      visitPatches(part, [&](int64_t position, int64_t i, int64_t source) {
        x[source] += patches[(position * depth) + i];
      });
    }
    return x;
  }

  Values computeFilterGradient(const Values &y, const Values &x) const {
    Values w(groups * filters * depth);
    Values patches(positions * depth);
    for (int64_t part = 0; part < parts; ++part) {
      visitPatches(part, [&](int64_t position, int64_t i, int64_t source) {
        patches[(position * depth) + i] = x[source];
      });
      multiplyAdd(filters, depth, positions, &y[locateOutput(part)], positions,
                  1, patches.data(), &w[locateFilters(part)]);
    }
    return w;
  }

private:
  int64_t locateFilters(int64_t part) const {
    return part % groups * filters * depth;
  }
  int64_t locateOutput(int64_t part) const {
    return part * filters * positions;
  }

  /// Visits each element of each patch that is not padding.
  template <typename Visit>
  void visitPatches(int64_t part, Visit visit) const {
    const int64_t tapCount = depth / channels;
    for (int64_t channel = 0; channel < channels; ++channel)
      for (const Tap &tap : taps)
        visit(tap.position, (channel * tapCount) + tap.weight,
              (((part * channels) + channel) * area) + tap.source);
  }

  /// Places within one channel of the output, the filter and the input.
  struct Tap {
    int64_t position, weight, source;
  };
  std::vector<Tap> taps = {{}};
  /// A part is one group of one row of the batch. The rest is about one part.
  int64_t groups, parts, channels, filters, depth, area = 1, positions = 1;
};

} // namespace

Geometry::Geometry(const Descriptor &settings, const Dims &x, const Dims &w,
                   const Dims &y) {
  const Dims before =
      settings.getAll<int64_t>(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS);
  const Dims after =
      settings.getAll<int64_t>(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS);
  const Dims dilations =
      settings.getAll<int64_t>(CUDNN_ATTR_CONVOLUTION_DILATIONS);
  const Dims strides =
      settings.getAll<int64_t>(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES);
  const size_t axes =
      settings.get<int64_t>(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS);
  for (const Dims *list : {&before, &after, &dilations, &strides})
    require(list->size() == axes, "a list needs an entry for each axis");
  for (const Dims *dims : {&x, &w, &y})
    require(dims->size() == axes + 2, "a tensor has the wrong rank");
  require(settings.get<cudnnDataType_t>(CUDNN_ATTR_CONVOLUTION_COMP_TYPE) ==
              CUDNN_DATA_FLOAT,
          "the emulator computes in f32");
  require(settings.get<cudnnConvolutionMode_t>(
              CUDNN_ATTR_CONVOLUTION_CONV_MODE) == CUDNN_CROSS_CORRELATION,
          "the emulator does not flip filters");

  depth = channels = w[1];
  groups = x[1] / channels;
  require(x[0] == y[0] && x[1] % channels == 0 && y[1] == w[0] &&
              w[0] % groups == 0,
          "the batches or the channels do not fit");
  parts = x[0] * groups;
  filters = w[0] / groups;

  for (size_t axis = 0; axis < axes; ++axis) {
    const int64_t size = x[axis + 2];
    const int64_t width = w[axis + 2];
    const int64_t count = y[axis + 2];
    const int64_t slack =
        before[axis] + size + after[axis] - 1 - ((width - 1) * dilations[axis]);
    require(strides[axis] > 0 && slack >= 0 &&
                count == (slack / strides[axis]) + 1,
            "the output has the wrong size");
    std::vector<Tap> next;
    for (const Tap &tap : taps)
      for (int64_t i = 0; i < width; ++i)
        for (int64_t position = 0; position < count; ++position)
          if (const int64_t source = (position * strides[axis]) +
                                     (i * dilations[axis]) - before[axis];
              source >= 0 && source < size)
            next.push_back({(tap.position * count) + position,
                            (tap.weight * width) + i,
                            (tap.source * size) + source});
    taps = std::move(next);
    area *= size;
    depth *= width;
    positions *= count;
  }
}

Operation readConvolution(const Descriptor &descriptor) {
  using Name = Descriptor::Name;
  struct Names {
    Name settings, alpha, beta, x, w, y;
  };
  const auto read = [&](Names names, Name lhs, Name rhs, Name result,
                        auto compute) -> Operation {
    require(descriptor.get<float>(names.alpha) == 1 &&
                descriptor.get<float>(names.beta) == 0,
            "the emulator neither scales nor blends a result");
    const Geometry geometry(
        descriptor.getChild(names.settings,
                            CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR),
        Tensor(descriptor, names.x).dims, Tensor(descriptor, names.w).dims,
        Tensor(descriptor, names.y).dims);
    return {.operands = {{descriptor, lhs}, {descriptor, rhs}},
            .result = {descriptor, result},
            .compute =
                [=](const Operation::Inputs &inputs) {
                  return (geometry.*compute)(*inputs[0], *inputs[1]);
                },
            .isConvolution = true};
  };

#define NAME(kind, name) CUDNN_ATTR_OPERATION_CONVOLUTION_##kind##_##name
#define NAMES(kind, x, w, y)                                                   \
  Names {                                                                      \
    NAME(kind, CONV_DESC), NAME(kind, ALPHA), NAME(kind, BETA), NAME(kind, x), \
        NAME(kind, w), NAME(kind, y)                                           \
  }
  switch (descriptor.getType()) {
  case CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR: {
    const auto names = NAMES(FORWARD, X, W, Y);
    return read(names, names.x, names.w, names.y, &Geometry::computeOutput);
  }
  case CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR: {
    const auto names = NAMES(BWD_DATA, DX, W, DY);
    return read(names, names.y, names.w, names.x,
                &Geometry::computeInputGradient);
  }
  case CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR: {
    const auto names = NAMES(BWD_FILTER, X, DW, DY);
    return read(names, names.y, names.x, names.w,
                &Geometry::computeFilterGradient);
  }
  default:
    throw Failure(CUDNN_STATUS_BAD_PARAM, "the descriptor is no operation");
  }
#undef NAMES
#undef NAME
}

} // namespace tuner::emulator::dnn
