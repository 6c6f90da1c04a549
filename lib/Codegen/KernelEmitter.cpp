// The lanes of a vector always run along the innermost loop. The items that
// threads share out are the points of the loops that are not reduced, with the
// innermost taken in chunks. Each item then makes one pass over the reduced
// loops for each level of reductions that depend on each other.

#include "Codegen/KernelEmitter.h"

#include "Codegen/ScalarEmitter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace tuner;

namespace {

using Values = SmallVector<Value>;

class KernelEmitter {
public:
  KernelEmitter(const Kernel &kernel, ImplicitLocOpBuilder &builder,
                int64_t registerLanes);

  int64_t countItems() const { return llvm::product_of(itemShape); }
  void emit(Value operands, Value begin, Value end);

private:
  /// What is known inside some loops, and forgotten after them.
  struct Scope {
    /// Null for a loop that has not been entered.
    Values indices;
    /// Of the innermost loop, once it has been entered.
    int64_t lanes = 1;
    /// Null for an expression that has not been emitted.
    Values values;
  };

  /// The reductions and stores of one pass.
  struct Pass {
    SmallVector<ExprId> reductions;
    SmallVector<const Store *> stores;
  };

  void analyze();
  Value index(int64_t value) { return scalars.integer(b.getI64Type(), value); }
  Value emitPosition(const Access &access);
  Value get(ExprId id);
  Value emitExpr(const Expr &expr, int64_t lanes);
  void hoist(ExprId id);
  void emitStores(ArrayRef<const Store *> stores);

  Values emitLoop(Value begin, Value end, int64_t step, ValueRange carried,
                  function_ref<Values(Value, Values)> body);
  void emitItem(Value item);
  void emitRow();
  void emitPass(const Pass &pass);
  Values emitReducedLoops(const Pass &pass, size_t loop, Values totals);
  Values accumulate(const Pass &pass, Values totals);
  Value emitIdentity(const Expr &reduction, int64_t lanes);
  Type getAccumulatorType(const Expr &reduction) const;

  const Kernel &kernel;
  ImplicitLocOpBuilder &b;
  ScalarEmitter scalars;
  size_t inner;
  /// The lanes of a full vector, and the points of the innermost loop in an
  /// item.
  int64_t width = 1, chunk = 1;
  Shape itemShape;

  /// For each expression: the loops that it depends on, one bit each, and the
  /// number of passes that must come before it.
  SmallVector<uint32_t> loopsOf;
  SmallVector<size_t> levelOf;
  SmallVector<Pass, 3> passes;
  SmallVector<const Store *> rowStores;

  DenseMap<Value, Value> pointers;
  Scope scope;
  size_t finishedPasses = 0;
};

} // namespace

KernelEmitter::KernelEmitter(const Kernel &kernel,
                             ImplicitLocOpBuilder &builder,
                             int64_t registerLanes)
    : kernel(kernel), b(builder), scalars(builder),
      inner(kernel.shape.size() - 1) {
  constexpr int64_t kVectorsInChunk = 256;
  // A sum down columns jumps from row to row, so it takes whole cache lines.
  constexpr int64_t kColumnLanes = 64;
  int64_t length = kernel.shape[inner];
  bool sumsColumns = kernel.hasReductions() && !kernel.isReduced[inner];
  // Two registers at a time hide the latency of accumulating.
  width = std::min(length, sumsColumns && length >= 4 * kColumnLanes
                               ? kColumnLanes
                               : 2 * registerLanes);
  chunk = sumsColumns ? width : width * kVectorsInChunk;
  for (auto [size, reduced] : llvm::zip_equal(kernel.shape, kernel.isReduced))
    itemShape.push_back(reduced ? 1 : size);
  itemShape[inner] = llvm::divideCeilSigned(itemShape[inner], chunk);
  analyze();
}

