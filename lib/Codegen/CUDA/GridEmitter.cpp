// A total is combined in up to four stages: within a thread, by shuffles within
// a warp, through shared memory within a block, and through scratch between the
// slices of a grid.

#include "Codegen/CUDA/GridEmitter.h"

#include "Codegen/ExprEmitter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace tuner;
using arith::CmpIPredicate;

constexpr auto kGlobalSpace =
    static_cast<unsigned>(NVVM::NVVMMemorySpace::Global);
constexpr auto kSharedSpace =
    static_cast<unsigned>(NVVM::NVVMMemorySpace::Shared);
/// Suits a vector of any totals.
constexpr int64_t kTotalAlignment = 64;

namespace {

class GridEmitter : ExprEmitter {
public:
  GridEmitter(const Kernel &kernel, const Mapping &mapping, StringRef name,
              ImplicitLocOpBuilder &builder);

  runtime::GpuCode::Kernel emit() &&;

private:
  using Body = function_ref<Values(Values)>;

  /// Where a thread is in the grid.
  struct Place {
    Value thread, slice;
    /// Past the end, the last item stands in, but nothing is stored.
    Value item, hasItem;
    /// Among the threads of the item in this block.
    Value member;
  };

  Value count(int64_t value) { return scalars.integer(counterType, value); }
  Value widen(Value counter) {
    return scalars.convert(counter, b.getI64Type());
  }
  Value isBelow(Value counter, int64_t limit) {
    return arith::CmpIOp::create(b, CmpIPredicate::ult, counter, count(limit));
  }
  Value scaleAndAdd(Value counter, int64_t factor, Value addend) {
    return scalars.add(arith::MulIOp::create(b, counter, count(factor)),
                       addend);
  }
  /// Returns the quotient and the remainder.
  std::pair<Value, Value> divide(Value counter, int64_t divisor) {
    return {arith::DivUIOp::create(b, counter, count(divisor)),
            arith::RemUIOp::create(b, counter, count(divisor))};
  }

  void emitPhase(int64_t slices, function_ref<void()> body);
  void locateThread();
  Values visit(Value number, bool isTerm, Values carried, Body body);
  Values visitInner(Value vector, Values carried, Body body);
  void asFirstMember(function_ref<void()> body);

  Values emitPass(const Pass &pass);
  void finishPass(const Pass &pass, ArrayRef<Value> totals);
  Value shuffle(Value value, int64_t distance);
  Value combineInBlock(const Expr &reduction, Value total);
  Value getSharedMemory();
  Value locatePartial(ExprId id, Value slice);
  void storePartials(const Pass &pass, ArrayRef<Value> totals);
  Values loadPartials(const Pass &pass);

  const Mapping &mapping;
  /// The lanes of a total, once a row's have been combined.
  int64_t totalLanes;
  /// Dividing is far cheaper in 32 bits.
  Type counterType;
  std::string name;
  runtime::GpuCode::Kernel result;
  /// For each reduction, where its `[slices, items]` totals start in scratch.
  DenseMap<ExprId, int64_t> partials;
  LLVM::GlobalOp shared;

  LLVM::LLVMFuncOp function;
  Place place;
};

} // namespace

GridEmitter::GridEmitter(const Kernel &kernel, const Mapping &mapping,
                         StringRef name, ImplicitLocOpBuilder &builder)
    : ExprEmitter(kernel, builder, ScalarEmitter::Target::GPU),
      mapping(mapping), totalLanes(mapping.reducesRows ? 1 : mapping.lanes),
      counterType(
          b.getIntegerType(llvm::product_of(kernel.shape) < 1 << 30 ? 32 : 64)),
      name(name) {
  termsPerLane =
      mapping.countTerms() / (mapping.threadsPerItem * mapping.slices);
}

//===----------------------------------------------------------------------===//
// Threads and their points
//===----------------------------------------------------------------------===//

void GridEmitter::emitPhase(int64_t slices, function_ref<void()> body) {
  const runtime::GpuCode::Phase &phase = result.phases.emplace_back(
      name + '_' + std::to_string(result.phases.size()),
      slices * mapping.countBlocks(), mapping.countThreads());
  SmallVector<Type> pointers(kernel.listTensors().size() + 1,
                             b.getType<LLVM::LLVMPointerType>(kGlobalSpace));
  function = LLVM::LLVMFuncOp::create(
      b, phase.name,
      LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(), pointers));
  function->setAttr(NVVM::NVVMDialect::getKernelFuncAttrName(),
                    b.getUnitAttr());
  function->setAttr(
      NVVM::NVVMDialect::getMaxntidAttrName(),
      b.getDenseI32ArrayAttr(static_cast<int32_t>(phase.threads)));

  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(function.addEntryBlock(b));
  enterFunction(function.getArguments().drop_back());
  locateThread();
  visit(place.item, /*isTerm=*/false, {}, [&](const Values &) {
    body();
    return Values();
  });
  LLVM::ReturnOp::create(b, ValueRange());
}

