// An operation graph of cuDNN, which is evaluated one operation at a time.

#ifndef TUNER_TEST_CUDA_EMULATOR_DNNGRAPH_H
#define TUNER_TEST_CUDA_EMULATOR_DNNGRAPH_H

#include "CUDA/Emulator/DnnDescriptor.h"

#include <functional>

namespace tuner::emulator::dnn {

using Dims = std::vector<int64_t>;
/// A tensor in row-major order, whatever its strides and its type.
using Values = std::vector<float>;

struct Tensor {
  explicit Tensor(const Descriptor &descriptor);
  /// The one that an attribute of an operation names.
  Tensor(const Descriptor &operation, Descriptor::Name name);

  int64_t countElements() const;
  /// The place of each element in memory.
  Dims getOffsets() const;
  /// From the first element to the last.
  int64_t countBytes() const;

  Values load(const std::byte *memory) const;
  void store(const Values &values, std::byte *memory) const;
  /// Rounds to its type.
  void round(Values &values) const;

  bool operator==(const Tensor &) const = default;

  int64_t id, alignment;
  cudnnDataType_t type;
  Dims dims, strides;
  bool isVirtual, isByValue;
};

/// For each element of `dims`, the sum over the axes of `place(axis, index)`.
Dims mapIndices(const Dims &dims,
                const std::function<int64_t(size_t, int64_t)> &place);

/// Adds `[m, k] * [k, n]` to `[m, n]`. Only `lhs` has strides of its own.
void multiplyAdd(int64_t m, int64_t n, int64_t k, const float *lhs,
                 int64_t rowStride, int64_t columnStride, const float *rhs,
                 float *result);

struct Operation {
  using Inputs = std::vector<const Values *>;

  std::vector<Tensor> operands;
  Tensor result;
  std::function<Values(const Inputs &)> compute;
  bool isConvolution = false;
};

/// These throw if the operation breaks a rule of cuDNN's.
Operation readOperation(const Descriptor &descriptor);
Operation readConvolution(const Descriptor &descriptor);

/// The arithmetic of an engine.
enum class Arithmetic : uint8_t {
  Exact,
  /// A convolution cuts its operands to TF32.
  TensorCores,
  /// A convolution is off by a little, and by another amount each time.
  Erratic
};

class Graph {
public:
  explicit Graph(const Descriptor &descriptor);

  const std::map<int64_t, Tensor> &getTensors() const { return tensors; }

  /// cuDNN has no engine for a convolution with several element types.
  bool mixesTypesInConvolution() const;

  /// Takes the memory of each tensor that is not virtual, by its id.
  void evaluate(const std::map<int64_t, std::byte *> &memory,
                Arithmetic arithmetic) const;

private:
  std::vector<Operation> operations;
  std::map<int64_t, Tensor> tensors;
};

} // namespace tuner::emulator::dnn

#endif // TUNER_TEST_CUDA_EMULATOR_DNNGRAPH_H
