#include "Pipeline/Steps.h"

using namespace tuner;

namespace {
enum Channel : uint8_t { Forward, Backward, Weights, WeightGradients };
} // namespace

void tuner::emitJobs(StageBuilder &stage, int64_t stages,
                     planning::Schedule schedule, SymbolTable &symbols) {
  StageOp op = stage.getOp();
  std::map<JobKind, BindOp> bindings;
  for (JobKind kind : {JobKind::Prologue, JobKind::Count, JobKind::Forward,
                       JobKind::Backward, JobKind::Reduce, JobKind::Optimizer})
    bindings[kind] = stage.getJob(kind).finish(op, symbols);

  auto builder = OpBuilder::atBlockEnd(op.getBody());
  auto number = [&](int64_t value) { return builder.getI64IntegerAttr(value); };
  auto run = [&](JobKind kind, IntegerAttr microBatch = {}) {
    if (BindOp binding = bindings[kind])
      JobOp::create(builder, op.getLoc(), binding, microBatch);
  };
  auto send = [&](const Transfers &transfers, Channel channel,
                  IntegerAttr microBatch = {}) {
    for (const auto &[peer, slots] : transfers)
      SendOp::create(builder, op.getLoc(), slots, peer, channel, microBatch);
  };
  auto receive = [&](const Transfers &transfers, Channel channel,
                     IntegerAttr microBatch = {}) {
    for (const auto &[peer, slots] : transfers)
      ReceiveOp::create(builder, op.getLoc(), slots, peer, channel, microBatch);
  };

  int64_t microBatches = op.getParentOp().getMicroBatches();
  send(stage.weightsOut, Weights);
  receive(stage.weightsIn, Weights);
  run(JobKind::Prologue);
  for (int64_t microBatch : llvm::seq(microBatches))
    run(JobKind::Count, number(microBatch));

  for (auto [isBackward, microBatch] :
       planning::orderTasks(schedule, op.getIndex(), stages, microBatches)) {
    const Exchange &exchange = isBackward ? stage.backward : stage.forward;
    Channel channel = isBackward ? Backward : Forward;
    receive(exchange.before, channel, number(microBatch));
    run(isBackward ? JobKind::Backward : JobKind::Forward, number(microBatch));
    send(exchange.after, channel, number(microBatch));
  }

  send(stage.gradientsOut, WeightGradients);
  receive(stage.gradientsIn, WeightGradients);
  run(JobKind::Reduce);
  run(JobKind::Optimizer);
}
