// Builds cuDNN's operation graphs.

#ifndef TUNER_LIB_RUNTIME_CUDA_DNN_GRAPH_H
#define TUNER_LIB_RUNTIME_CUDA_DNN_GRAPH_H

#include "Runtime/CUDA/DNN/Backend.h"
#include "tuner/Runtime/Launch.h"

namespace tuner::runtime::cuda::dnn {

using Dims = std::vector<int64_t>;

/// What we promise of every tensor, and the widest loads of a kernel need.
constexpr int64_t kTensorAlignment = 16;

struct Layout {
  static Layout rowMajor(ElementType element, const Dims &dims);

  /// The same memory, with two axes exchanged.
  Layout transpose(size_t first, size_t second) const;
  Layout withElement(ElementType other) const { return {other, dims, strides}; }

  ElementType element;
  /// Strides count elements.
  Dims dims, strides;
};

struct Tensor {
  Layout layout;
  Descriptor descriptor;
};

/// All operations compute in f32, and return the result that they are given.
class Graph {
public:
  /// A tensor in the GPU's memory. A plan takes them in the order of the calls.
  Tensor addOperand(const Layout &layout);
  /// A tensor between two operations, which an engine need not store.
  Tensor addVirtual(const Layout &layout);
  /// An f32 constant of rank 4.
  Tensor addScalar(float value);

  /// Takes 1 to 3 operands, whose axes of size 1 broadcast.
  Tensor pointwise(cudnnPointwiseMode_t mode,
                   const std::vector<Tensor> &operands, const Tensor &result);
  /// With a virtual result that is laid out as the first operand.
  Tensor pointwise(cudnnPointwiseMode_t mode,
                   const std::vector<Tensor> &operands,
                   ElementType element = ElementType::F32);
  /// The i32 position of each element along an axis.
  Tensor index(const Tensor &tensor, int64_t axis);
  Tensor matmul(const Tensor &lhs, const Tensor &rhs, const Tensor &result);
  /// Reduces the axes on which the result is smaller.
  Tensor reduce(cudnnReduceTensorOp_t kind, const Tensor &operand,
                const Tensor &result);
  /// A virtual view with the last two axes exchanged.
  Tensor transpose(const Tensor &operand, ElementType element);
  /// Takes the tensors in the order of the launch's operands. The number of
  /// groups follows from their channels.
  Tensor convolve(Convolution::Kind kind, const Window &window,
                  const Tensor &lhs, const Tensor &rhs, const Tensor &result);

  struct alignas(kTensorAlignment) Scalar {
    float value;
    int64_t id;
  };
  const std::vector<Descriptor> &getOperations() const { return operations; }
  const std::vector<int64_t> &getOperandIds() const { return operandIds; }
  const std::vector<Scalar> &getScalars() const { return scalars; }
  int64_t getOperandBytes() const { return operandBytes; }

private:
  /// Gives it the next id, and leaves it to be finalized.
  Descriptor describe(const Layout &layout);
  Tensor applyPointwise(const Descriptor &function,
                        const std::vector<Tensor> &operands,
                        const Tensor &result);

  std::vector<Descriptor> operations;
  std::vector<int64_t> operandIds;
  std::vector<Scalar> scalars;
  int64_t lastId = 0, operandBytes = 0;
};

} // namespace tuner::runtime::cuda::dnn

#endif // TUNER_LIB_RUNTIME_CUDA_DNN_GRAPH_H
