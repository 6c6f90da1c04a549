#include "Runtime/CPU/Precision.h"

#include "Runtime/Conversion.h"
#include "Runtime/Memory.h"
#include "Runtime/Parallel.h"

#include <array>

namespace tuner::runtime {

namespace {

/// Runs a task whose operands or result are f32 where the launch has bf16.
class ConvertingTask final : public Task {
public:
  ConvertingTask(const Contraction &contraction, Precision precision,
                 std::unique_ptr<Task> task)
      : task(std::move(task)), operandCount(contraction.hasBias ? 4 : 3) {
    layout.add(this->task->getScratchBytes());
    if (precision.operands != contraction.precision.operands) {
      stage(kLhs, contraction.lhsElements);
      stage(kRhs, contraction.rhsElements);
    }
    if (precision.result != contraction.precision.result)
      stage(kResult, contraction.countResultElements());
  }

  int64_t getScratchBytes() const override { return layout.getBytes(); }

  void run(void *const *operands, std::byte *scratch) override {
    std::array<void *, 4> staged{};
    std::copy_n(operands, operandCount, staged.begin());
    const WideCopy *result = nullptr;
    for (const WideCopy &copy : copies) {
      float *wide = getFloats(scratch, copy.offset);
      staged[copy.operand] = wide;
      if (copy.operand == kResult) {
        result = &copy;
        continue;
      }
      const auto *narrow = static_cast<uint16_t *>(operands[copy.operand]);
      parallelFor(copy.threads, copy.elements, [&](int64_t begin, int64_t end) {
        widenBF16(narrow + begin, wide + begin, end - begin);
      });
    }
    task->run(staged.data(), scratch);
    if (!result)
      return;
    const float *wide = getFloats(scratch, result->offset);
    auto *narrow = static_cast<uint16_t *>(operands[kResult]);
    parallelFor(result->threads, result->elements,
                [&](int64_t begin, int64_t end) {
                  roundToBF16(wide + begin, narrow + begin, end - begin);
                });
  }

private:
  struct WideCopy {
    ContractionOperand operand;
    int64_t elements;
    Offset offset;
    int threads;
  };

  void stage(ContractionOperand operand, int64_t elements) {
    copies.push_back({.operand = operand,
                      .elements = elements,
                      .offset = layout.addFloats(elements),
                      .threads = chooseThreads(elements)});
  }

  std::unique_ptr<Task> task;
  size_t operandCount;
  ScratchLayout layout;
  std::vector<WideCopy> copies;
};

} // namespace

/// Every sum has no terms, which leaves the bias. The result is f32.
static std::unique_ptr<Task> prepareEmptySums(const Contraction &contraction) {
  return makeTask([contraction](void *const *operands) {
    auto *result = static_cast<float *>(operands[kResult]);
    const int64_t elements = contraction.countResultElements();
    if (!contraction.accumulate)
      std::fill_n(result, elements, 0.0F);
    if (!contraction.hasBias)
      return;
    const auto *bias = static_cast<const float *>(operands[kBias]);
    for (int64_t i = 0; i < elements; ++i)
      result[i] += bias[i / contraction.inner % contraction.channels];
  });
}

std::unique_ptr<Task> prepareContraction(const Contraction &contraction,
                                         const TaskFactory &factory) {
  Precision precision = contraction.precision;
  std::unique_ptr<Task> task;
  if (contraction.lhsElements == 0 || contraction.rhsElements == 0 ||
      contraction.countResultElements() == 0) {
    precision.result = ElementType::F32;
    task = prepareEmptySums(contraction);
  } else if (precision.operands == ElementType::BF16) {
    task = factory(precision);
  }
  if (!task) {
    precision = {};
    task = factory(precision);
  }
  return std::make_unique<ConvertingTask>(contraction, precision,
                                          std::move(task));
}

} // namespace tuner::runtime
