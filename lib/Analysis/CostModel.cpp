// A roofline: a launch takes its fixed overhead, and then the longer of its
// arithmetic and its memory traffic.

#include "Analysis/CostModel.h"

#include "tuner/Device/Device.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InterleavedRange.h"
#include "llvm/Support/xxhash.h"

using namespace tuner;

// The shares of a device's peaks that software reaches, and its overheads. They
// are round figures, which have not been fitted to any device.
constexpr double kContractionEfficiency = 0.7;
constexpr double kAttentionEfficiency = 0.45;
constexpr double kMemoryEfficiency = 0.8;
constexpr double kLinkEfficiency = 0.8;
constexpr double kLaunchSeconds = 4e-6;
constexpr double kLinkSeconds = 10e-6;

// The generic device, which also fills the gaps in a description.
constexpr double kF32Rate = 20e12;
constexpr double kNarrowRate = 200e12;
constexpr double kMemoryBandwidth = 1.5e12;
constexpr double kLinkBandwidth = 100e9;

static double sizeOf(Value value) {
  return static_cast<double>(countBytes(value.getType()));
}

double tuner::countFlops(Operation *op) {
  auto contraction = dyn_cast<ContractionOpInterface>(op);
  if (!contraction)
    return 0;
  bool isCausal = TypeSwitch<Operation *, bool>(op)
                      .Case<AttentionOp, AttentionGradOp>(
                          [](auto attention) { return attention.getCausal(); })
                      .Default(false);
  return contraction.getFlops() * (isCausal ? 0.5 : 1);
}

/// Each tensor travels once, or as much of it as the loops touch.
static double countTraffic(const Kernel &kernel) {
  llvm::SmallDenseMap<Value, double, 8> loaded;
  auto measure = [&](Value tensor, const Access &access) {
    double share =
        1 / std::max(static_cast<double>(countElements(tensor)), 1.0);
    for (auto [size, stride] : llvm::zip_equal(kernel.shape, access.strides))
      share *= stride == 0 ? 1 : static_cast<double>(size);
    return share;
  };
  double bytes = 0;
  for (const Expr &expr : kernel.exprs) {
    if (!expr.tensor)
      continue;
    double &share = loaded[expr.tensor];
    double more = std::min(measure(expr.tensor, expr.access), 1 - share);
    share += more;
    bytes += more * sizeOf(expr.tensor);
  }
  for (const Store &store : kernel.stores)
    bytes += std::min(measure(store.tensor, store.access), 1.0) *
             sizeOf(store.tensor);
  return bytes;
}

static double countTraffic(const LibraryCall &call) {
  // These touch only the rows that they name.
  if (isa<GatherOp>(call.op))
    return 2 * sizeOf(call.op->getResult(0));
  if (isa<ScatterAddOp>(call.op) && call.addend)
    return 3 * sizeOf(call.op->getOperand(0));
  double bytes = call.addend ? sizeOf(call.addend) : 0;
  for (Value value :
       llvm::concat<Value>(call.op->getOperands(), call.op->getResults()))
    bytes += sizeOf(value);
  return bytes;
}

/// A convolution works on copies with the channels last, but for an image with
/// its few. What other calls need does not grow with their operands.
static int64_t estimateScratch(Operation *op) {
  constexpr int64_t kImageChannels = 3;
  if (!isa<ConvolutionOp, ConvolutionInputGradOp, ConvolutionFilterGradOp>(op))
    return 0;
  int64_t bytes = 0;
  for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults()))
    if (auto type = cast<ShapedType>(value.getType());
        type.getRank() > 1 && type.getDimSize(1) > kImageChannels)
      bytes += countBytes(type);
  return bytes;
}

LaunchWork::LaunchWork(const Routine &routine, size_t launch) {
  if (launch >= routine.getGroups().size()) {
    size_t buffer = routine.getOperands(launch).front();
    bytes = 2 * static_cast<double>(routine.getBuffers()[buffer].bytes);
    return;
  }
  group = &routine.getGroups()[launch];
  bytes =
      std::visit([](const auto &each) { return countTraffic(each); }, *group);
  if (const auto *call = std::get_if<LibraryCall>(group)) {
    flops = countFlops(call->op);
    scratchBytes = estimateScratch(call->op);
  }
}

