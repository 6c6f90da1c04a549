#include "Runtime/Encoding.h"

#include <nlohmann/json.hpp>

// The library finds these functions by name.
// NOLINTBEGIN(readability-identifier-naming)

namespace nlohmann {

template <typename T>
struct adl_serializer<std::optional<T>> {
  static void to_json(json &out, const std::optional<T> &value) {
    if (value)
      out = *value;
  }
  static void from_json(const json &in, std::optional<T> &value) {
    if (!in.is_null())
      value = in.get<T>();
  }
};

template <typename... Ts>
struct adl_serializer<std::variant<Ts...>> {
  static void to_json(json &out, const std::variant<Ts...> &value) {
    std::visit([&](const auto &each) { out = {value.index(), each}; }, value);
  }
  static void from_json(const json &in, std::variant<Ts...> &value) {
    size_t index = 0;
    if (in.at(0) >= sizeof...(Ts))
      throw tuner::storage::Error("it has an unknown kind of work");
    const auto readIfNext = [&]<typename T>() {
      if (in.at(0) == index++)
        value = in.at(1).get<T>();
    };
    (readIfNext.template operator()<Ts>(), ...);
  }
};

template <>
struct adl_serializer<std::vector<std::byte>> {
  static void to_json(json &out, const std::vector<std::byte> &value) {
    const auto *first = reinterpret_cast<const uint8_t *>(value.data());
    out = json::binary({first, first + value.size()});
  }
  static void from_json(const json &in, std::vector<std::byte> &value) {
    const std::span bytes = std::as_bytes(std::span(in.get_binary()));
    value.assign(bytes.begin(), bytes.end());
  }
};

} // namespace nlohmann

#define TUNER_READ_MEMBER(member)                                              \
  if (const auto found = in.find(#member); found != in.end())                  \
    found->get_to(value.member);
#define TUNER_WRITE_MEMBER(member) out[#member] = value.member;
#define TUNER_STORE(Type, ...)                                                 \
  static void to_json(nlohmann::json &out, const Type &value) {                \
    NLOHMANN_JSON_PASTE(TUNER_WRITE_MEMBER, __VA_ARGS__)                       \
  }                                                                            \
  static void from_json(const nlohmann::json &in,                              \
                        std::add_lvalue_reference_t<Type> value) {             \
    NLOHMANN_JSON_PASTE(TUNER_READ_MEMBER, __VA_ARGS__)                        \
  }

namespace tuner::storage {
TUNER_STORE(TensorType, element, shape)
} // namespace tuner::storage

namespace tuner::planning {
TUNER_STORE(Task, chunk, work, microBatch)
} // namespace tuner::planning

namespace tuner::runtime {

TUNER_STORE(KernelCall, kernel, items, elements)
TUNER_STORE(Copy, bytes)
TUNER_STORE(Matmul, batch, m, n, k, transposeLhs, transposeRhs, hasBias,
            accumulate, operandElement, resultElement)
TUNER_STORE(Window, strides, dilations, padsBefore, padsAfter)
TUNER_STORE(Convolution, kind, input, filter, output, window, groups, hasBias)
TUNER_STORE(MaxPool, gradient, inputShape, outputShape, size, window)
TUNER_STORE(Attention, query, key, value, outputElement, biasShape, maskShape,
            scale, causal)
TUNER_STORE(AttentionGradient, forward, queryGradientElement,
            keyGradientElement, valueGradientElement, hasScoreGradient)
TUNER_STORE(Lookup, outer, size, inner, count)
TUNER_STORE(Gather, lookup, element)
TUNER_STORE(ScatterAdd, lookup, accumulate)
TUNER_STORE(CheckLabels, count, classes, ignoreIndex)
TUNER_STORE(CumSum, outer, size, inner, reverse, element)
TUNER_STORE(TopK, rows, size, count)
TUNER_STORE(Cost, key, flops, bytes)
TUNER_STORE(Launch, work, operands, origin, cost)

TUNER_STORE(MeshAxes, data, sharding, tensor)
TUNER_STORE(Mesh, data, sharding, tensor)
TUNER_STORE(Split, axis, units, segments)
TUNER_STORE(Layout, split, isSharded, isPerReplica)
TUNER_STORE(MachineCode::Import, name, offset)
TUNER_STORE(MachineCode, instructions, bytes, entries, imports)
TUNER_STORE(GpuCode::Phase, name, blocks, threads)
TUNER_STORE(GpuCode::Kernel, phases, scratchBytes)
TUNER_STORE(GpuCode, ptx, kernels)

TUNER_STORE(Region, offset, bytes)
TUNER_STORE(NamedTensor, name, type)
TUNER_STORE(PlacedTensor, name, type, offset, layout)
TUNER_STORE(Routine, launches)
TUNER_STORE(Job, routine, buffers, task, name)
TUNER_STORE(RunLaunches, job, begin, end)
TUNER_STORE(LoadInput, input, microBatch, offset)
TUNER_STORE(LoadRandomKey, stream, microBatch, offset)
TUNER_STORE(Transfer, peer, tag, regions)
TUNER_STORE(StartCollective::Part, source, destination, elements, element)
TUNER_STORE(StartCollective, kind, axes, parts, travelsAsF16, condition)
TUNER_STORE(FinishCollective, number)
TUNER_STORE(ReportLoss, sum, count)
TUNER_STORE(ReportOverflow, offset)
TUNER_STORE(ReportGradients, gradients)
TUNER_STORE(Constant, offset, bytes)
TUNER_STORE(MeshIndex, offset, axes)
TUNER_STORE(Stage, arenaBytes, parameters, state, constants, meshIndices, jobs,
            instructions)
TUNER_STORE(Executable, inputs, microBatches, mesh, trainable, routines, stages,
            machineCode, backend, gpuCode)
TUNER_STORE(Bundle, training, evaluation, plainLabels, model, modelFiles,
            lacksWeights)

// NOLINTEND(readability-identifier-naming)

std::vector<uint8_t> encode(const Bundle &bundle) {
  return nlohmann::json::to_cbor(bundle);
}

Bundle decode(std::span<const std::byte> bytes) {
  const auto *first = reinterpret_cast<const uint8_t *>(bytes.data());
  try {
    return nlohmann::json::from_cbor(first, first + bytes.size());
  } catch (const nlohmann::json::exception &error) {
    throw storage::Error(error.what());
  }
}

} // namespace tuner::runtime
