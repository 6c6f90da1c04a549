// The items that threads share out are the points of the loops that are not
// reduced, with the innermost taken in chunks. One thread makes all of an
// item's passes.

#include "Codegen/CPU/KernelEmitter.h"

#include "Codegen/ExprEmitter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace tuner;

namespace {

class KernelEmitter : ExprEmitter {
public:
  KernelEmitter(const Kernel &kernel, ImplicitLocOpBuilder &builder,
                int64_t registerLanes);

  int64_t countItems() const { return llvm::product_of(itemShape); }
  void emit(Value operands, Value begin, Value end);

private:
  void emitItem(Value item);
  void emitRow();
  void emitPass(const Pass &pass);
  Values emitReducedLoops(const Pass &pass, size_t loop, Values totals);

  /// The lanes of a full vector, and the points of the innermost loop in an
  /// item.
  int64_t width = 1, chunk = 1;
  Shape itemShape;
};

} // namespace

KernelEmitter::KernelEmitter(const Kernel &kernel,
                             ImplicitLocOpBuilder &builder,
                             int64_t registerLanes)
    : ExprEmitter(kernel, builder, ScalarEmitter::Target::CPU) {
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
  for (auto [size, reduced] : llvm::zip_equal(kernel.shape, kernel.isReduced)) {
    itemShape.push_back(reduced ? 1 : size);
    termsPerLane *= reduced ? size : 1;
  }
  if (kernel.isReduced[inner])
    termsPerLane /= width;
  itemShape[inner] = llvm::divideCeilSigned(itemShape[inner], chunk);
}

KernelEmitter::Values
KernelEmitter::emitReducedLoops(const Pass &pass, size_t loop, Values totals) {
  if (loop > inner)
    return accumulate(pass, std::move(totals));
  if (!kernel.isReduced[loop])
    return emitReducedLoops(pass, loop + 1, std::move(totals));
  hoist(pass);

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
    if (acrossLanes)
      total = combineLanes(reduction, total);
    scope.values[id] = scalars.convert(total, reduction.element);
  }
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
  Values pointers;
  for (auto number :
       llvm::seq(static_cast<int32_t>(kernel.listTensors().size())))
    pointers.push_back(LLVM::LoadOp::create(
        b, pointer,
        LLVM::GEPOp::create(b, pointer, pointer, operands,
                            ArrayRef<LLVM::GEPArg>(number))));
  enterFunction(pointers);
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