std::string LaunchWork::getKey() const {
  std::string text;
  llvm::raw_string_ostream stream(text);
  stream << bytes;
  StringRef name = "copy";
  if (const auto *kernel = std::get_if<Kernel>(group)) {
    name = "kernel";
    stream << llvm::interleaved_array(kernel->shape)
           << llvm::interleaved_array(kernel->isReduced);
    for (const Expr &expr : kernel->exprs)
      stream << static_cast<int>(expr.kind) << expr.element
             << llvm::interleaved_array(expr.access.strides)
             << (expr.op ? expr.op->getName().getStringRef() : "");
  } else if (const auto *call = std::get_if<LibraryCall>(group)) {
    name = call->op->getName().stripDialect();
    stream << llvm::interleaved_array(call->op->getOperandTypes())
           << llvm::interleaved_array(call->op->getResultTypes())
           << call->op->getPropertiesAsAttribute();
  }
  return llvm::formatv("{0} {1:x-16}", name, llvm::xxh3_64bits(text));
}

FailureOr<CostModel> CostModel::get(ModuleOp module) {
  FailureOr<Device> device = Device::getAttached(module);
  if (failed(device))
    return failure();
  CostModel model;
  double narrow = device->f32Rate.value_or(kNarrowRate);
  model.f32Rate = kContractionEfficiency * device->f32Rate.value_or(kF32Rate);
  model.bf16Rate = kContractionEfficiency * device->bf16.rate.value_or(narrow);
  model.fp16Rate = kContractionEfficiency * device->fp16.rate.value_or(narrow);
  model.memoryRate =
      kMemoryEfficiency * device->memoryBandwidth.value_or(kMemoryBandwidth);
  model.linkRate =
      kLinkEfficiency * device->linkBandwidth.value_or(kLinkBandwidth);
  model.attentionFactor = kAttentionEfficiency / kContractionEfficiency;
  model.launchSeconds = kLaunchSeconds;
  if (DictionaryAttr entries =
          TunerDialect::ProfileAttrHelper(module.getContext()).getAttr(module))
    model.adoptProfile(entries);
  return model;
}

/// Takes the overhead from the shortest launch, and the rates from the totals.
void CostModel::adoptProfile(DictionaryAttr entries) {
  profile = entries;
  double flops = 0;
  double flopSeconds = 0;
  double bytes = 0;
  double byteSeconds = 0;
  for (NamedAttribute entry : entries) {
    ArrayRef<double> figures = cast<DenseF64ArrayAttr>(entry.getValue());
    launchSeconds = std::min(launchSeconds, figures[0]);
    (figures[1] > 0 ? flopSeconds : byteSeconds) += figures[0];
    flops += figures[1];
    bytes += figures[1] > 0 ? 0 : figures[2];
  }
  if (flopSeconds > 0) {
    f32Rate = bf16Rate = fp16Rate = flops / flopSeconds;
    attentionFactor = 1;
  }
  if (byteSeconds > 0 && bytes > 0)
    memoryRate = bytes / byteSeconds;
}

double CostModel::getRate(Operation *contraction) const {
  Type element = contraction->getNumOperands() > 0
                     ? getElementTypeOrSelf(contraction->getOperand(0))
                     : Type();
  double rate = f32Rate;
  if (isa_and_nonnull<BFloat16Type, Float16Type>(element))
    rate = element.isBF16() ? bf16Rate : fp16Rate;
  return isa<AttentionOp, AttentionGradOp>(contraction) ? rate * attentionFactor
                                                        : rate;
}

double CostModel::getFlopsPerByte(Operation *contraction) const {
  return getRate(contraction) / memoryRate;
}

double CostModel::timeLaunch(const LaunchWork &work) const {
  if (profile)
    if (auto measured = profile.getAs<DenseF64ArrayAttr>(work.getKey()))
      return measured[0];
  double seconds = work.bytes / memoryRate;
  if (work.flops > 0)
    seconds = std::max(
        seconds, work.flops / getRate(std::get<LibraryCall>(*work.group).op));
  return launchSeconds + seconds;
}

double CostModel::timeMessage(double bytes) const {
  return kLinkSeconds + (bytes / linkRate);
}

/// On a ring, a rank passes on all but its own share of the whole: once to
/// gather or scatter, and twice to do both.
double CostModel::timeCollective(ExchangeOp exchange, MeshAttr mesh) const {
  ExchangeKind kind = exchange.getKind();
  double whole = 0;
  for (Value value : kind == ExchangeKind::Gather
                         ? ValueRange(exchange.getOutputs())
                         : ValueRange(exchange.getInputs()))
    whole += sizeOf(value) / (exchange.getAsF16() ? 2 : 1);
  auto ranks = static_cast<double>(mesh.countRanks(exchange.getAxes()));
  bool isTwice = kind == ExchangeKind::Sum || kind == ExchangeKind::Max;
  return (isTwice ? 2 : 1) * timeMessage(whole * (ranks - 1) / ranks);
}
