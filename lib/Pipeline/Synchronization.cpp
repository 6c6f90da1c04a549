// The sums of gradients and buffers over ranks at the end of a step.

#include "Pipeline/Buckets.h"
#include "Pipeline/Steps.h"
#include "llvm/ADT/SetVector.h"

#include <map>

using namespace tuner;

namespace {

struct PendingGradient {
  SlotOp slot;
  /// Its latest form in the job, once it has one.
  Value value;
  /// Whether another stage adds to it, so that it is final only at the end.
  bool isTied = false;
};

} // namespace

/// In the order in which they become final.
static SmallVector<PendingGradient> listGradients(StageBuilder &stage) {
  JobBuilder &reduce = stage.getJob(JobKind::Reduce);
  llvm::SetVector<Operation *> latestFirst;
  for (int64_t chunk : stage.getChunks())
    for (JobKind kind : {JobKind::BackwardWeight, JobKind::Backward})
      latestFirst.insert_range(
          llvm::reverse(stage.getJob(kind, chunk).listSumsInOrder()));
  SmallVector<PendingGradient> gradients;
  for (auto slot :
       llvm::map_range(llvm::reverse(latestFirst), llvm::CastTo<SlotOp>))
    if (slot.getKind() == SlotKind::Gradient && !reduce.isAccumulating(slot))
      gradients.push_back({slot});
  for (SlotOp slot : reduce.listSumsInOrder())
    gradients.push_back({.slot = slot, .isTied = true});
  return gradients;
}

static void exchange(StageBuilder &stage, ExchangeKind kind, MeshAxes axes,
                     ArrayRef<PendingGradient *> gradients) {
  JobBuilder &job = stage.getJob(JobKind::Synchronize);
  for (PendingGradient *gradient : gradients)
    if (!gradient->value)
      gradient->value = job.read(gradient->slot);
  auto describe = [](const PendingGradient *gradient) {
    return std::pair(gradient->isTied, gradient->value.getType());
  };
  for (ArrayRef<PendingGradient *> bucket : fillBuckets(
           gradients, getBucketBytes(stage.getSource(), axes), describe)) {
    TensorBuilder b = job.at(stage.getOp().getLoc());
    auto terms =
        llvm::map_to_vector(bucket, [](const PendingGradient *gradient) {
          return gradient->value;
        });
    ValueRange sums =
        exchangeGradients(b, stage.getSource(), kind, terms, axes);
    for (auto [gradient, sum] : llvm::zip_equal(bucket, sums))
      gradient->value = sum;
  }
}

/// Turns the whole gradients into working copies, and gives the rank its shard.
static void scatter(StageBuilder &stage,
                    MutableArrayRef<PendingGradient> gradients) {
  exchange(stage, ExchangeKind::ScatterSum, MeshAxes::Sharding,
           llvm::to_vector(llvm::make_pointer_range(gradients)));
  for (PendingGradient &gradient : gradients) {
    Attribute symbol = gradient.slot.getLabelAttr();
    Location loc = stage.demote(gradient.slot).getLoc();
    gradient.slot = stage.getSlot(SlotKind::Gradient, symbol,
                                  gradient.value.getType(), loc);
  }
}

void tuner::synchronizeGradients(StageBuilder &stage) {
  const PlanSource &source = stage.getSource();
  SmallVector<PendingGradient> gradients = listGradients(stage);
  auto sharding = source.getDeclared<ShardingAttr>();
  if (sharding && sharding.getStage() == 1)
    scatter(stage, gradients);

  std::map<MeshAxes, SmallVector<PendingGradient *>> byAxes;
  for (PendingGradient &gradient : gradients) {
    Attribute symbol = gradient.slot.getLabelAttr();
    bool staysLocal =
        source.getDeclared<LocalSGDAttr>() || source.isCompressed(symbol);
    gradient.slot.setSharded(static_cast<bool>(sharding));
    gradient.slot.setPerReplica(staysLocal);
    MeshAxes axes = source.mesh.keepProper(
        bitEnumSet(staysLocal ? MeshAxes::None : MeshAxes::Data,
                   MeshAxes::Tensor, source.partialGradients.contains(symbol)));
    if (axes != MeshAxes::None)
      byAxes[axes].push_back(&gradient);
  }
  for (auto &[axes, members] : byAxes)
    exchange(stage, ExchangeKind::Sum, axes, members);
  for (const PendingGradient &gradient : gradients)
    if (gradient.value)
      stage.getJob(JobKind::Synchronize).write(gradient.slot, gradient.value);
}

void tuner::synchronizeBuffers(StageBuilder &stage) {
  const PlanSource &source = stage.getSource();
  MeshAxes axes = source.mesh.keepProper(kReplicaAxes);
  auto buffers = llvm::filter_to_vector(
      stage.listSlots(SlotKind::Parameter),
      [&](SlotOp slot) { return stage.isAssigned(slot); });
  if (axes == MeshAxes::None || buffers.empty())
    return;
  JobBuilder &job = stage.getJob(JobKind::Synchronize);
  TensorBuilder b = job.at(stage.getOp().getLoc());
  // In f64, replicas that agree keep their value exactly.
  auto terms = llvm::map_to_vector(buffers, [&](SlotOp slot) {
    return b.cast(job.read(slot), b.getBuilder().getF64Type());
  });
  for (auto [slot, sum] : llvm::zip_equal(buffers, b.sumOverRanks(terms, axes)))
    job.write(
        slot,
        b.cast(b.div(sum, static_cast<double>(source.mesh.countRanks(axes))),
               slot.getTensorType().getElementType()));
}
