// The launches that move elements, find them, or add them up along an axis.

#include "Runtime/CUDA/Builtins/Kernels/Indexing.h"
#include "Runtime/CUDA/Builtins/Builtins.h"
#include "Runtime/CUDA/Builtins/Sort.h"

#include <numeric>

namespace tuner::runtime::cuda {
namespace {

/// Notes the first value that is out of range as a fault.
class RangeCheck {
public:
  RangeCheck(Gpu &gpu, const Lookup &lookup, FaultSite site)
      : RangeCheck(gpu, site,
                   {.count = lookup.count,
                    .begin = -lookup.size,
                    .end = lookup.size}) {}

  RangeCheck(Gpu &gpu, const CheckLabels &check, FaultSite site)
      : RangeCheck(gpu, site,
                   {.count = check.count,
                    .end = check.classes,
                    .exception = check.ignoreIndex,
                    .hasException = true}) {}

  void run(const void *values) const {
    RangeCheckArguments bound = arguments;
    bound.values = static_cast<const int64_t *>(values);
    gpu.launchWith(kernel, cover(bound.count > 0 ? kThreads : 0), bound);
  }

private:
  RangeCheck(Gpu &gpu, FaultSite site, RangeCheckArguments range)
      : gpu(gpu), kernel(gpu.findKernel(kIndexingPtx, "checkRange")),
        arguments(range) {
    arguments.site = site.number;
    arguments.faultSite = &site.fault->site;
    arguments.faultValue = &site.fault->value;
  }

  const Gpu &gpu;
  CUfunction kernel;
  RangeCheckArguments arguments;
};

/// Sorts the indices, which brings the updates of each row together.
class ScatterAddTask final : public Task {
public:
  ScatterAddTask(Gpu &gpu, const ScatterAdd &scatter, FaultSite site)
      : gpu(gpu), scatter(scatter), check(gpu, scatter.lookup, site),
        sort(gpu, scatter.lookup),
        kernel(gpu.findKernel(kIndexingPtx, "scatterAdd")) {}

  int64_t getScratchBytes() const override { return sort.getScratchBytes(); }

  void run(void *const *operands, std::byte *scratch) override {
    const auto [outer, size, inner, count] = scatter.lookup;
    check.run(operands[1]);
    if (!scatter.accumulate)
      gpu.zero(operands[2], outer * size * inner * int64_t{sizeof(float)});
    gpu.launchWith(
        kernel, cover(outer * count * inner),
        ScatterAddArguments{.updates = static_cast<const float *>(operands[0]),
                            .indices = sort.run(operands[1], scratch),
                            .table = static_cast<float *>(operands[2]),
                            .outer = outer,
                            .size = size,
                            .inner = inner,
                            .count = count});
  }

private:
  const Gpu &gpu;
  ScatterAdd scatter;
  RangeCheck check;
  Sort sort;
  CUfunction kernel;
};

class TopKTask final : public Task {
public:
  TopKTask(Gpu &gpu, const TopK &top) : sort(gpu, top) {}

  int64_t getScratchBytes() const override { return sort.getScratchBytes(); }

  void run(void *const *operands, std::byte *scratch) override {
    sort.run(operands[0], scratch, static_cast<int64_t *>(operands[1]));
  }

private:
  Sort sort;
};

} // namespace

std::unique_ptr<Task> prepare(Gpu &gpu, const Gather &gather, FaultSite site) {
  constexpr int64_t kWidestLoad = 16;
  const Lookup lookup = gather.lookup;
  const int64_t rowBytes = lookup.inner * sizeOf(gather.element);
  const int64_t unitBytes = std::gcd(rowBytes, kWidestLoad);
  const int64_t units = rowBytes / unitBytes;
  CUfunction kernel =
      gpu.findKernel(kIndexingPtx, "gather" + std::to_string(unitBytes));
  const RangeCheck check(gpu, lookup, site);
  return makeTask([=, &gpu](void *const *operands) {
    check.run(operands[1]);
    gpu.launchWith(
        kernel, cover(lookup.outer * lookup.count * units),
        GatherArguments{.table = operands[0],
                        .indices = static_cast<const int64_t *>(operands[1]),
                        .result = operands[2],
                        .outer = lookup.outer,
                        .size = lookup.size,
                        .inner = units,
                        .count = lookup.count});
  });
}

std::unique_ptr<Task> prepare(Gpu &gpu, const ScatterAdd &scatter,
                              FaultSite site) {
  return std::make_unique<ScatterAddTask>(gpu, scatter, site);
}

std::unique_ptr<Task> prepare(Gpu &gpu, const CheckLabels &check,
                              FaultSite site) {
  const RangeCheck range(gpu, check, site);
  return makeTask([range](void *const *operands) { range.run(operands[0]); });
}

static const char *getKernelName(const CumSum &sum) {
  switch (sum.element) {
  case ElementType::I32:
    return "cumSumI32";
  case ElementType::I64:
    return "cumSumI64";
  case ElementType::F32:
    return "cumSumF32";
  case ElementType::F64:
    return "cumSumF64";
  default:
    throw storage::Error("cumsum needs i32, i64, f32 or f64 elements");
  }
}

std::unique_ptr<Task> prepare(Gpu &gpu, const CumSum &sum) {
  CUfunction kernel = gpu.findKernel(kIndexingPtx, getKernelName(sum));
  return makeTask([=, &gpu](void *const *operands) {
    gpu.launchWith(kernel, cover(sum.outer * sum.inner),
                   CumSumArguments{.input = operands[0],
                                   .result = operands[1],
                                   .outer = sum.outer,
                                   .size = sum.size,
                                   .inner = sum.inner,
                                   .reverse = sum.reverse});
  });
}

std::unique_ptr<Task> prepare(Gpu &gpu, const TopK &top) {
  if (top.count > top.size)
    throw storage::Error("cannot take the " + std::to_string(top.count) +
                         " largest of " + std::to_string(top.size) +
                         " elements");
  return std::make_unique<TopKTask>(gpu, top);
}

} // namespace tuner::runtime::cuda
