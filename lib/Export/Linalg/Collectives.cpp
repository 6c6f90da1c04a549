// Collectives, in the shard dialect.

#include "Codegen/ScalarEmitter.h"
#include "Export/Linalg/Lowering.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Shard/IR/ShardDialect.h"
#include "mlir/Dialect/Shard/IR/ShardOps.h"

using namespace tuner;

constexpr StringLiteral kGrid = "tuner.mesh";
constexpr std::array kAxes = {MeshAxes::Data, MeshAxes::Sharding,
                              MeshAxes::Tensor};

static SmallVector<shard::GridAxis> getGridAxes(MeshAxes axes) {
  SmallVector<shard::GridAxis> numbers;
  for (auto [number, axis] : llvm::enumerate(kAxes))
    if (bitEnumContainsAny(axes, axis))
      numbers.push_back(static_cast<shard::GridAxis>(number));
  return numbers;
}

void tuner::declareGrid(ModuleOp module, MeshAttr mesh) {
  module.getContext()->loadDialect<shard::ShardDialect>();
  auto builder = OpBuilder::atBlockBegin(module.getBody());
  shard::GridOp::create(builder, module.getLoc(), kGrid,
                        {mesh.getData(), mesh.getSharding(), mesh.getTensor()});
}

Value tuner::lowerMeshIndex(LoopBuilder &b, MeshIndexOp op, MeshAttr mesh) {
  ScalarEmitter scalars(b);
  Value rank = scalars.integer(b.getIndexType(), 0);
  for (shard::GridAxis axis : getGridAxes(mesh.keepProper(op.getAxes()))) {
    Value size = scalars.integer(rank.getType(), mesh.countRanks(kAxes[axis]));
    Value index =
        shard::ProcessMultiIndexOp::create(b, kGrid, axis).getResult()[0];
    rank = scalars.add(arith::MulIOp::create(b, rank, size), index);
  }
  return b.map({}, op.getType(), [&](ValueRange) { return b.fromIndex(rank); });
}

/// Along the one axis of `flat`.
static Value communicate(LoopBuilder &b, ExchangeKind kind, Value flat,
                         int64_t resultSize, MeshAxes axes, int64_t ranks) {
  using shard::ReductionKind;
  if (ranks == 1)
    return flat;
  SmallVector<shard::GridAxis> numbers = getGridAxes(axes);
  RankedTensorType type = typeOf(flat);
  APInt axis(64, 0);
  if (kind == ExchangeKind::Gather)
    return b.slice(shard::AllGatherOp::create(
                       b, type.clone({type.getNumElements() * ranks}), kGrid,
                       numbers, flat, axis),
                   0, resultSize);
  if (kind == ExchangeKind::ScatterSum)
    return shard::ReduceScatterOp::create(
        b, type.clone({resultSize}), kGrid, numbers,
        b.embed(flat, resultSize * ranks, 0, 1, 0), ReductionKind::Sum, axis);
  return shard::AllReduceOp::create(
      b, flat, kGrid, numbers,
      kind == ExchangeKind::Max ? ReductionKind::Max : ReductionKind::Sum);
}

SmallVector<Value> tuner::lowerExchange(LoopBuilder &b, ExchangeOp op,
                                        MeshAttr mesh) {
  auto exchange = [&] {
    SmallVector<Value> results;
    for (auto [input, output] : llvm::zip(op.getInputs(), op.getOutputs())) {
      Value flat = b.reshape(input, countElements(input));
      flat = communicate(
          b, op.getKind(), op.getAsF16() ? b.cast(flat, b.getF16Type()) : flat,
          countElements(output), op.getAxes(), mesh.countRanks(op.getAxes()));
      results.push_back(
          b.reshape(b.cast(flat, elementOf(output)), shapeOf(output)));
    }
    return results;
  };
  if (!op.getCondition())
    return exchange();
  auto branch = scf::IfOp::create(b, op.getResultTypes(),
                                  b.extract(op.getCondition(), {}),
                                  /*withElseRegion=*/true);
  b.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(b, exchange());
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, llvm::map_to_vector(op.getOutputs(), [&](Value each) {
                         return b.fill(typeOf(each), 0);
                       }));
  return branch.getResults();
}
