// The units of work that the runtime executes. Tensors are dense and row-major,
// and each struct lists the operands that it takes, in order.

#ifndef TUNER_RUNTIME_LAUNCH_H
#define TUNER_RUNTIME_LAUNCH_H

#include "tuner/Storage/Tensors.h"

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace tuner::runtime {

using storage::ElementType;
using storage::TensorType;

/// Generated code, which does the items `[begin, end)` of its work.
using KernelFunction = void (*)(void *const *operands, int64_t begin,
                                int64_t end);

/// Runs generated code, whose items are independent of each other.
struct KernelCall {
  /// An index into `Executable::kernels`, or those of its `gpuCode`.
  size_t kernel = 0;
  int64_t items = 0;
  /// The elements that all items visit, which says whether threads pay.
  int64_t elements = 0;
};

/// Operands: source, destination.
struct Copy {
  int64_t bytes = 0;
};

/// `batch` products of `[m, k]` and `[k, n]`, accumulated in f32. The element
/// types of all contractions are f32 or bf16, and for CUDA f16 too, in any
/// combination. Operands: lhs, rhs, result, and with `hasBias` an f32 `[n]`.
struct Matmul {
  int64_t batch = 1, m = 0, n = 0, k = 0;
  bool transposeLhs = false, transposeRhs = false, hasBias = false;
  /// Whether to add to the result, which is then f32, instead of replacing it.
  bool accumulate = false;
  ElementType operandElement = ElementType::F32;
  ElementType resultElement = ElementType::F32;

  bool operator==(const Matmul &) const = default;
};

/// How a window slides over 1 to 3 spatial axes. A dilation of 1 is dense.
struct Window {
  std::vector<int64_t> strides, dilations, padsBefore, padsAfter;

  bool operator==(const Window &) const = default;
};

/// `tuner.convolution` or one of its gradients. The two tensors that are read
/// have one element type.
struct Convolution {
  enum class Kind : uint8_t {
    /// Operands: input, filter, output, and with `hasBias` an f32 bias.
    Forward,
    /// Operands: the output's gradient, filter, the input's gradient.
    InputGradient,
    /// Operands: the output's gradient, input, the filter's gradient.
    FilterGradient
  };
  Kind kind = Kind::Forward;
  TensorType input, filter, output;
  Window window;
  int64_t groups = 1;
  bool hasBias = false;

  bool operator==(const Convolution &) const = default;
};

/// `tuner.max_pool` in f32. Operands: input, output.
/// With `gradient`: the output's gradient, input, the input's gradient.
struct MaxPool {
  bool gradient = false;
  std::vector<int64_t> inputShape, outputShape, size;
  Window window;
};

/// `tuner.attention`. Query, key and value have one element type.
/// Operands: query, key, value, output, logsumexp, then any bias and mask.
struct Attention {
  TensorType query, key, value;
  ElementType outputElement = ElementType::F32;
  /// The shapes of an f32 bias and of a boolean mask.
  std::optional<std::vector<int64_t>> biasShape, maskShape;
  float scale = 1;
  bool causal = false;
};

/// `tuner.attention_grad`. Operands: the output's gradient (in the query's
/// element type), query, key, value, logsumexp, the gradients of query, key and
/// value, then any bias, mask and gradient of the scores.
struct AttentionGradient {
  Attention forward;
  ElementType queryGradientElement = ElementType::F32;
  ElementType keyGradientElement = ElementType::F32;
  ElementType valueGradientElement = ElementType::F32;
  bool hasScoreGradient = false;
};

/// A table of `[outer, size, inner]` and `count` i64 indices into its middle
/// axis. A negative index counts from the end; one out of range is an error.
struct Lookup {
  int64_t outer = 1, size = 0, inner = 1, count = 0;
};

/// Operands: table, indices, the `[outer, count, inner]` result.
struct Gather {
  Lookup lookup;
  ElementType element = ElementType::F32;
};

/// Operands: f32 `[outer, count, inner]` updates, indices, the table.
struct ScatterAdd {
  Lookup lookup;
  /// Whether to add to the table as it is, instead of to zeros.
  bool accumulate = false;
};

/// `tuner.check_labels`. Operand: `count` i64 labels.
struct CheckLabels {
  int64_t count = 0, classes = 0, ignoreIndex = 0;
};

/// `tuner.cumsum` along the middle axis of `[outer, size, inner]`, in i32, i64,
/// f32 or f64. Operands: input, result.
struct CumSum {
  int64_t outer = 1, size = 0, inner = 1;
  bool reverse = false;
  ElementType element = ElementType::F32;
};

/// `tuner.top_k` on each of `rows` rows of `size` f32: the places of the
/// `count` largest, from the largest down, and the first of equal ones first. A
/// NaN is the largest. Operands: input, i64 result.
struct TopK {
  int64_t rows = 1, size = 0, count = 0;
};

/// What the cost model makes of a launch.
struct Cost {
  /// Names it in a profile.
  std::string key;
  double flops = 0, bytes = 0;
};

struct Launch {
  std::variant<KernelCall, Copy, Matmul, Convolution, MaxPool, Attention,
               AttentionGradient, Gather, ScatterAdd, CheckLabels, CumSum, TopK>
      work;
  /// Numbers of the routine's buffers.
  std::vector<size_t> operands;
  /// Where in the user's model this comes from, for messages.
  std::string origin;
  Cost cost;
};

} // namespace tuner::runtime

#endif // TUNER_RUNTIME_LAUNCH_H
