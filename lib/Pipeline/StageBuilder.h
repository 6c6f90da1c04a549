// A stage of a plan while it is being built.

#ifndef TUNER_LIB_PIPELINE_STAGEBUILDER_H
#define TUNER_LIB_PIPELINE_STAGEBUILDER_H

#include "Analysis/Dataflow.h"
#include "mlir/IR/IRMapping.h"
#include "tuner/IR/TensorBuilder.h"
#include "llvm/ADT/MapVector.h"

#include <map>

namespace tuner {

/// In place of a chunk, for what belongs to a whole stage.
constexpr int64_t kNoChunk = -1;

/// A sub-program and its binding, which grow together.
class JobBuilder {
public:
  JobBuilder(JobKind kind, int64_t chunk, Location loc);
  JobBuilder(const JobBuilder &) = delete;
  JobBuilder &operator=(const JobBuilder &) = delete;

  JobKind getKind() const { return kind; }
  void setKind(JobKind other) { kind = other; }
  int64_t getChunk() const { return chunk; }
  TensorBuilder at(Location where) { return {builder, where}; }

  /// The program's values, as this job knows them.
  IRMapping &getMapping() { return mapping; }

  /// Appends a copy of an op whose inputs are mapped.
  void clone(Operation *op);

  /// The value that `slot` has when the job starts.
  Value read(SlotOp slot);
  void write(SlotOp slot, Value value) { writes[slot] = value; }
  bool isWriting(SlotOp slot) const { return writes.contains(slot); }
  /// By slot.
  const llvm::MapVector<Value, Value> &getWrites() const { return writes; }
  void accumulate(SlotOp slot, Value value);
  bool isAccumulating(SlotOp slot) const { return accumulates.contains(slot); }
  /// What the job adds to a slot that it accumulates.
  Value &getSum(SlotOp slot) { return accumulates.find(slot)->second; }
  void dropSum(SlotOp slot) { accumulates.erase(slot); }
  /// The slots that it accumulates, in the order in which their sums are done.
  SmallVector<SlotOp> listSumsInOrder() const;

  Block &getBlock() { return body.front(); }
  /// The slot that an argument of the block comes from.
  SlotOp getSource(BlockArgument argument) const;
  void eraseDeadOps();
  /// Replaces values wherever the job uses, writes or accumulates them.
  void replaceValues(const IRMapping &replacements);

  /// Puts the sub-program before the plan and the binding at the end of
  /// `stage`. Returns null, and adds neither, if the job has nothing to do.
  BindOp finish(StageOp stage, bool namesChunk, SymbolTable &symbols);

private:
  JobKind kind;
  int64_t chunk;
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
  /// A stage's overflow flag and squared norm, and the sums of all of them.
  Votes,
  Verdict,
  /// The loss, for the stages that adapt to it.
  Loss
};

/// Slots to send or receive: by what they are and for which chunk of this
/// stage, and then by the other stage and the number of the channel.
using Transfers =
    std::map<std::pair<Channel, int64_t>,
             std::map<std::pair<int64_t, int64_t>, SmallVector<Value>>>;

/// What all stages of a plan are built from.
struct PlanSource {
  explicit PlanSource(const Dataflow &dataflow);

  template <typename Declaration>
  Declaration getDeclared() const {
    return dataflow.getProgram().getDeclared<Declaration>();
  }
  ParameterOp getParameter(Attribute symbol) const {
    return symbols.lookup<ParameterOp>(
        cast<FlatSymbolRefAttr>(symbol).getAttr());
  }

  /// The axes along which other ranks hold the rest of a parameter.
  MeshAxes getDividedAxes(Attribute symbol) const;

  /// Whether replicas exchange only the largest entries of its gradient.
  bool isCompressed(Attribute symbol) const;

  const Dataflow &dataflow;
  SymbolTable symbols;
  MeshAttr mesh;
  /// The parameters whose gradient is a sum over the tensor axis, which can
  /// wait for the end of the step.
  DenseSet<Attribute> partialGradients;
};

class StageBuilder {
public:
  StageBuilder(const PlanSource &source, PlanOp plan, int64_t index,
               SmallVector<int64_t> chunks);

  const PlanSource &getSource() const { return source; }
  StageOp getOp() const { return op; }
  int64_t getIndex() { return op.getIndex(); }
  /// In the model's order.
  ArrayRef<int64_t> getChunks() const { return chunks; }
  JobBuilder &getJob(JobKind kind, int64_t chunk = kNoChunk);
  /// Whether a forward job assigns this buffer.
  bool isAssigned(SlotOp parameter);

  SlotOp addSlot(SlotKind kind, Type type, Location loc, Attribute label = {});

  /// The one slot of this kind and label, which is added if need be.
  SlotOp getSlot(SlotKind kind, Attribute label, Type type, Location loc);
  SlotOp findSlot(SlotKind kind, Attribute label) const {
    return labelled.lookup({kind, label});
  }

  /// The slot of a parameter, in the layout that the declarations give it.
  SlotOp getParameterSlot(Attribute symbol, Location loc);
  /// Adds state that has the layout of a parameter's slot.
  SlotOp addState(SlotOp parameter, StringRef name);
  /// Adds state of no axes.
  SlotOp addState(StringRef name, Type element);
  /// Turns the slot of a parameter, or of its gradient, into a working copy.
  SlotOp demote(SlotOp slot);

  /// The one `tensor<f32>` of this kind.
  SlotOp getScalarSlot(SlotKind kind, StringRef name = {});
  /// A new temporary `tensor<f32>`.
  SlotOp addScalarSlot();
  /// The loss scale, of which each stage has a copy.
  SlotOp getScaleSlot(const LossScaler &scaler);

  /// The slots of this kind so far.
  SmallVector<SlotOp> listSlots(SlotKind kind);

  /// Has this stage send `slot` to `destination` on `receiver`, after a job of
  /// the chunk `from` and before one of `to`.
  void connect(Channel channel, SlotOp slot, StageBuilder &receiver,
               SlotOp destination, int64_t from = kNoChunk,
               int64_t to = kNoChunk);

  /// The slots that hold the program's values on this stage. What another
  /// stage sends is listed under the chunk that receives it.
  DenseMap<std::pair<Value, int64_t>, SlotOp> valueSlots;
  Transfers sends, receives;
  /// The squared norm of all stages' gradients, if it is measured.
  SlotOp squaredNorm;
  /// The updates made so far, if the stage makes any.
  SlotOp updateCount;

private:
  const PlanSource &source;
  StageOp op;
  SmallVector<int64_t> chunks;
  std::map<std::pair<JobKind, int64_t>, JobBuilder> jobs;
  DenseMap<std::pair<SlotKind, Attribute>, SlotOp> labelled;
};

} // namespace tuner

#endif // TUNER_LIB_PIPELINE_STAGEBUILDER_H
