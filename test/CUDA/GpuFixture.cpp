#include "CUDA/GpuFixture.h"

#include "Runtime/Conversion.h"
#include "Runtime/Memory.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace tuner::runtime::cuda {

/// A float made of these bytes is NaN.
constexpr std::byte kPoison{0xff};
constexpr int64_t kScratchAlignment = 256;

static bool isNarrow(ElementType element) {
  return element == ElementType::BF16 || element == ElementType::F16;
}

/// Calls `body` with a value of the C++ type. Does not take bf16 or f16.
template <typename Body>
static void visitType(ElementType element, Body body) {
  switch (element) {
  case ElementType::I8:
    return body(int8_t{});
  case ElementType::I16:
    return body(int16_t{});
  case ElementType::I32:
    return body(int32_t{});
  case ElementType::I64:
    return body(int64_t{});
  case ElementType::F32:
    return body(float{});
  case ElementType::F64:
    return body(double{});
  default:
    return body(uint8_t{});
  }
}

Operand::Operand(const Values &values, ElementType element)
    : element(element), bytes(values.size() * sizeOf(element)) {
  if (isNarrow(element)) {
    const std::vector<float> floats(values.begin(), values.end());
    (element == ElementType::BF16 ? roundToBF16 : roundToF16)(
        floats.data(), reinterpret_cast<uint16_t *>(bytes.data()),
        std::ssize(floats));
    return;
  }
  visitType(element, [&]<typename T>(T) {
    std::ranges::transform(values, reinterpret_cast<T *>(bytes.data()),
                           [](double value) { return static_cast<T>(value); });
  });
}

Operand Operand::result(const TensorType &type) {
  Operand operand({}, type.element);
  operand.bytes.assign(type.countBytes(), kPoison);
  operand.isWritten = true;
  return operand;
}

Operand Operand::updated(const Values &values) {
  Operand operand(values);
  operand.isWritten = true;
  return operand;
}

Values Operand::getValues() const {
  Values values(bytes.size() / sizeOf(element));
  if (isNarrow(element))
    widen(element, bytes.data(), ElementType::F64,
          reinterpret_cast<std::byte *>(values.data()), std::ssize(values));
  else
    visitType(element, [&]<typename T>(T) {
      const auto *first = reinterpret_cast<const T *>(bytes.data());
      std::transform(first, first + values.size(), values.begin(),
                     [](T value) { return static_cast<double>(value); });
    });
  return values;
}

testing::AssertionResult Operand::matches(const Values &expected,
                                          double tolerance) const {
  return areClose(getValues(), expected, element, tolerance);
}

testing::AssertionResult Operand::hasBitsOf(const Operand &expected) const {
  if (bytes.size() != expected.bytes.size())
    return testing::AssertionFailure() << "the sizes differ";
  const auto difference = std::ranges::mismatch(bytes, expected.bytes).in1;
  if (difference == bytes.end())
    return testing::AssertionSuccess();
  const int64_t i = (difference - bytes.begin()) / sizeOf(element);
  return testing::AssertionFailure()
         << "element " << i << " is " << getValues()[i]
         << ", and lacks the bits of " << expected.getValues()[i];
}

namespace {

/// A copy on the GPU, between bytes that no launch may change.
class GuardedBuffer {
public:
  /// The copy has exactly the alignment that is asked for, up to 256.
  GuardedBuffer(const Gpu &gpu, std::span<const std::byte> content,
                int64_t alignment)
      : gpu(gpu), guardBytes(alignment),
        image(content.size() + (2 * guardBytes), kPoison),
        memory(gpu.allocate(std::ssize(image), "a test")) {
    std::ranges::copy(content, image.begin() + guardBytes);
    gpu.copy(image.data(), memory.get(), std::ssize(image));
    gpu.finish();
  }

  std::byte *data() const { return memory.get() + guardBytes; }