void GridEmitter::locateThread() {
  Type word = b.getI32Type();
  place.thread =
      scalars.convert(NVVM::ThreadIdXOp::create(b, word), counterType);
  auto [slice, block] =
      divide(scalars.convert(NVVM::BlockIdXOp::create(b, word), counterType),
             mapping.countBlocks());
  place.slice = slice;
  Value inBlock;
  if (mapping.reducesRows)
    std::tie(inBlock, place.member) =
        divide(place.thread, mapping.threadsPerItem);
  else
    std::tie(place.member, inBlock) =
        divide(place.thread, mapping.itemsPerBlock);
  Value item = scaleAndAdd(block, mapping.itemsPerBlock, inBlock);
  place.hasItem = isBelow(item, mapping.countItems());
  place.item = arith::MinUIOp::create(b, item, count(mapping.countItems() - 1));
}

/// Emits `body` inside the loops of an item or of a term.
GridEmitter::Values GridEmitter::visit(Value number, bool isTerm,
                                       Values carried, Body body) {
  llvm::SaveAndRestore outer(scope);
  const Shape &sizes = isTerm ? mapping.termShape : mapping.itemShape;
  Value vector;
  for (size_t loop = inner + 1; loop-- > 0;) {
    if (kernel.isReduced[loop] != isTerm)
      continue;
    Value at;
    std::tie(number, at) = divide(number, sizes[loop]);
    if (loop == inner)
      vector = at;
    else
      scope.indices[loop] = widen(at);
  }
  return vector ? visitInner(vector, std::move(carried), body)
                : body(std::move(carried));
}

GridEmitter::Values GridEmitter::visitInner(Value vector, Values carried,
                                            Body body) {
  auto enter = [&](Value at, int64_t lanes, int64_t laneStep) {
    llvm::SaveAndRestore outer(scope);
    scope.indices[inner] = widen(at);
    scope.lanes = lanes;
    scope.laneStep = laneStep;
    return body(carried);
  };
  int64_t lanes = mapping.lanes;
  if (mapping.spacedVectors == 0)
    return enter(arith::MulIOp::create(b, vector, count(lanes)), lanes, 1);
  auto choice = scf::IfOp::create(
      b, isBelow(vector, mapping.spacedVectors),
      [&](OpBuilder &, Location) {
        auto [tile, first] = divide(vector, kWarp);
        scf::YieldOp::create(
            b, enter(scaleAndAdd(tile, kWarp * lanes, first), lanes, kWarp));
      },
      [&](OpBuilder &, Location) {
        Value skipped = count(mapping.spacedVectors * (lanes - 1));
        scf::YieldOp::create(b, enter(scalars.add(vector, skipped), 1, 1));
      });
  return choice.getResults();
}

void GridEmitter::asFirstMember(function_ref<void()> body) {
  llvm::SaveAndRestore outer(scope);
  scf::IfOp::create(
      b, arith::AndIOp::create(b, place.hasItem, isBelow(place.member, 1)),
      [&](OpBuilder &, Location) {
        body();
        scf::YieldOp::create(b);
      });
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

/// Returns the totals over this slice's terms.
GridEmitter::Values GridEmitter::emitPass(const Pass &pass) {
  hoist(pass);
  Values totals;
  for (ExprId id : pass.reductions)
    totals.push_back(emitIdentity(kernel.exprs[id], mapping.lanes));
  totals =
      emitLoop(scaleAndAdd(place.slice, mapping.threadsPerItem, place.member),
               arith::SelectOp::create(b, place.hasItem,
                                       count(mapping.countTerms()), count(0)),
               mapping.slices * mapping.threadsPerItem, totals,
               [&](Value term, Values carried) {
                 return visit(term, /*isTerm=*/true, std::move(carried),
                              [&](Values own) {
                                return accumulate(pass, std::move(own));
                              });
               });
  for (auto [id, total] : llvm::zip_equal(pass.reductions, totals)) {
    const Expr &reduction = kernel.exprs[id];
    total = combineInBlock(reduction, mapping.reducesRows
                                          ? combineLanes(reduction, total)
                                          : total);
  }
  return totals;
}

void GridEmitter::finishPass(const Pass &pass, ArrayRef<Value> totals) {
  for (auto [id, total] : llvm::zip_equal(pass.reductions, totals))
    scope.values[id] = scalars.convert(total, kernel.exprs[id].element);
  ++finishedPasses;
}

/// Returns the value of the thread whose number differs by the bit `distance`.
Value GridEmitter::shuffle(Value value, int64_t distance) {
  Type type = value.getType();
  Type word = b.getI32Type();
  int64_t count = countLanes(value) *
                  getElementTypeOrSelf(type).getIntOrFloatBitWidth() / 32;
  Value words = LLVM::BitcastOp::create(b, VectorType::get(count, word), value);
  Values taken;
  for (int64_t each : llvm::seq(count))
    taken.push_back(NVVM::ShflOp::create(
        b, word, /*thread_mask=*/scalars.integer(word, -1),
        vector::ExtractOp::create(b, words, each),
        scalars.integer(word, distance),
        /*mask_and_clamp=*/scalars.integer(word, kWarp - 1),
        NVVM::ShflKind::bfly, UnitAttr()));
  return LLVM::BitcastOp::create(
      b, type, vector::FromElementsOp::create(b, words.getType(), taken));
}

Value GridEmitter::getSharedMemory() {
  if (!shared) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(function);
    shared = LLVM::GlobalOp::create(
        b,
        LLVM::LLVMArrayType::get(b.getI64Type(),
                                 mapping.countThreads() * totalLanes),
        /*isConstant=*/false, LLVM::Linkage::Internal, name + "_totals",
        Attribute(), kTotalAlignment, kSharedSpace);
  }
  return LLVM::AddressOfOp::create(b, shared).getResult();
}

