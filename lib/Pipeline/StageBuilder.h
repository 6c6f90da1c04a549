// A stage of a plan while it is being built.

#ifndef TUNER_LIB_PIPELINE_STAGEBUILDER_H
#define TUNER_LIB_PIPELINE_STAGEBUILDER_H

#include "mlir/IR/IRMapping.h"
#include "tuner/IR/TensorBuilder.h"
#include "llvm/ADT/MapVector.h"

#include <map>

namespace tuner {

/// A sub-program and its binding, which grow together.
class JobBuilder {
public:
  JobBuilder(JobKind kind, Location loc);
  JobBuilder(const JobBuilder &) = delete;
  JobBuilder &operator=(const JobBuilder &) = delete;

  JobKind getKind() const { return kind; }
  TensorBuilder at(Location where) { return {builder, where}; }

  /// The program's values, as this job knows them.
  IRMapping &getMapping() { return mapping; }

  /// Appends a copy of an op whose inputs are mapped.
  void clone(Operation *op);

  /// The value that `slot` has when the job starts.
  Value read(SlotOp slot);
  void write(SlotOp slot, Value value) { writes[slot] = value; }
  bool isWriting(SlotOp slot) const { return writes.contains(slot); }
  void accumulate(SlotOp slot, Value value);

  /// Puts the sub-program before the plan and the binding at the end of
  /// `stage`. Returns null, and adds neither, if the job has nothing to do.
  BindOp finish(StageOp stage, SymbolTable &symbols);

private:
  JobKind kind;
  Location loc;
  Region body;
  OpBuilder builder;
  IRMapping mapping;
  llvm::MapVector<Value, Value> reads, writes, accumulates;
};

/// What a transfer carries.
enum class Channel : uint8_t {
  /// What goes with the forward, and the backward, job of each micro-batch.
  Forward,
  Backward,
  /// Tied weights, at the start of a step, and their gradients, at the end.
  Weights,
  WeightGradients,
  /// Whether a stage saw an overflow, and whether any did.
  Votes,
  Verdict
};

/// Slots to send to, or receive from, other stages, by the other's number.
using Transfers = std::map<Channel, std::map<int64_t, SmallVector<Value>>>;

class StageBuilder {
public:
  StageBuilder(PlanOp plan, int64_t index);

  StageOp getOp() const { return op; }
  int64_t getIndex() { return op.getIndex(); }
  JobBuilder &getJob(JobKind kind);

  SlotOp addSlot(SlotKind kind, Type type, Location loc, Attribute label = {});

  /// The one slot of this kind and label, which is added if need be.
  SlotOp getSlot(SlotKind kind, Attribute label, Type type, Location loc);
  SlotOp findSlot(SlotKind kind, Attribute label) const {
    return labelled.lookup({kind, label});
  }

  /// The one `tensor<f32>` of this kind.
  SlotOp getScalarSlot(SlotKind kind, StringRef name = {});
  /// The loss scale, of which each stage has a copy.
  SlotOp getScaleSlot(const LossScaler &scaler);

  /// The slots of this kind so far.
  SmallVector<SlotOp> listSlots(SlotKind kind);

  /// Has this stage send `slot` to `destination` on `receiver`.
  void connect(Channel channel, SlotOp slot, StageBuilder &receiver,
               SlotOp destination);

  /// The slots that hold the program's values on this stage.
  DenseMap<Value, SlotOp> valueSlots;
  Transfers sends, receives;

private:
  StageOp op;
  std::map<JobKind, JobBuilder> jobs;
  DenseMap<std::pair<SlotKind, Attribute>, SlotOp> labelled;
};

} // namespace tuner

#endif // TUNER_LIB_PIPELINE_STAGEBUILDER_H