  std::vector<std::byte> download() {
    gpu.copy(memory.get(), image.data(), std::ssize(image));
    gpu.finish();
    const auto begin = image.begin() + guardBytes;
    const auto end = image.end() - guardBytes;
    EXPECT_EQ(std::count(image.begin(), begin, kPoison), guardBytes)
        << "the launch wrote before the start";
    EXPECT_EQ(std::count(end, image.end(), kPoison), guardBytes)
        << "the launch wrote past the end";
    return {begin, end};
  }

private:
  const Gpu &gpu;
  int64_t guardBytes;
  std::vector<std::byte> image;
  std::shared_ptr<std::byte> memory;
};

} // namespace

static void runAsGraph(const Gpu &gpu, const std::function<void()> &enqueue) {
  TUNER_CUDA(cuStreamBeginCapture, gpu.getStream(),
             CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  EXPECT_NO_THROW(enqueue());
  CUgraph captured = nullptr;
  TUNER_CUDA(cuStreamEndCapture, gpu.getStream(), &captured);
  const Owned<CUgraph> graph(captured);
  CUgraphExec instantiated = nullptr;
  TUNER_CUDA(cuGraphInstantiateWithFlags, &instantiated, graph.get(), 0);
  const Owned<CUgraphExec> executable(instantiated);
  TUNER_CUDA(cuGraphLaunch, executable.get(), gpu.getStream());
  gpu.finish();
}

ElementType GpuTest::pickGpuFloatType() {
  return std::array{ElementType::F32, ElementType::BF16,
                    ElementType::F16}[pick(0, 2)];
}

Operand GpuTest::pickOperand(const TensorType &type) {
  return Operand(pickValues(type.countElements()), type.element);
}

Operands GpuTest::runOnGpu(Task &task, Operands operands) {
  std::vector<GuardedBuffer> buffers;
  std::vector<void *> pointers;
  for (const Operand &operand : operands)
    pointers.push_back(
        buffers.emplace_back(gpu, operand.bytes, kAlignment).data());
  GuardedBuffer scratch(gpu, std::vector(task.getScratchBytes(), kPoison),
                        kScratchAlignment);

  runAsGraph(gpu, [&] { task.run(pointers.data(), scratch.data()); });

  scratch.download();
  for (size_t i = 0; i < operands.size(); ++i) {
    SCOPED_TRACE("operand " + std::to_string(i));
    std::vector<std::byte> bytes = buffers[i].download();
    EXPECT_TRUE(operands[i].isWritten || bytes == operands[i].bytes)
        << "the launch changed an input";
    operands[i].bytes = std::move(bytes);
  }
  return operands;
}

Operands GpuTest::runOnCpu(Task &task, Operands operands) {
  std::vector<void *> pointers;
  for (Operand &operand : operands) {
    // Even an empty operand has an address.
    operand.bytes.reserve(1);
    pointers.push_back(operand.bytes.data());
  }
  run(task, pointers);
  return operands;
}

Operands GpuTest::expectClose(Task &task, Task &reference,
                              const Operands &operands, double tolerance) {
  Operands widened = operands;
  for (Operand &operand : widened)
    if (isNarrow(operand.element))
      operand = Operand(operand.getValues());
  const Operands expected = runOnCpu(reference, widened);
  Operands actual = runOnGpu(task, operands);
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i].isWritten)
      continue;
    EXPECT_TRUE(actual[i].matches(expected[i].getValues(), tolerance))
        << "in operand " << i;
  }
  return actual;
}

void GpuTest::expectSameBits(Task &task, Task &reference,
                             const Operands &operands) {
  const Operands expected = runOnCpu(reference, operands);
  const Operands actual = runOnGpu(task, operands);
  for (size_t i = 0; i < operands.size(); ++i)
    EXPECT_TRUE(actual[i].hasBitsOf(expected[i])) << "in operand " << i;
}

} // namespace tuner::runtime::cuda
