#include "Export/Counts.h"

using namespace tuner;

static double sizeOf(Type tensor) {
  return static_cast<double>(countBytes(tensor));
}

static double sizeOfSlot(Value slot) {
  return sizeOf(slot.getDefiningOp<SlotOp>().getTensorType());
}

static void countWork(SubprogramOp subprogram, double runs,
                      StageCounts &counts) {
  subprogram.walk([&](Operation *op) {
    if (auto contraction = dyn_cast<ContractionOpInterface>(op)) {
      double flops = runs * contraction.getFlops();
      counts.flops += flops;
      if (elementOf(op->getOperand(0)).getIntOrFloatBitWidth() <= 16)
        counts.narrowFlops += flops;
    }
    auto cast = dyn_cast<CastOp>(op);
    if (cast && holdsFloats(cast.getInput()) && holdsFloats(cast))
      counts.castBytes +=
          sizeOf(cast.getInput().getType()) + sizeOf(cast.getType());
  });
}

/// What a backward job reads that was there when the forward job ended.
static double countSavedBytes(StageOp stage) {
  DenseSet<Value> arriveLater;
  DenseSet<Value> read;
  bool isForBackward = false;
  for (Operation &op : llvm::reverse(*stage.getBody())) {
    if (auto job = dyn_cast<JobOp>(op))
      isForBackward = job.getBindOp().isBackward();
    if (auto receive = dyn_cast<ReceiveOp>(op); receive && isForBackward)
      arriveLater.insert_range(receive.getSlots());
  }
  for (BindOp binding : stage.getOps<BindOp>()) {
    if (!binding.isBackward())
      continue;
    read.insert_range(binding.getReads());
    arriveLater.insert_range(binding.getWrites());
  }
  double bytes = 0;
  for (SlotOp slot : stage.getOps<SlotOp>())
    if (slot.getLifetime() == Lifetime::MicroBatch && read.contains(slot) &&
        !arriveLater.contains(slot))
      bytes += sizeOfSlot(slot);
  return bytes;
}

SmallVector<StageCounts> tuner::countStages(PlanOp plan) {
  SymbolTable symbols(plan.getParentOp());
  auto ranks = static_cast<double>(plan.getRanks().countRanks());
  SmallVector<StageCounts> stages;
  for (StageOp stage : plan.getOps<StageOp>()) {
    StageCounts &counts = stages.emplace_back();
    counts.savedBytes = countSavedBytes(stage);
    for (SlotOp slot : stage.getOps<SlotOp>())
      if (slot.getKind() == SlotKind::Gradient)
        counts.parameters +=
            static_cast<double>(slot.getTensorType().getNumElements());
    for (BindOp binding : stage.getOps<BindOp>())
      countWork(symbols.lookup<SubprogramOp>(binding.getCallee()),
                ranks * binding.getResult().getNumUses(), counts);
    for (SendOp send : stage.getOps<SendOp>())
      if (send.getMicroBatch() == 0)
        for (Value slot : send.getSlots())
          counts.sentBytes += sizeOfSlot(slot);
  }
  return stages;
}

double tuner::countTrainable(ModuleOp module) {
  double elements = 0;
  for (ParameterOp parameter : module.getOps<ParameterOp>())
    if (!parameter.getFrozen())
      elements += static_cast<double>(parameter.getType().getNumElements());
  return elements;
}
