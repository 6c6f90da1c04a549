// mini-opt: tuner's passes on the mini dialect, with a device, a schedule and a
// meta-optimizer of its own.

#include "Mini.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "tuner/Device/Device.h"
#include "tuner/Planning/Schedule.h"
#include "tuner/Registration.h"
#include "tuner/Storage/Tensors.h"
#include "tuner/Strategy/MetaOptimizer.h"

using namespace tuner;

constexpr StringLiteral kDevice = R"(
name: mini-npu
description: An imaginary accelerator whose matrix unit alone has bf16
memory: 4 GiB
memory_bandwidth: 200 GB/s
link_bandwidth: 16 GB/s
f32_rate: 2 TFLOP/s
bf16_rate: 16 TFLOP/s
bf16_ops: [mini.dense]
)";

/// The least memory there is: a micro-batch finishes before the next starts.
static planning::Schedule runOneByOne(const planning::PipelineShape &shape) {
  using planning::Work;
  if (shape.chunks != 1)
    throw storage::Error("one-by-one has one chunk on each stage");
  planning::Schedule schedule(shape.stages);
  for (int32_t stage : llvm::seq(shape.stages))
    for (int32_t microBatch : llvm::seq(shape.microBatches))
      for (Work work : {Work::Forward, Work::Backward})
        schedule[stage].push_back({stage, work, microBatch});
  return schedule;
}

namespace {

/// A real compiler would lower to its own back end here.
struct LowerPass : PassWrapper<LowerPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerPass)

  StringRef getArgument() const final { return "mini-lower"; }
  StringRef getDescription() const final {
    return "Turn mini ops into tuner's";
  }

  void runOnOperation() final {
    decomposeOps(getOperation(), [](Operation *op) {
      return isa<mini::MiniDialect>(op->getDialect());
    });
  }
};

struct L1PenaltyPass : PassWrapper<L1PenaltyPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(L1PenaltyPass)

  L1PenaltyPass() = default;
  L1PenaltyPass(const L1PenaltyPass &other) : PassWrapper(other) {}

  StringRef getArgument() const final { return "mini-l1-penalty"; }
  StringRef getDescription() const final {
    return "Add the magnitudes of all weights to the loss";
  }
  void getDependentDialects(DialectRegistry &registry) const final {
    registry.insert<TunerDialect>();
  }

  void runOnOperation() final {
    FailureOr<ProgramOp> program = findProgram(getOperation(), getArgument());
    if (failed(program))
      return signalPassFailure();
    if (program->isDifferentiated()) {
      emitError(program->getLoc(), "run --mini-l1-penalty before --autodiff");
      return signalPassFailure();
    }
    MinimizeOp objective = program->getObjective();
    OpBuilder builder(objective);
    TensorBuilder b(builder, objective.getLoc());
    Value losses = objective.getLosses();
    for (ReadOp weight : llvm::to_vector(program->getOps<ReadOp>())) {
      Value penalty = b.mul(b.total(b.apply<AbsOp>(weight)), factor);
      losses = b.add(losses, b.broadcast(penalty, shapeOf(losses)));
    }
    objective.getLossesMutable().assign(losses);
  }

  Option<double> factor{*this, "factor", llvm::cl::init(0.01),
                        llvm::cl::desc("The weight of the penalty")};
};

} // namespace

/// Makes `l1_penalty` and `l1_penalty_configs` keys of a strategy file.
static MetaOptimizer describeL1Penalty() {
  return {.name = "l1_penalty",
          .configs = {{"factor", {.initial = 0.01, .min = 0}}},
          .precedes = {"amp", "recompute", "tensor_parallel"},
          .conflicts = {{"lars", "LARS brings a penalty of its own"}},
          .getPasses = [](const Strategy &) {
            return std::vector<PassCall>{
                {"mini-l1-penalty", {{"factor", "l1_penalty_configs.factor"}}}};
          }};
}

int main(int argc, char **argv) {
  Device::registerBuiltin("mini-npu", kDevice);
  planning::registerSchedule({.name = "one-by-one", .generate = runOneByOne});
  auto methods = std::make_shared<MetaOptimizerRegistry>(
      MetaOptimizerRegistry::withBuiltins());
  llvm::cantFail(methods->add(describeL1Penalty()));
  registerTunerPasses(methods);
  PassRegistration<LowerPass>();
  PassRegistration<L1PenaltyPass>();

  DialectRegistry registry;
  registry.insert<mini::MiniDialect, arith::ArithDialect, func::FuncDialect>();
  registerTunerDialect(registry);
  return asMainReturnCode(
      MlirOptMain(argc, argv, "A compiler for the mini dialect", registry));
}
