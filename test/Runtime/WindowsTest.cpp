#include "TestSupport.h"

#include <cmath>
#include <limits>

namespace tuner::runtime {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

namespace {

/// A window, and the spatial sizes that go with it.
struct Geometry {
  Window window;
  Shape input, size, output;
};

} // namespace

static Shape prepend(int64_t first, int64_t second, Shape rest) {
  rest.insert(rest.begin(), {first, second});
  return rest;
}

/// Calls `visit(output, tap, input)` with the positions, each within its plane,
/// of every tap that lies inside the input.
template <typename Visit>
static void forEachTap(const Geometry &geometry, Visit visit) {
  const Window &window = geometry.window;
  forEachIndex(geometry.output, [&](const Shape &output) {
    forEachIndex(geometry.size, [&](const Shape &tap) {
      Shape input(tap.size());
      for (size_t axis = 0; axis < input.size(); ++axis) {
        input[axis] = (output[axis] * window.strides[axis]) +
                      (tap[axis] * window.dilations[axis]) -
                      window.padsBefore[axis];
        if (input[axis] < 0 || input[axis] >= geometry.input[axis])
          return;
      }
      visit(flatten(geometry.output, output), flatten(geometry.size, tap),
            flatten(geometry.input, input));
    });
  });
}

namespace {

/// The sizes of a convolution that are not spatial.
struct Channels {
  int64_t batch, groups, inputsPerGroup, outputsPerGroup;
};

class Windows : public LaunchTest {
protected:
  Geometry pickGeometry() {
    Geometry geometry;
    Window &window = geometry.window;
    const int64_t rank = pick(1, 3);
    for (int64_t axis = 0; axis < rank; ++axis) {
      const int64_t size = geometry.size.emplace_back(pick(1, 3));
      const int64_t stride = window.strides.emplace_back(pick(1, 3));
      const int64_t dilation =
          window.dilations.emplace_back(flip() ? 1 : pick(1, 3));
      const int64_t pads =
          window.padsBefore.emplace_back(flip() ? size / 2 : pick(0, 3)) +
          window.padsAfter.emplace_back(flip() ? size / 2 : pick(0, 3));
      const int64_t extent = ((size - 1) * dilation) + 1;
      const int64_t input = geometry.input.emplace_back(
          std::max<int64_t>(extent - pads, 1) + pick(0, 12 / rank));
      geometry.output.push_back(((input + pads - extent) / stride) + 1);
    }
    return geometry;
  }

  /// Checks a convolution and both of its gradients.
  void checkConvolution(const Geometry &geometry, Channels channels) {
    const auto [batch, groups, inputsPerGroup, outputsPerGroup] = channels;
    const int64_t outputs = groups * outputsPerGroup;
    const ElementType read = pickFloatType();
    const Convolution convolution{
        .input = {.element = read,
                  .shape =
                      prepend(batch, groups * inputsPerGroup, geometry.input)},
        .filter = {.element = read,
                   .shape = prepend(outputs, inputsPerGroup, geometry.size)},
        .output = {.element = read,
                   .shape = prepend(batch, outputs, geometry.output)},
        .window = geometry.window,
        .groups = groups,
        .hasBias = flip()};
    SCOPED_TRACE(convolution.input.str() + " * " + convolution.filter.str() +
                 " -> " + convolution.output.str());

    const Values x = pickValues(convolution.input.countElements());
    const Values w = pickValues(convolution.filter.countElements());
    const Values dy = pickValues(convolution.output.countElements());
    const Values bias = pickValues(outputs);
    Values dx(x.size());
    Values dw(w.size());
    Values y(dy.size());
    const int64_t inputPlane = countElements(geometry.input);
    const int64_t filterPlane = countElements(geometry.size);
    const int64_t outputPlane = countElements(geometry.output);
    for (size_t i = 0; convolution.hasBias && i < y.size(); ++i)
      y[i] = bias[i / outputPlane % outputs];
    forEachTap(geometry, [&](int64_t output, int64_t tap, int64_t input) {
      for (int64_t plane = 0; plane < batch * outputs; ++plane)
        for (int64_t c = 0; c < inputsPerGroup; ++c) {
          const int64_t xi =
              (((plane / outputsPerGroup * inputsPerGroup) + c) * inputPlane) +
              input;
          const int64_t wi =
              (((plane % outputs * inputsPerGroup) + c) * filterPlane) + tap;
          const int64_t yi = (plane * outputPlane) + output;
          y[yi] += x[xi] * w[wi];
          dx[xi] += dy[yi] * w[wi];
          dw[wi] += dy[yi] * x[xi];
        }
    });

    const auto check = [&](Convolution::Kind kind, const Values &lhs,
                           const Values &rhs, TensorType Convolution::*written,
                           const Values &expected) {
      Convolution launch = convolution;
      launch.kind = kind;
      (launch.*written).element = pickFloatType();
      Buffer result(launch.*written);
      run(*prepare(launch), {Buffer(lhs, read).data(), Buffer(rhs, read).data(),
                             result.data(), Buffer(bias).data()});
      return result.matches(expected, 1e-4);
    };
    using enum Convolution::Kind;
    EXPECT_TRUE(check(Forward, x, w, &Convolution::output, y));
    EXPECT_TRUE(check(InputGradient, dy, w, &Convolution::input, dx));
    EXPECT_TRUE(check(FilterGradient, dy, x, &Convolution::filter, dw));
  }

