#include "Pipeline/Steps.h"

using namespace tuner;

void tuner::emitJobs(StageBuilder &stage, int64_t stages,
                     planning::Schedule schedule, SymbolTable &symbols) {
  StageOp op = stage.getOp();
  std::map<JobKind, BindOp> bindings;
  for (JobKind kind :
       {JobKind::Prologue, JobKind::Count, JobKind::Forward, JobKind::Backward,
        JobKind::Reduce, JobKind::Unscale, JobKind::Vote, JobKind::Optimizer})
    bindings[kind] = stage.getJob(kind).finish(op, symbols);

  auto builder = OpBuilder::atBlockEnd(op.getBody());
  auto number = [&](int64_t value) { return builder.getI64IntegerAttr(value); };
  auto run = [&](JobKind kind, IntegerAttr microBatch = {}) {
    if (BindOp binding = bindings[kind])
      JobOp::create(builder, op.getLoc(), binding, microBatch);
  };
  auto send = [&](Channel channel, IntegerAttr microBatch = {}) {
    for (const auto &[peer, slots] : stage.sends[channel])
      SendOp::create(builder, op.getLoc(), slots, peer,
                     llvm::to_underlying(channel), microBatch);
  };
  auto receive = [&](Channel channel, IntegerAttr microBatch = {}) {
    for (const auto &[peer, slots] : stage.receives[channel])
      ReceiveOp::create(builder, op.getLoc(), slots, peer,
                        llvm::to_underlying(channel), microBatch);
  };

  int64_t microBatches = op.getParentOp().getMicroBatches();
  send(Channel::Weights);
  receive(Channel::Weights);
  run(JobKind::Prologue);
  for (int64_t microBatch : llvm::seq(microBatches))
    run(JobKind::Count, number(microBatch));

  for (auto [isBackward, microBatch] :
       planning::orderTasks(schedule, op.getIndex(), stages, microBatches)) {
    Channel channel = isBackward ? Channel::Backward : Channel::Forward;
    receive(channel, number(microBatch));
    run(isBackward ? JobKind::Backward : JobKind::Forward, number(microBatch));
    send(channel, number(microBatch));
  }

  send(Channel::WeightGradients);
  receive(Channel::WeightGradients);
  run(JobKind::Reduce);
  run(JobKind::Unscale);
  send(Channel::Votes);
  receive(Channel::Votes);
  run(JobKind::Vote);
  send(Channel::Verdict);
  receive(Channel::Verdict);
  run(JobKind::Optimizer);
}
