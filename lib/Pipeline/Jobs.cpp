#include "Pipeline/Steps.h"

using namespace tuner;
using planning::Work;

namespace {

class JobEmitter {
public:
  JobEmitter(StageBuilder &stage, SymbolTable &symbols)
      : stage(stage), loc(stage.getOp().getLoc()),
        builder(OpBuilder::atBlockEnd(stage.getOp().getBody())) {
    auto bind = [&](JobKind kind, int64_t chunk) {
      bool namesChunk = chunk != kNoChunk && (stage.getChunks().size() > 1 ||
                                              chunk != stage.getIndex());
      bindings[{kind, chunk}] =
          stage.getJob(kind, chunk).finish(stage.getOp(), namesChunk, symbols);
    };
    for (JobKind kind : {JobKind::Prologue, JobKind::Count, JobKind::Tally})
      bind(kind, kNoChunk);
    for (int64_t chunk : stage.getChunks())
      for (JobKind kind :
           {JobKind::Forward, JobKind::Backward, JobKind::BackwardWeight})
        bind(kind, chunk);
    for (JobKind kind : {JobKind::Reduce, JobKind::Synchronize,
                         JobKind::Unscale, JobKind::Measure, JobKind::Vote,
                         JobKind::Optimizer, JobKind::Average})
      bind(kind, kNoChunk);
  }

  void emitStart(int64_t microBatches) {
    send(Channel::Weights);
    receive(Channel::Weights);
    run(JobKind::Prologue);
    for (int64_t microBatch : llvm::seq(microBatches))
      run(JobKind::Count, kNoChunk, builder.getI64IntegerAttr(microBatch));
    run(JobKind::Tally);
  }

  /// A chunk that is split anywhere has its whole backward passes as both
  /// parts.
  void emitTask(planning::Task task, int64_t firstMicroBatch) {
    IntegerAttr microBatch =
        builder.getI64IntegerAttr(firstMicroBatch + task.microBatch);
    if (task.work != Work::BackwardWeight) {
      bool isForward = task.work == Work::Forward;
      Channel channel = isForward ? Channel::Forward : Channel::Backward;
      receive(channel, task.chunk, microBatch);
      run(isForward ? JobKind::Forward : JobKind::Backward, task.chunk,
          microBatch);
      send(channel, task.chunk, microBatch);
    }
    if (task.work == Work::Backward || task.work == Work::BackwardWeight)
      run(JobKind::BackwardWeight, task.chunk, microBatch);
  }

  void emitEnd() {
    send(Channel::Loss);
    send(Channel::WeightGradients);
    receive(Channel::WeightGradients);
    run(JobKind::Reduce);
    run(JobKind::Synchronize);
    run(JobKind::Unscale);
    run(JobKind::Measure);
    send(Channel::Votes);
    receive(Channel::Votes);
    run(JobKind::Vote);
    send(Channel::Verdict);
    receive(Channel::Verdict);
    run(JobKind::Optimizer);
    receive(Channel::Loss);
    run(JobKind::Average);
  }

private:
  void run(JobKind kind, int64_t chunk = kNoChunk,
           IntegerAttr microBatch = {}) {
    if (BindOp binding = bindings[{kind, chunk}])
      JobOp::create(builder, loc, binding, microBatch);
  }

  void send(Channel channel, int64_t chunk = kNoChunk,
            IntegerAttr microBatch = {}) {
    for (const auto &[route, slots] : stage.sends[{channel, chunk}])
      SendOp::create(builder, loc, slots, route.first, route.second,
                     microBatch);
  }

  void receive(Channel channel, int64_t chunk = kNoChunk,
               IntegerAttr microBatch = {}) {
    for (const auto &[route, slots] : stage.receives[{channel, chunk}])
      ReceiveOp::create(builder, loc, slots, route.first, route.second,
                        microBatch);
  }

  StageBuilder &stage;
  Location loc;
  OpBuilder builder;
  std::map<std::pair<JobKind, int64_t>, BindOp> bindings;
};

} // namespace

void tuner::emitJobs(StageBuilder &stage, ArrayRef<planning::Task> tasks,
                     int64_t rounds, SymbolTable &symbols) {
  int64_t microBatches = stage.getOp().getParentOp().getMicroBatches();
  JobEmitter emitter(stage, symbols);
  emitter.emitStart(microBatches);
  for (int64_t round : llvm::seq(rounds))
    for (planning::Task task : tasks)
      emitter.emitTask(task, round * (microBatches / rounds));
  emitter.emitEnd();
}
