// Turns a matmul into one that cuBLASLt has a fast kernel for, and copies each
// operand that differs between the two through scratch.

#include "Runtime/CUDA/Blas.h"

#include "Runtime/CUDA/BlasPlan.h"
#include "Runtime/CUDA/Builtins/Builtins.h"
#include "Runtime/Memory.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace tuner::runtime::cuda {
namespace {

enum Operand : uint8_t { kLhs, kRhs, kResult, kBias };

/// An operand, as it lies in memory.
struct Matrices {
  ElementType element;
  int64_t count, rows, columns;

  int64_t getMatrixBytes() const { return rows * columns * sizeOf(element); }
  Rows getRows(void *data, int64_t matrix) const {
    return {.data =
                static_cast<std::byte *>(data) + (matrix * getMatrixBytes()),
            .element = element,
            .pitch = columns};
  }

  bool operator==(const Matrices &) const = default;
};

} // namespace

static Matrices describeOperand(const Matmul &matmul, Operand operand,
                                ElementType biasElement) {
  const auto describe = [&](int64_t rows, int64_t columns, bool isTransposed) {
    return Matrices{matmul.operandElement, matmul.batch,
                    isTransposed ? columns : rows,
                    isTransposed ? rows : columns};
  };
  if (operand == kLhs)
    return describe(matmul.m, matmul.k, matmul.transposeLhs);
  if (operand == kRhs)
    return describe(matmul.k, matmul.n, matmul.transposeRhs);
  if (operand == kResult)
    return {matmul.resultElement, matmul.batch, matmul.m, matmul.n};
  return {biasElement, 1, 1, matmul.hasBias ? matmul.n : 0};
}

/// Copies what both shapes have, and fills up the destination with zeros.
static void copyMatrices(Gpu &gpu, const Matrices &from, void *source,
                         const Matrices &to, void *destination) {
  const int64_t rows = std::min(from.rows, to.rows);
  const int64_t columns = std::min(from.columns, to.columns);
  if (rows == 0 || columns == 0)
    return gpu.zero(destination, to.count * to.getMatrixBytes());
  if (from.rows == to.rows)
    return convert(gpu, from.getRows(source, 0), to.getRows(destination, 0),
                   to.count * rows, columns);
  const int64_t rowBytes = to.columns * sizeOf(to.element);
  for (int64_t matrix = 0; matrix < to.count; ++matrix) {
    const Rows copy = to.getRows(destination, matrix);
    convert(gpu, from.getRows(source, matrix), copy, rows, columns);
    gpu.zero(static_cast<std::byte *>(copy.data) + (rows * rowBytes),
             (to.rows - rows) * rowBytes);
  }
}

namespace {

/// An operand as the launch has it, and as cuBLASLt takes it.
struct Staging {
  Matrices given, taken;
  Offset offset = 0;

  bool isCopied() const { return given != taken; }
};

class MatmulTask final : public Task {
public:
  MatmulTask(Gpu &gpu, cublasLtHandle_t handle, const Matmul &matmul,
             const Matmul &adapted)
      : gpu(gpu), matmul(matmul), plan(handle, adapted) {
    // Only the start of scratch has the alignment that the workspace needs.
    layout.add(plan.getWorkspaceBytes());
    for (const Operand operand : {kLhs, kRhs, kResult, kBias}) {
      Staging &staging = stagings[operand];
      staging = {describeOperand(matmul, operand, ElementType::F32),
                 describeOperand(adapted, operand, adapted.resultElement)};
      if (staging.isCopied())
        staging.offset =
            layout.add(staging.taken.count * staging.taken.getMatrixBytes());
    }
  }

  int64_t getScratchBytes() const override { return layout.getBytes(); }

  void run(void *const *operands, std::byte *scratch) override {
    const auto stage = [&](Operand operand, bool isRead) -> void * {
      const Staging &staging = stagings[operand];
      if (!staging.isCopied())
        return operands[operand];
      if (isRead)
        copyMatrices(gpu, staging.given, operands[operand], staging.taken,
                     scratch + staging.offset);
      return scratch + staging.offset;
    };
    const void *lhs = stage(kLhs, true);
    const void *rhs = stage(kRhs, true);
    const void *bias = matmul.hasBias ? stage(kBias, true) : nullptr;
    void *result = stage(kResult, matmul.accumulate);
    plan.run(gpu.getStream(), lhs, rhs, result, bias, scratch);
    if (const Staging &staging = stagings[kResult]; staging.isCopied())
      copyMatrices(gpu, staging.taken, result, staging.given,
                   operands[kResult]);
  }

private:
  Gpu &gpu;
  Matmul matmul;
  BlasPlan plan;
  std::array<Staging, 4> stagings{};
  ScratchLayout layout;
};

/// Adds the product to rows of f32 that start as the bias.
class SeparateBiasTask final : public Task {
public:
  SeparateBiasTask(Gpu &gpu, const Matmul &matmul, std::unique_ptr<Task> adder)
      : gpu(gpu), matmul(matmul), adder(std::move(adder)) {
    layout.add(this->adder->getScratchBytes());
    sumOffset = layout.addFloats(matmul.batch * matmul.m * matmul.n);
  }

