// Runs tasks on whichever GPU the driver offers, and checks their results.

#ifndef TUNER_TEST_CUDA_GPUFIXTURE_H
#define TUNER_TEST_CUDA_GPUFIXTURE_H

#include "Runtime/CUDA/Gpu.h"
#include "Runtime/TestSupport.h"

#include <span>

namespace tuner::runtime::cuda {

/// A tensor on the host, as an operand has it before a launch or after it.
struct Operand {
  /// Rounds or truncates the values to the element type.
  explicit Operand(const Values &values,
                   ElementType element = ElementType::F32);

  template <typename T>
  static Operand fromBits(const std::vector<T> &elements, ElementType element) {
    Operand operand({}, element);
    const auto bytes = std::as_bytes(std::span(elements));
    operand.bytes.assign(bytes.begin(), bytes.end());
    return operand;
  }

  /// One that the launch must overwrite. It starts as NaNs.
  static Operand result(const TensorType &type);
  /// One that the launch reads and writes.
  static Operand updated(const Values &values);

  Values getValues() const;

  /// Allows for `tolerance`, and for one rounding to the element type.
  testing::AssertionResult matches(const Values &expected,
                                   double tolerance = 0) const;
  testing::AssertionResult hasBitsOf(const Operand &expected) const;

  ElementType element;
  std::vector<std::byte> bytes;
  bool isWritten = false;
};

using Operands = std::vector<Operand>;

class GpuTest : public LaunchTest {
protected:
  /// f32, bf16 or f16, which all hold what `pickValues` returns.
  ElementType pickGpuFloatType();
  Operand pickOperand(const TensorType &type);

  /// Returns the operands as the task leaves them. They are aligned no better
  /// than promised, and scratch is full of NaNs. The task runs as a graph, and
  /// the test fails if it writes to an input, or next to any buffer.
  Operands runOnGpu(Task &task, Operands operands);

  /// The same for a task of the CPU.
  static Operands runOnCpu(Task &task, Operands operands);

  /// Compares all that the tasks write. `reference` is a task of the CPU that
  /// takes f32 wherever `task` takes bf16 or f16. Returns the GPU's operands.
  Operands expectClose(Task &task, Task &reference, const Operands &operands,
                       double tolerance);

  /// Here both take the same types.
  void expectSameBits(Task &task, Task &reference, const Operands &operands);

  Gpu gpu{0};
};

} // namespace tuner::runtime::cuda

#endif // TUNER_TEST_CUDA_GPUFIXTURE_H
