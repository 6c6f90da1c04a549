// The norm of all gradients, in which each element counts once.

#include "Pipeline/Votes.h"

using namespace tuner;

static Value sumSquares(StageBuilder &stage) {
  const PlanSource &source = stage.getSource();
  MeshAxes axes = source.mesh.keepProper(MeshAxes::Sharding | MeshAxes::Tensor);
  JobBuilder &job = stage.getJob(JobKind::Measure);
  TensorBuilder b = job.at(stage.getOp().getLoc());
  Value sum =
      b.splat(RankedTensorType::get({}, b.getBuilder().getF32Type()), 0);
  for (SlotOp slot : stage.listSlots(SlotKind::Gradient)) {
    Value gradient = job.read(slot);
    int64_t copies = source.mesh.countRanks(
        bitEnumClear(axes, source.getDividedAxes(slot.getLabelAttr())));
    sum = b.add(sum, b.div(b.total(b.mul(gradient, gradient)),
                           static_cast<double>(copies)));
  }
  return b.sumOverRanks(sum, axes).front();
}

void tuner::measureGradients(StageBuilders &stages) {
  SmallVector<Vote> votes;
  for (StageBuilder &stage : stages) {
    stage.squaredNorm = stage.addScalarSlot();
    votes.push_back({sumSquares(stage), stage.squaredNorm});
  }
  sumOverStages(stages, JobKind::Measure, votes);
}