/// Gives all threads of an item the same total.
Value GridEmitter::combineInBlock(const Expr &reduction, Value total) {
  // An item's threads are `step` apart, and lie within `span`.
  int64_t step = mapping.reducesRows ? 1 : mapping.itemsPerBlock;
  int64_t span = step * mapping.threadsPerItem;
  for (; step < std::min(span, kWarp); step *= 2)
    total = combine(reduction, total, shuffle(total, step));
  if (step == span)
    return total;

  Type element = getAccumulatorType(reduction);
  Value memory = getSharedMemory();
  auto locate = [&](Value thread) {
    return widen(arith::MulIOp::create(b, thread, count(totalLanes)));
  };
  scalars.store(total, memory, element, locate(place.thread), 1);
  NVVM::Barrier0Op::create(b);
  Value first = arith::AndIOp::create(b, place.thread, count(~(span - step)));
  for (int64_t offset = 0; offset < span; offset += step) {
    Value part =
        scalars.load(memory, element, locate(scalars.add(first, count(offset))),
                     1, totalLanes);
    total = offset == 0 ? part : combine(reduction, total, part);
  }
  // The next total takes the same memory.
  NVVM::Barrier0Op::create(b);
  return total;
}

/// The address in scratch of a slice's total for the thread's item.
Value GridEmitter::locatePartial(ExprId id, Value slice) {
  int64_t bytes = totalLanes *
                  getAccumulatorType(kernel.exprs[id]).getIntOrFloatBitWidth() /
                  8;
  auto [entry, isNew] = partials.try_emplace(id, result.scratchBytes);
  if (isNew)
    result.scratchBytes += static_cast<int64_t>(llvm::alignTo(
        mapping.slices * mapping.countItems() * bytes, kTotalAlignment));
  Value scratch = function.getArguments().back();
  Value number = scaleAndAdd(slice, mapping.countItems(), place.item);
  return LLVM::GEPOp::create(
      b, scratch.getType(), b.getI8Type(), scratch,
      ValueRange(widen(scaleAndAdd(number, bytes, count(entry->second)))));
}

void GridEmitter::storePartials(const Pass &pass, ArrayRef<Value> totals) {
  asFirstMember([&] {
    for (auto [id, total] : llvm::zip_equal(pass.reductions, totals))
      scalars.store(total, locatePartial(id, place.slice),
                    getAccumulatorType(kernel.exprs[id]), index(0), 1);
  });
}

/// Returns the totals over all slices.
GridEmitter::Values GridEmitter::loadPartials(const Pass &pass) {
  Values totals;
  for (ExprId id : pass.reductions) {
    const Expr &reduction = kernel.exprs[id];
    Values own = emitLoop(
        place.member, count(mapping.slices), mapping.threadsPerItem,
        emitIdentity(reduction, totalLanes), [&](Value slice, Values carried) {
          Value part = scalars.load(locatePartial(id, slice),
                                    getAccumulatorType(reduction), index(0), 1,
                                    totalLanes);
          return Values{combine(reduction, carried.front(), part)};
        });
    totals.push_back(combineInBlock(reduction, own.front()));
  }
  return totals;
}

runtime::GpuCode::Kernel GridEmitter::emit() && {
  auto storeRow = [&] { asFirstMember([&] { emitStores(rowStores); }); };
  if (mapping.slices == 1) {
    emitPhase(1, [&] {
      for (const Pass &pass : passes)
        finishPass(pass, emitPass(pass));
      // A row's result may replace an operand that other threads still need.
      if (mapping.threadsPerItem > 1 && !rowStores.empty())
        NVVM::Barrier0Op::create(b);
      storeRow();
    });
    return std::move(result);
  }

  auto resumeAfter = [&](size_t done) {
    for (const Pass &pass : ArrayRef(passes).take_front(done))
      finishPass(pass, loadPartials(pass));
  };
  for (size_t level : llvm::seq(passes.size()))
    emitPhase(mapping.slices, [&] {
      resumeAfter(level);
      storePartials(passes[level], emitPass(passes[level]));
    });
  if (!rowStores.empty())
    emitPhase(1, [&] {
      resumeAfter(passes.size());
      storeRow();
    });
  return std::move(result);
}

runtime::GpuCode::Kernel tuner::emitGrids(const Kernel &kernel,
                                          const Mapping &mapping,
                                          StringRef name,
                                          ImplicitLocOpBuilder &b) {
  return GridEmitter(kernel, mapping, name, b).emit();
}
