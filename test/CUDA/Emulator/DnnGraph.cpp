#include "CUDA/Emulator/DnnGraph.h"

#include "CUDA/Emulator/Formats.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>
#include <set>

namespace tuner::emulator::dnn {
namespace {

template <Format Kind>
struct Narrow {
  explicit Narrow(float value) : bits(narrow(value, Kind)) {}
  explicit operator float() const {
    return static_cast<float>(widen(bits, Kind));
  }
  uint16_t bits;
};

} // namespace

/// Calls `body` with a null pointer to the C++ type.
template <typename Body>
static void visitType(cudnnDataType_t type, Body body) {
  switch (type) {
  case CUDNN_DATA_FLOAT:
    return body(static_cast<float *>(nullptr));
  case CUDNN_DATA_HALF:
    return body(static_cast<Narrow<Format::F16> *>(nullptr));
  case CUDNN_DATA_BFLOAT16:
    return body(static_cast<Narrow<Format::BF16> *>(nullptr));
  case CUDNN_DATA_INT32:
    return body(static_cast<int32_t *>(nullptr));
  case CUDNN_DATA_BOOLEAN:
    return body(static_cast<bool *>(nullptr));
  default:
    throw Failure(CUDNN_STATUS_BAD_PARAM, "the emulator lacks this data type");
  }
}

Dims mapIndices(const Dims &dims,
                const std::function<int64_t(size_t, int64_t)> &place) {
  Dims sums = {0};
  for (size_t axis = dims.size(); axis-- > 0;) {
    Dims next(sums.size() * dims[axis]);
    for (int64_t i = 0; i < dims[axis]; ++i)
      std::ranges::transform(
          sums, next.begin() + (i * std::ssize(sums)),
          [term = place(axis, i)](int64_t sum) { return sum + term; });
    sums = std::move(next);
  }
  return sums;
}

Tensor::Tensor(const Descriptor &descriptor)
    : id(descriptor.get<int64_t>(CUDNN_ATTR_TENSOR_UNIQUE_ID)),
      alignment(descriptor.get<int64_t>(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT)),
      type(descriptor.get<cudnnDataType_t>(CUDNN_ATTR_TENSOR_DATA_TYPE)),
      dims(descriptor.getAll<int64_t>(CUDNN_ATTR_TENSOR_DIMENSIONS)),
      strides(descriptor.getAll<int64_t>(CUDNN_ATTR_TENSOR_STRIDES)),
      isVirtual(descriptor.get<bool>(CUDNN_ATTR_TENSOR_IS_VIRTUAL)),
      isByValue(descriptor.get<bool>(CUDNN_ATTR_TENSOR_IS_BY_VALUE)) {
  require(dims.size() == strides.size() && dims.size() <= CUDNN_DIM_MAX,
          "a tensor needs a stride for each of up to 8 dimensions");
  require(std::ranges::min(dims) > 0 && std::ranges::min(strides) > 0 &&
              alignment > 0,
          "dimensions, strides and alignment must be positive");
  require(!isByValue || (!isVirtual && countElements() == 1),
          "only a scalar can be passed by value");
}

Tensor::Tensor(const Descriptor &operation, Descriptor::Name name)
    : Tensor(operation.getChild(name, CUDNN_BACKEND_TENSOR_DESCRIPTOR)) {}

int64_t Tensor::countElements() const {
  return std::reduce(dims.begin(), dims.end(), int64_t{1}, std::multiplies());
}

Dims Tensor::getOffsets() const {
  return mapIndices(dims,
                    [&](size_t axis, int64_t i) { return i * strides[axis]; });
}

int64_t Tensor::countBytes() const {
  int64_t bytes = 1;
  for (size_t axis = 0; axis < dims.size(); ++axis)
    bytes += (dims[axis] - 1) * strides[axis];
  visitType(type, [&]<typename T>(T *) { bytes *= sizeof(T); });
  return bytes;
}

Values Tensor::load(const std::byte *memory) const {
  Values values(countElements());
  visitType(type, [&]<typename T>(T *) {
    std::ranges::transform(getOffsets(), values.begin(), [&](int64_t offset) {
      return static_cast<float>(reinterpret_cast<const T *>(memory)[offset]);
    });
  });
  return values;
}

void Tensor::store(const Values &values, std::byte *memory) const {
  const Dims offsets = getOffsets();
  visitType(type, [&]<typename T>(T *) {
    for (size_t i = 0; i < values.size(); ++i)
      reinterpret_cast<T *>(memory)[offsets[i]] = static_cast<T>(values[i]);
  });
}

void Tensor::round(Values &values) const {
  visitType(type, [&]<typename T>(T *) {
    for (float &value : values)
      value = static_cast<float>(static_cast<T>(value));
  });
}

Graph::Graph(const Descriptor &descriptor) {
  // Returns whether the tensor is new.
  const auto add = [&](const Tensor &tensor) {
    const auto [known, isNew] = tensors.emplace(tensor.id, tensor);
    require(known->second == tensor, "two tensors have the same id");
    return isNew;
  };
  std::set<int64_t> unread;
  for (const auto &child :
       descriptor.getChildren(CUDNN_ATTR_OPERATIONGRAPH_OPS)) {
    const Operation &operation = operations.emplace_back(readOperation(*child));
    for (const Tensor &operand : operation.operands) {
      require(!add(operand) || !operand.isVirtual,
              "a virtual tensor is read before it is written");
      unread.erase(operand.id);
    }
    require(add(operation.result) && !operation.result.isByValue,
            "a result is also an input, or another result");
    if (operation.result.isVirtual)
      unread.insert(operation.result.id);
  }
  require(unread.empty(), "a virtual tensor is never read");
}

bool Graph::mixesTypesInConvolution() const {
  return std::ranges::any_of(operations, &Operation::isConvolution) &&
         std::ranges::any_of(tensors, [&](const auto &entry) {
           return !entry.second.isVirtual &&
                  entry.second.type != operations.front().operands[0].type;
         });
}

static void cutToTF32(Values &values) {
  for (float &value : values)
    value = std::bit_cast<float>(std::bit_cast<uint32_t>(value) & ~0x1fffU);
}

static void disturb(Values &values) {
  static std::atomic<int> runs = 0;
  const float error = 0x1p-20F * static_cast<float>(++runs % 16);
  for (float &value : values)
    value += value * error;
}

void Graph::evaluate(const std::map<int64_t, std::byte *> &memory,
                     Arithmetic arithmetic) const {
  std::map<int64_t, Values> values;
  for (const Operation &operation : operations) {
    Operation::Inputs inputs;
    for (const Tensor &operand : operation.operands) {
      Values &input = values[operand.id];
      if (input.empty())
        input = operand.load(memory.at(operand.id));
      if (operation.isConvolution && arithmetic == Arithmetic::TensorCores)
        cutToTF32(input);
      inputs.push_back(&input);
    }
    const Tensor &tensor = operation.result;
    Values &result = values[tensor.id] = operation.compute(inputs);
    if (operation.isConvolution && arithmetic == Arithmetic::Erratic)
      disturb(result);
    tensor.round(result);
    if (!tensor.isVirtual)
      tensor.store(result, memory.at(tensor.id));
  }
}

} // namespace tuner::emulator::dnn
