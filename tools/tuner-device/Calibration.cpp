// Each figure of the device governs one kind of launch. It is set so that the
// cost model gives the total time that the benchmarks' launches of that kind
// took.

#include "tuner-device/Calibration.h"

#include "Analysis/CostModel.h"
#include "Support/Quantities.h"
#include "mlir/IR/Builders.h"
#include "tuner-device/Benchmarks.h"
#include "tuner/Runtime/Trainer.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/TargetParser/Host.h"

using namespace tuner;

namespace {

enum Kind : uint8_t {
  kMatmul,
  kNarrowMatmul,
  kAttention,
  kConvolution,
  kArithmetic,
  kTraffic,
  kKinds
};

struct Figure {
  StringRef key;
  /// Empty for a share.
  StringRef unit;
  std::optional<double> &value;
};

} // namespace

static Kind classify(const Work &work) {
  constexpr double kManyOperationsForEachByte = 2;
  if (work.flops == 0)
    return work.operations > kManyOperationsForEachByte * work.bytes
               ? kArithmetic
               : kTraffic;
  if (work.isAttention || work.isConvolution)
    return work.isAttention ? kAttention : kConvolution;
  return work.format == Work::Format::F32 ? kMatmul : kNarrowMatmul;
}

static std::array<Figure, kKinds> listFigures(Device &device) {
  return {{{"f32_rate", "FLOP/s", device.f32Rate},
           {"bf16_rate", "FLOP/s", device.bf16.rate},
           {"attention_rate", "FLOP/s", device.attentionRate},
           {"convolution_share", "", device.convolutionShare},
           {"pointwise_rate", "op/s", device.pointwiseRate},
           {"memory_bandwidth", "B/s", device.memoryBandwidth}}};
}

/// Every launch depends on the bandwidth too, so this takes some rounds.
static void fit(Device &device, ArrayRef<Measurement> measurements) {
  constexpr int kRounds = 40;
  constexpr double kFirstRate = 1e11;
  // Keeps a figure that no longer matters from growing without end.
  constexpr double kLargestRate = 1e15;
  device.bestShare = 1;
  for (const Figure &figure : listFigures(device))
    figure.value = figure.unit.empty() ? 1 : kFirstRate;
  for (int round = 0; round < kRounds; ++round) {
    CostModel model(device, Constants());
    std::array<double, kKinds> predicted{};
    std::array<double, kKinds> measured{};
    for (const auto &[work, seconds] : measurements) {
      predicted[classify(work)] += model.timeWork(work);
      measured[classify(work)] += seconds;
    }
    for (auto [kind, figure] : llvm::enumerate(listFigures(device)))
      figure.value = std::min(*figure.value * predicted[kind] / measured[kind],
                              figure.unit.empty() ? 1 : kLargestRate);
  }
}

FailureOr<Device> tuner::calibrate(MLIRContext &context, int threads) {
  runtime::setThreadCount(threads);
  FailureOr<Device> device =
      Device::getBuiltin("cpu", UnknownLoc::get(&context));
  FailureOr<std::vector<Measurement>> measurements = runBenchmarks(context);
  if (failed(device) || failed(measurements))
    return failure();
  fit(*device, *measurements);

  Builder builder(&context);
  NamedAttrList fields(device->fields);
  auto set = [&](StringRef key, const Twine &text) {
    fields.set(key, builder.getStringAttr(text));
  };
  set("name", llvm::sys::getHostCPUName() + "-x" + Twine(threads));
  set("description", "A CPU as measured on " + Twine(threads) +
                         (threads == 1 ? " thread" : " threads"));
  set("best_share", "1");
  for (const auto &[key, unit, value] : listFigures(*device))
    set(key, unit.empty() ? llvm::formatv("{0:f3}", *value).str()
                          : abbreviate(*value) + unit.str());
  // One process cannot measure the messages between two.
  fields.set("unverified", builder.getStrArrayAttr({"link_bandwidth"}));
  device->fields = fields.getDictionary(&context);
  return device;
}