  int64_t getScratchBytes() const override { return layout.getBytes(); }

  void run(void *const *operands, std::byte *scratch) override {
    const int64_t rows = matmul.batch * matmul.m;
    const Rows sum{scratch + sumOffset, ElementType::F32, matmul.n};
    convert(gpu, {operands[kBias], ElementType::F32, /*pitch=*/0}, sum, rows,
            matmul.n);
    const std::array own = {operands[kLhs], operands[kRhs], sum.data};
    adder->run(own.data(), scratch);
    if (!matmul.accumulate)
      return convert(gpu, sum,
                     {operands[kResult], matmul.resultElement, matmul.n}, rows,
                     matmul.n);
    const std::array terms = {static_cast<std::byte *>(operands[kResult]),
                              scratch + sumOffset};
    reduce(gpu, {}, {terms}, {std::span(terms).first(1)}, rows * matmul.n);
  }

private:
  Gpu &gpu;
  Matmul matmul;
  std::unique_ptr<Task> adder;
  ScratchLayout layout;
  Offset sumOffset = 0;
};

} // namespace

/// A copy takes time in proportion to two of the sizes, and launches take some
/// whatever they are, while the gain is in proportion to all three.
static bool gainsByPadding(const Matmul &matmul, int64_t paddedSize) {
  const double products = static_cast<double>(matmul.m) *
                          static_cast<double>(matmul.n) *
                          static_cast<double>(matmul.k);
  return matmul.operandElement != ElementType::F32 &&
         std::min({matmul.m, matmul.n, matmul.k}) >= paddedSize &&
         products >= std::pow(4 * paddedSize, 3);
}

static Matmul adapt(Matmul matmul, int64_t paddedSize) {
  // A bias takes the result's type, and f16 lacks the range for it.
  if (matmul.resultElement != matmul.operandElement ||
      (matmul.hasBias && matmul.resultElement == ElementType::F16))
    matmul.resultElement = ElementType::F32;
  // A product of zeros leaves the sum so far to cuBLASLt.
  matmul.k = std::max<int64_t>(matmul.k, 1);

  // The rows that matter are those in memory, so an axis needs padding only if
  // it is the last of some operand.
  if (gainsByPadding(matmul, paddedSize)) {
    const auto pad = [](int64_t &size, ElementType element) {
      constexpr int64_t kRowAlignment = 16;
      size = roundUp(size, kRowAlignment / sizeOf(element));
    };
    pad(matmul.transposeLhs ? matmul.m : matmul.k, matmul.operandElement);
    pad(matmul.transposeRhs ? matmul.k : matmul.n, matmul.operandElement);
    pad(matmul.n, matmul.resultElement);
  }
  return matmul;
}

Blas::Blas(Gpu &gpu, int64_t paddedSize)
    : gpu(gpu), paddedSize(paddedSize), handle(createBlasHandle()) {
  loadElementwiseKernels(gpu);
}

std::unique_ptr<Task> Blas::prepare(const Matmul &matmul) {
  if (matmul.batch == 0 || matmul.m == 0 || matmul.n == 0)
    return makeTask([](void *const *) {});
  const auto plan = [&](const Matmul &wanted) {
    return std::make_unique<MatmulTask>(gpu, handle.get(), wanted,
                                        adapt(wanted, paddedSize));
  };
  if (!matmul.hasBias)
    return plan(matmul);

  Matmul adder = matmul;
  adder.hasBias = false;
  adder.accumulate = true;
  adder.resultElement = ElementType::F32;
  const auto separate = [&] {
    return std::make_unique<SeparateBiasTask>(gpu, matmul, plan(adder));
  };
  // Products with a vector have kernels of their own, without an epilogue.
  if (std::min({matmul.m, matmul.n, matmul.k}) <= 1)
    return separate();
  try {
    return plan(matmul);
  } catch (const storage::Error &) {
    return separate();
  }
}

} // namespace tuner::runtime::cuda
