#include "Pipeline/Steps.h"

using namespace tuner;

void tuner::emitJobs(StageBuilder &stage, int64_t stages,
                     planning::Schedule schedule, int64_t rounds,
                     SymbolTable &symbols) {
  StageOp op = stage.getOp();
  std::map<JobKind, BindOp> bindings;
  for (JobKind kind : {JobKind::Prologue, JobKind::Count, JobKind::Tally,
                       JobKind::Forward, JobKind::Backward, JobKind::Reduce,
                       JobKind::Synchronize, JobKind::Unscale, JobKind::Measure,
                       JobKind::Vote, JobKind::Optimizer, JobKind::Average})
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
  run(JobKind::Tally);

  int64_t inRound = microBatches / rounds;
  std::vector<planning::Task> tasks =
      planning::orderTasks(schedule, op.getIndex(), stages, inRound);
  for (int64_t round : llvm::seq(rounds)) {
    for (auto [isBackward, within] : tasks) {
      Channel channel = isBackward ? Channel::Backward : Channel::Forward;
      IntegerAttr microBatch = number((round * inRound) + within);
      receive(channel, microBatch);
      run(isBackward ? JobKind::Backward : JobKind::Forward, microBatch);
      send(channel, microBatch);
    }
  }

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
