#include "Codegen/ExprEmitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace tuner;

ExprEmitter::ExprEmitter(const Kernel &kernel, ImplicitLocOpBuilder &builder,
                         ScalarEmitter::Target target)
    : kernel(kernel), b(builder), scalars(builder, target),
      inner(kernel.shape.size() - 1) {
  analyze();
}

void ExprEmitter::enterFunction(ValueRange operands) {
  for (auto [tensor, pointer] : llvm::zip_equal(kernel.listTensors(), operands))
    pointers[tensor] = pointer;
  scope = {.indices = Values(kernel.shape.size()),
           .values = Values(kernel.exprs.size())};
  finishedPasses = 0;
}

void ExprEmitter::analyze() {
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

Value ExprEmitter::emitPosition(const Access &access) {
  Value position = index(access.offset);
  for (auto [stride, at] : llvm::zip_equal(access.strides, scope.indices))
    if (stride != 0)
      position =
          scalars.add(position, arith::MulIOp::create(b, at, index(stride)));
  return position;
}

Value ExprEmitter::get(ExprId id) {
  if (!scope.values[id]) {
    bool isVector = (loopsOf[id] >> inner & 1) != 0;
    scope.values[id] = emitExpr(kernel.exprs[id], isVector ? scope.lanes : 1);
  }
  return scope.values[id];
}

Value ExprEmitter::emitExpr(const Expr &expr, int64_t lanes) {
  Values operands;
  for (ExprId operand : expr.operands)
    operands.push_back(scalars.spread(get(operand), lanes));
  switch (expr.kind) {
  case Expr::Kind::Load:
    return scalars.load(pointers.at(expr.tensor), expr.element,
                        emitPosition(expr.access), getLaneStride(expr.access),
                        lanes);
  case Expr::Kind::Position: {
    Value first = scalars.spread(emitPosition(expr.access), lanes);
    if (lanes == 1)
      return first;
    SmallVector<int64_t> steps;
    for (int64_t lane : llvm::seq(lanes))
      steps.push_back(lane * getLaneStride(expr.access));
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

void ExprEmitter::hoist(ExprId id) {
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

void ExprEmitter::hoist(const Pass &pass) {
  for (ExprId id : pass.reductions)
    hoist(id);
  for (const Store *store : pass.stores)
    hoist(store->value);
}

/// Loads all before it stores any, since a result may replace an operand.
void ExprEmitter::emitStores(ArrayRef<const Store *> stores) {
  for (const Store *store : stores)
    get(store->value);
  for (const Store *store : stores)
    scalars.store(scalars.spread(get(store->value), scope.lanes),
                  pointers.at(store->tensor), elementOf(store->tensor),
                  emitPosition(store->access), getLaneStride(store->access));
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

/// An f32 total would lose the small terms of a long sum.
Type ExprEmitter::getAccumulatorType(const Expr &reduction) const {
  constexpr int64_t kMaxTermsInF32 = 4096;
  if (reduction.kind == Expr::Kind::Sum && reduction.element.isF32() &&
      termsPerLane > kMaxTermsInF32)
    return Float64Type::get(reduction.element.getContext());
  return reduction.element;
}

Value ExprEmitter::emitIdentity(const Expr &reduction, int64_t lanes) {
  bool isSum = reduction.kind == Expr::Kind::Sum;
  Type element = getAccumulatorType(reduction);
  Type type = withLanes(element, lanes);
  if (isa<FloatType>(element))
    return scalars.real(type,
                        isSum ? 0 : -std::numeric_limits<double>::infinity());
  return scalars.integer(
      type, isSum ? 0 : llvm::minIntN(element.getIntOrFloatBitWidth()));
}

Value ExprEmitter::combine(const Expr &reduction, Value total, Value term) {
  return reduction.kind == Expr::Kind::Sum ? scalars.add(total, term)
                                           : scalars.maximum(term, total);
}

Value ExprEmitter::combineLanes(const Expr &reduction, Value total) {
  if (countLanes(total) == 1)
    return total;
  vector::CombiningKind kind = vector::CombiningKind::ADD;
  if (reduction.kind == Expr::Kind::Max)
    kind = reduction.element.isInteger() ? vector::CombiningKind::MAXSI
                                         : vector::CombiningKind::MAXIMUMF;
  return vector::ReductionOp::create(b, kind, total,
                                     arith::FastMathFlags::reassoc);
}

ExprEmitter::Values ExprEmitter::accumulate(const Pass &pass, Values totals) {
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
    total = combine(reduction, total, term);
  }
  emitStores(pass.stores);
  return totals;
}

ExprEmitter::Values
ExprEmitter::emitLoop(Value begin, Value end, int64_t step, ValueRange carried,
                      function_ref<Values(Value, Values)> body) {
  auto loop = scf::ForOp::create(
      b, begin, end, scalars.integer(begin.getType(), step), carried,
      [&](OpBuilder &, Location, Value at, ValueRange current) {
        scf::YieldOp::create(b, body(at, current));
      });
  return loop.getResults();
}