void KernelEmitter::analyze() {
  auto getPass = [&](size_t level) -> Pass & {
    passes.resize(std::max(passes.size(), level + 1));
    return passes[level];
  };
  for (auto [id, expr] : llvm::enumerate(kernel.exprs)) {
    uint32_t loops = 0;
    size_t level = 0;
    for (auto [loop, stride] : llvm::enumerate(expr.access.strides))
      loops |= stride != 0 ? 1U << loop : 0;
    for (ExprId operand : expr.operands) {
      loops |= loopsOf[operand];
      level = std::max(level, levelOf[operand]);
    }
    if (expr.isReduction()) {
      getPass(level++).reductions.push_back(id);
      loops = 0;
      for (auto [loop, reduced] : llvm::enumerate(kernel.isReduced))
        loops |= reduced ? 0 : 1U << loop;
    }
    loopsOf.push_back(loops);
    levelOf.push_back(level);
  }
  for (const Store &store : kernel.stores)
    (kernel.variesInReducedLoops(store) ? getPass(levelOf[store.value]).stores
                                        : rowStores)
        .push_back(&store);
}

//===----------------------------------------------------------------------===//
// Expressions
//===----------------------------------------------------------------------===//

Value KernelEmitter::emitPosition(const Access &access) {
  Value position = index(access.offset);
  for (auto [stride, at] : llvm::zip_equal(access.strides, scope.indices))
    if (stride != 0)
      position =
          scalars.add(position, arith::MulIOp::create(b, at, index(stride)));
  return position;
}

Value KernelEmitter::get(ExprId id) {
  if (!scope.values[id]) {
    bool isVector = (loopsOf[id] >> inner & 1) != 0;
    scope.values[id] = emitExpr(kernel.exprs[id], isVector ? scope.lanes : 1);
  }
  return scope.values[id];
}

Value KernelEmitter::emitExpr(const Expr &expr, int64_t lanes) {
  Values operands;
  for (ExprId operand : expr.operands)
    operands.push_back(scalars.spread(get(operand), lanes));
  switch (expr.kind) {
  case Expr::Kind::Load:
    return scalars.load(pointers.at(expr.tensor), expr.element,
                        emitPosition(expr.access), expr.access.strides[inner],
                        lanes);
  case Expr::Kind::Position: {
    Value first = scalars.spread(emitPosition(expr.access), lanes);
    if (lanes == 1)
      return first;
    SmallVector<int64_t> steps;
    for (int64_t lane : llvm::seq(lanes))
      steps.push_back(lane * expr.access.strides[inner]);
    return scalars.add(first,
                       arith::ConstantOp::create(b, b.getI64VectorAttr(steps)));
  }
  case Expr::Kind::Constant:
    return scalars.constant(expr.constant);
  case Expr::Kind::Convert:
    return scalars.convert(operands.front(), expr.element);
  case Expr::Kind::Apply:
    return scalars.apply(expr.op, operands);
  case Expr::Kind::Sum:
  case Expr::Kind::Max:
    break;
  }
  llvm_unreachable("a reduction is needed before its pass");
}

/// Emits, before a loop, the parts of an expression that do not depend on it.
void KernelEmitter::hoist(ExprId id) {
  uint32_t entered = 0;
  for (auto [loop, at] : llvm::enumerate(scope.indices))
    entered |= at ? 1U << loop : 0;
  SmallVector<bool> isNeeded(id + 1);
  isNeeded[id] = true;
  for (ExprId each = id + 1; each-- > 0;) {
    if (!isNeeded[each] || scope.values[each])
      continue;
    if ((loopsOf[each] & ~entered) == 0 && levelOf[each] <= finishedPasses)
      get(each);
    else
      for (ExprId operand : kernel.exprs[each].operands)
        isNeeded[operand] = true;
  }
}

