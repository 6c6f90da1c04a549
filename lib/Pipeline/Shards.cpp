// Sharded weights and gradients travel block by block, so that a rank holds
// only a block or two of them whole.

#include "Analysis/Blocks.h"
#include "Pipeline/Buckets.h"
#include "Pipeline/Steps.h"

using namespace tuner;

namespace {

class ShardScheduler {
public:
  explicit ShardScheduler(const PlanSource &source)
      : source(source),
        blocks(findParameterBlocks(ForwardChain(source.dataflow))),
        limit(getBucketBytes(source, MeshAxes::Sharding)) {}

  /// Each bucket starts where the one before it is first needed.
  void joinGathers(JobBuilder &job) {
    job.eraseDeadOps();
    auto gathers = llvm::filter_to_vector(
        job.getBlock().getOps<ExchangeOp>(),
        [](ExchangeOp op) { return op.getAxes() == MeshAxes::Sharding; });
    auto buckets = fillBuckets(ArrayRef(gathers), limit, [&](ExchangeOp op) {
      Value shard = op.getInputs().front();
      if (auto cast = shard.getDefiningOp<CastOp>())
        shard = cast.getInput();
      SlotOp slot = job.getSource(cast<BlockArgument>(shard));
      return std::pair(blocks.lookup(slot.getLabelAttr()), op.getType(0));
    });
    IRMapping joined;
    for (auto [index, bucket] : llvm::enumerate(buckets))
      join(bucket, buckets[std::max<size_t>(index, 1) - 1].front(), joined);
    job.replaceValues(joined);
    for (ExchangeOp gather : gathers)
      gather.erase();
  }

  void scatterGradients(JobBuilder &job) {
    SmallVector<SlotOp> slots = job.listSumsInOrder();
    auto describe = [&](SlotOp slot) {
      return std::pair(blocks.lookup(slot.getLabelAttr()),
                       job.getSum(slot).getType());
    };
    for (ArrayRef<SlotOp> bucket :
         fillBuckets(ArrayRef(slots), limit, describe)) {
      auto sums = llvm::map_to_vector(
          bucket, [&](SlotOp slot) { return job.getSum(slot); });
      OpBuilder builder(sums.back().getContext());
      builder.setInsertionPointAfterValue(sums.back());
      TensorBuilder b(builder, sums.back().getLoc());
      ValueRange shards = exchangeGradients(b, source, ExchangeKind::ScatterSum,
                                            sums, MeshAxes::Sharding);
      for (auto [index, shard] : llvm::enumerate(shards)) {
        SlotOp slot = bucket[index];
        slot.setTensorType(typeOf(shard));
        job.getSum(slot) = shard;
      }
    }
  }

private:
  /// Has one gather, just before `place`, do the work of `bucket`.
  static void join(ArrayRef<ExchangeOp> bucket, Operation *place,
                   IRMapping &wholes) {
    SmallVector<Value> shards;
    SmallVector<Type> types;
    for (ExchangeOp gather : bucket) {
      shards.push_back(gather.getInputs().front());
      types.push_back(gather.getType(0));
      if (Operation *cast = shards.back().getDefiningOp())
        cast->moveBefore(place);
    }
    OpBuilder builder(place);
    auto joined = ExchangeOp::create(builder, shards.front().getLoc(), types,
                                     ExchangeKind::Gather, shards,
                                     MeshAxes::Sharding, /*as_f16=*/false,
                                     /*condition=*/nullptr);
    for (auto [gather, whole] : llvm::zip_equal(bucket, joined.getOutputs()))
      wholes.map(gather->getResult(0), whole);
  }

  const PlanSource &source;
  DenseMap<Attribute, size_t> blocks;
  int64_t limit;
};

} // namespace

void tuner::exchangeShardsByBlock(const PlanSource &source,
                                  StageBuilders &stages) {
  auto sharding = source.getDeclared<ShardingAttr>();
  if (!sharding)
    return;
  ShardScheduler scheduler(source);
  for (StageBuilder &stage : stages) {
    for (JobKind kind : {JobKind::Prologue, JobKind::Count})
      scheduler.joinGathers(stage.getJob(kind));
    for (int64_t chunk : stage.getChunks()) {
      for (JobKind kind : {JobKind::Forward, JobKind::Backward})
        scheduler.joinGathers(stage.getJob(kind, chunk));
      if (sharding.getStage() >= 2)
        scheduler.scatterGradients(stage.getJob(JobKind::Backward, chunk));
    }
  }
}
