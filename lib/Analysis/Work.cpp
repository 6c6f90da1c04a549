#include "Analysis/Work.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InterleavedRange.h"
#include "llvm/Support/xxhash.h"

using namespace tuner;

static double sizeOf(Value value) {
  return static_cast<double>(countBytes(value.getType()));
}

static bool isConvolution(Operation *op) {
  return isa<ConvolutionOp, ConvolutionInputGradOp, ConvolutionFilterGradOp>(
      op);
}

Work Work::get(Operation *op) {
  auto contraction = dyn_cast<ContractionOpInterface>(op);
  if (!contraction || op->getNumOperands() == 0)
    return {};
  Work work{.flops = contraction.getFlops(),
            .isConvolution = ::isConvolution(op)};
  for (Value result : op->getResults())
    if (isSupportedTensor(result.getType()))
      work.outputs += static_cast<double>(countElements(result));
  if (Type element = getElementTypeOrSelf(op->getOperand(0));
      isa<BFloat16Type, Float16Type>(element))
    work.format = element.isBF16() ? Format::BF16 : Format::FP16;
  TypeSwitch<Operation *>(op).Case<AttentionOp, AttentionGradOp>(
      [&](auto attention) {
        work.flops /= attention.getCausal() ? 2 : 1;
        work.isAttention = true;
      });
  return work;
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

/// About how many vector instructions an expression takes.
static double weigh(const Expr &expr) {
  constexpr double kRounding = 5;
  constexpr double kDivision = 6;
  constexpr double kScalar = 8;
  constexpr double kPolynomial = 24;
  constexpr double kLibrary = 150;
  if (expr.kind == Expr::Kind::Load)
    return expr.access.strides.back() > 1 ? kScalar : 1;
  if (expr.kind == Expr::Kind::Convert)
    return expr.element.isBF16() ? kRounding : 1;
  if (!expr.op)
    return 1;
  if (isa<LogOp, SinOp, CosOp, PowOp>(expr.op))
    return kLibrary;
  if (isa<ExpOp, TanhOp, SigmoidOp, ErfOp, UniformOp>(expr.op))
    return kPolynomial;
  return isa<DivOp, SqrtOp>(expr.op) ? kDivision : 1;
}

namespace {
struct ExprUse {
  /// One bit each.
  uint32_t loops = 0, passes = 0;
  /// The passes that must come first.
  unsigned level = 0;
};
} // namespace

static uint32_t getBit(size_t number) {
  return 1U << std::min<size_t>(number, 31);
}

/// For each expression. Only reductions and what is stored have their passes.
static SmallVector<ExprUse> findUses(const Kernel &kernel) {
  uint32_t reduced = 0;
  for (auto [loop, isReduced] : llvm::enumerate(kernel.isReduced))
    reduced |= isReduced ? getBit(loop) : 0;
  SmallVector<ExprUse> uses;
  for (const Expr &expr : kernel.exprs) {
    ExprUse use;
    for (auto [loop, stride] : llvm::enumerate(expr.access.strides))
      use.loops |= stride != 0 ? getBit(loop) : 0;
    for (ExprId operand : expr.operands) {
      use.loops |= uses[operand].loops &
                   (kernel.exprs[operand].isReduction() ? ~reduced : ~0U);
      use.level = std::max(use.level, uses[operand].level);
    }
    if (expr.isReduction())
      use.passes = getBit(use.level++);
    uses.push_back(use);
  }
  for (const Store &store : kernel.stores)
    if (!kernel.exprs[store.value].isReduction())
      uses[store.value].passes |= getBit(uses[store.value].level);
  return uses;
}

/// An expression is computed once for each point of the loops that it depends
/// on, and again in each pass over the reduced loops that needs it.
static double countOperations(const Kernel &kernel) {
  SmallVector<ExprUse> uses = findUses(kernel);
  double operations = 0;
  for (auto [expr, use] : llvm::reverse(llvm::zip_equal(kernel.exprs, uses))) {
    for (ExprId operand : expr.operands)
      if (!kernel.exprs[operand].isReduction())
        uses[operand].passes |= use.passes;
    double count = weigh(expr) * llvm::popcount(use.passes);
    for (auto [loop, size] : llvm::enumerate(kernel.shape))
      count *= use.loops & getBit(loop) ? static_cast<double>(size) : 1;
    operations += count;
  }
  return operations;
}

/// A pool looks at its taps one by one.
static double countOperations(const LibraryCall &call) {
  constexpr double kForEachTap = 40;
  auto count = [](Value output, ArrayRef<int64_t> window) {
    return kForEachTap * static_cast<double>(countElements(output) *
                                             llvm::product_of(window));
  };
  if (auto pool = dyn_cast<MaxPoolOp>(call.op))
    return count(pool, pool.getSize());
  if (auto pool = dyn_cast<MaxPoolGradOp>(call.op))
    return count(pool.getGradient(), pool.getSize());
  return 0;
}

/// A convolution works on copies with the channels last, but for an image with
/// its few. What other calls need does not grow with their operands.
static int64_t estimateScratch(Operation *op) {
  constexpr int64_t kImageChannels = 3;
  if (!isConvolution(op))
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
  if (const auto *call = std::get_if<LibraryCall>(group)) {
    static_cast<Work &>(*this) = Work::get(call->op);
    scratchBytes = estimateScratch(call->op);
  }
  bytes =
      std::visit([](const auto &each) { return countTraffic(each); }, *group);
  operations = std::visit(
      [](const auto &each) { return countOperations(each); }, *group);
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

Collective Collective::get(ExchangeOp exchange) {
  ExchangeKind kind = exchange.getKind();
  Collective collective{.isAllReduce = kind == ExchangeKind::Sum ||
                                       kind == ExchangeKind::Max};
  for (Value value : kind == ExchangeKind::Gather
                         ? ValueRange(exchange.getOutputs())
                         : ValueRange(exchange.getInputs()))
    collective.bytes += sizeOf(value) / (exchange.getAsF16() ? 2 : 1);
  return collective;
}