  void checkPool(const Geometry &geometry, int64_t batch, const Values &x) {
    const int64_t inputPlane = countElements(geometry.input);
    const int64_t outputPlane = countElements(geometry.output);
    const Values dy = pickValues(batch * outputPlane);
    Values y(dy.size(), -kInfinity);
    Values dx(x.size());
    Shape winners(y.size(), -1);
    forEachTap(geometry, [&](int64_t output, int64_t, int64_t input) {
      for (int64_t plane = 0; plane < batch; ++plane) {
        const int64_t xi = (plane * inputPlane) + input;
        const int64_t yi = (plane * outputPlane) + output;
        if (winners[yi] < 0 || x[xi] > y[yi] ||
            (std::isnan(x[xi]) && !std::isnan(y[yi]))) {
          winners[yi] = xi;
          y[yi] = x[xi];
        }
      }
    });
    for (size_t i = 0; i < y.size(); ++i)
      if (winners[i] >= 0)
        dx[winners[i]] += dy[i];

    MaxPool pool{.inputShape = prepend(batch, 1, geometry.input),
                 .outputShape = prepend(batch, 1, geometry.output),
                 .size = geometry.size,
                 .window = geometry.window};
    Buffer output({.shape = pool.outputShape});
    run(*prepare(pool), {Buffer(x).data(), output.data()});
    EXPECT_TRUE(output.matches(y));

    pool.gradient = true;
    Buffer gradient({.shape = pool.inputShape});
    run(*prepare(pool), {Buffer(dy).data(), Buffer(x).data(), gradient.data()});
    EXPECT_TRUE(gradient.matches(dx));
  }
};

} // namespace

static Geometry getPadded3x3(int64_t side) {
  return {.window = {.strides = {1, 1},
                     .dilations = {1, 1},
                     .padsBefore = {1, 1},
                     .padsAfter = {1, 1}},
          .input = {side, side},
          .size = {3, 3},
          .output = {side, side}};
}

TEST_F(Windows, Convolution) {
  for (int i = 0; i < 60; ++i)
    checkConvolution(pickGeometry(), {.batch = pick(1, 2),
                                      .groups = flip() ? 1 : pick(2, 3),
                                      .inputsPerGroup = pick(1, 19),
                                      .outputsPerGroup = pick(1, 19)});
}

TEST_F(Windows, DepthwiseConvolution) {
  for (int i = 0; i < 30; ++i)
    checkConvolution(pickGeometry(), {.batch = 2,
                                      .groups = pick(2, 19),
                                      .inputsPerGroup = 1,
                                      .outputsPerGroup = 1});
}

TEST_F(Windows, ConvolutionThatUsesThePool) {
  for (const int64_t inputs : {3, 16})
    checkConvolution(getPadded3x3(14), {.batch = 4,
                                        .groups = 1,
                                        .inputsPerGroup = inputs,
                                        .outputsPerGroup = 32});
}

TEST_F(Windows, AnInputSmallerThanTheFilterNeedsLittleScratch) {
  const TensorType image{ElementType::F32, {2, 48, 2, 2}};
  const TensorType filter{ElementType::F32, {48, 48, 3, 3}};
  const Convolution gradient{Convolution::Kind::FilterGradient,
                             image,
                             filter,
                             image,
                             {{1, 1}, {1, 1}, {1, 1}, {1, 1}}};
  EXPECT_LT(prepare(gradient)->getScratchBytes(), 3 * filter.countBytes());
}

TEST_F(Windows, EmptyConvolution) {
  forEachIndex({2, 2, 2, 2}, [&](const Shape &present) {
    checkConvolution(getPadded3x3(2 * present[0]),
                     {.batch = 2 * present[1],
                      .groups = 2,
                      .inputsPerGroup = present[2],
                      .outputsPerGroup = present[3]});
  });
}

TEST_F(Windows, MaxPoolWithTiesInfinitiesAndNaNs) {
  const Values choices = {-3, -3, -2, -2, -2, -1, -kInfinity, -kInfinity, kNaN};
  for (int i = 0; i < 100; ++i) {
    const Geometry geometry = pickGeometry();
    const int64_t batch = pick(0, 3);
    Values x(batch * countElements(geometry.input));
    for (double &value : x)
      value = choices[pick(0, std::ssize(choices) - 1)];
    checkPool(geometry, batch, x);
  }
}

TEST_F(Windows, MaxPoolThatUsesThePool) {
  checkPool(getPadded3x3(20), 10, pickValues(4000));
}

} // namespace tuner::runtime