/// Loads all before it stores any, since a result may replace an operand.
void KernelEmitter::emitStores(ArrayRef<const Store *> stores) {
  for (const Store *store : stores)
    get(store->value);
  for (const Store *store : stores)
    scalars.store(scalars.spread(get(store->value), scope.lanes),
                  pointers.at(store->tensor), elementOf(store->tensor),
                  emitPosition(store->access), store->access.strides[inner]);
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

/// An f32 total would lose the small terms of a long sum.
Type KernelEmitter::getAccumulatorType(const Expr &reduction) const {
  constexpr int64_t kMaxTermsInF32 = 4096;
  int64_t terms = 1;
  for (auto [size, reduced] : llvm::zip_equal(kernel.shape, kernel.isReduced))
    terms *= reduced ? size : 1;
  if (kernel.isReduced[inner])
    terms /= width;
  if (reduction.kind == Expr::Kind::Sum && reduction.element.isF32() &&
      terms > kMaxTermsInF32)
    return Float64Type::get(reduction.element.getContext());
  return reduction.element;
}

Value KernelEmitter::emitIdentity(const Expr &reduction, int64_t lanes) {
  bool isSum = reduction.kind == Expr::Kind::Sum;
  Type element = getAccumulatorType(reduction);
  Type type = withLanes(element, lanes);
  if (isa<FloatType>(element))
    return scalars.real(type,
                        isSum ? 0 : -std::numeric_limits<double>::infinity());
  return scalars.integer(
      type, isSum ? 0 : llvm::minIntN(element.getIntOrFloatBitWidth()));
}

Values KernelEmitter::accumulate(const Pass &pass, Values totals) {
  for (auto [id, total] : llvm::zip_equal(pass.reductions, totals)) {
    const Expr &reduction = kernel.exprs[id];
    Value term = scalars.convert(
        scalars.spread(get(reduction.operands.front()), scope.lanes),
        getAccumulatorType(reduction));
    if (int64_t lanes = countLanes(total); scope.lanes < lanes) {
      Value padded = emitIdentity(reduction, lanes);
      for (int64_t lane : llvm::seq(scope.lanes))
        padded = vector::InsertOp::create(
            b,
            scope.lanes == 1 ? term : vector::ExtractOp::create(b, term, lane),
            padded, lane);
      term = padded;
    }
    total = reduction.kind == Expr::Kind::Sum ? scalars.add(total, term)
                                              : scalars.maximum(term, total);
  }
  emitStores(pass.stores);
  return totals;
}

Values KernelEmitter::emitReducedLoops(const Pass &pass, size_t loop,
                                       Values totals) {
  if (loop > inner)
    return accumulate(pass, std::move(totals));
  if (!kernel.isReduced[loop])
    return emitReducedLoops(pass, loop + 1, std::move(totals));
  for (ExprId id : pass.reductions)
    hoist(id);
  for (const Store *store : pass.stores)
    hoist(store->value);

  int64_t step = loop == inner ? width : 1;
  int64_t rest = kernel.shape[loop] % step;
  Value end = index(kernel.shape[loop] - rest);
  auto enter = [&](Value at, int64_t lanes, Values carried) {
    llvm::SaveAndRestore outer(scope);
    scope.indices[loop] = at;
    if (loop == inner)
      scope.lanes = lanes;
    return emitReducedLoops(pass, loop + 1, std::move(carried));
  };
  totals = emitLoop(index(0), end, step, totals, [&](Value at, Values carried) {
    return enter(at, step, std::move(carried));
  });
  return rest == 0 ? totals : enter(end, rest, totals);
}

void KernelEmitter::emitPass(const Pass &pass) {
  bool acrossLanes = kernel.isReduced[inner];
  Values totals;
  for (ExprId id : pass.reductions)
    totals.push_back(
        emitIdentity(kernel.exprs[id], acrossLanes ? width : scope.lanes));
  totals = emitReducedLoops(pass, 0, totals);

  for (auto [id, total] : llvm::zip_equal(pass.reductions, totals)) {
    const Expr &reduction = kernel.exprs[id];
    vector::CombiningKind kind = vector::CombiningKind::ADD;
    if (reduction.kind == Expr::Kind::Max)
      kind = reduction.element.isInteger() ? vector::CombiningKind::MAXSI
                                           : vector::CombiningKind::MAXIMUMF;
    if (acrossLanes)
      total = vector::ReductionOp::create(b, kind, total,
                                          arith::FastMathFlags::reassoc);
    scope.values[id] = scalars.convert(total, reduction.element);
  }
}

//===----------------------------------------------------------------------===//
// Items
//===----------------------------------------------------------------------===//

Values KernelEmitter::emitLoop(Value begin, Value end, int64_t step,
                               ValueRange carried,
                               function_ref<Values(Value, Values)> body) {
  auto loop = scf::ForOp::create(
      b, begin, end, index(step), carried,
      [&](OpBuilder &, Location, Value at, ValueRange current) {
        scf::YieldOp::create(b, body(at, current));
      });
  return loop.getResults();
}

/// Emits all that happens at one point, or vector, of the loops not reduced.
void KernelEmitter::emitRow() {
  llvm::SaveAndRestore outer(finishedPasses);
  for (const Pass &pass : passes) {
    emitPass(pass);
    ++finishedPasses;
  }
  emitStores(rowStores);
}

void KernelEmitter::emitItem(Value item) {
  llvm::SaveAndRestore outer(scope);
  for (size_t loop = inner + 1; loop-- > 0;) {
    if (kernel.isReduced[loop])
      continue;
    scope.indices[loop] =
        arith::RemUIOp::create(b, item, index(itemShape[loop]));
    item = arith::DivUIOp::create(b, item, index(itemShape[loop]));
  }
  if (kernel.isReduced[inner])
    return emitRow();

  Value chunkNumber = std::exchange(scope.indices[inner], Value());
  for (const Store &store : kernel.stores)
    hoist(store.value);
  auto enter = [&](Value at, int64_t lanes) {
    llvm::SaveAndRestore outer(scope);
    scope.indices[inner] = at;
    scope.lanes = lanes;
    emitRow();
    return Values();
  };
  int64_t rest = kernel.shape[inner] % width;
  Value wholeEnd = index(kernel.shape[inner] - rest);
  Value begin = arith::MulIOp::create(b, chunkNumber, index(chunk));
  Value end =
      arith::MinUIOp::create(b, scalars.add(begin, index(chunk)), wholeEnd);
  emitLoop(begin, end, width, {},
           [&](Value at, const Values &) { return enter(at, width); });
  if (rest == 0)
    return;
  Value isLast = arith::CmpIOp::create(b, arith::CmpIPredicate::eq, chunkNumber,
                                       index(itemShape[inner] - 1));
  scf::IfOp::create(b, isLast, [&](OpBuilder &, Location) {
    scf::YieldOp::create(b, enter(wholeEnd, rest));
  });
}

void KernelEmitter::emit(Value operands, Value begin, Value end) {
  Type pointer = operands.getType();
  for (auto [number, tensor] : llvm::enumerate(kernel.listTensors()))
    pointers[tensor] = LLVM::LoadOp::create(
        b, pointer,
        LLVM::GEPOp::create(
            b, pointer, pointer, operands,
            ArrayRef<LLVM::GEPArg>(static_cast<int32_t>(number))));
  scope.indices.resize(kernel.shape.size());
  scope.values.resize(kernel.exprs.size());
  emitLoop(begin, end, 1, {}, [&](Value item, const Values &) {
    emitItem(item);
    return Values();
  });
}

int64_t tuner::emitKernel(const Kernel &kernel, StringRef name, ModuleOp module,
                          int64_t registerLanes) {
  auto b = ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
  Type i64 = b.getI64Type();
  auto function = func::FuncOp::create(
      b, name,
      b.getFunctionType({b.getType<LLVM::LLVMPointerType>(), i64, i64}, {}));
  b.setInsertionPointToEnd(function.addEntryBlock());
  KernelEmitter emitter(kernel, b, registerLanes);
  emitter.emit(function.getArgument(0), function.getArgument(1),
               function.getArgument(2));
  func::ReturnOp::create(b);
  return emitter.countItems();
}
