// What fuses and what shares memory. That the results are right is for the
// execution tests to show.

#include "Analysis/Routine.h"

#include "mlir/Parser/Parser.h"
#include "tuner/Pipeline/Passes.h"

#include <gtest/gtest.h>

using namespace tuner;

namespace {

class RoutineTest : public testing::Test {
protected:
  /// The routine of one job in the plan of a program with the parameters `%w`,
  /// `%v` and `%g`, whose `body` computes `%y` from `%x`.
  Routine build(StringRef body, JobKind kind, bool accumulates = false) {
    std::string text = (Twine(R"(
      !M = tensor<64x64xf32>
      !V = tensor<64xf32>
      tuner.parameter @w : !M
      tuner.parameter @v : !M
      tuner.parameter @g : !V
      tuner.program @step(%x: !M) {
        %w = tuner.read @w : !M
        %v = tuner.read @v : !M
        %g = tuner.read @g : !V)") +
                        body + "tuner.minimize %y : !M }")
                           .str();
    context.loadDialect<TunerDialect>();
    module = parseSourceString<ModuleOp>(text, &context);
    PlanOp plan = *getOrBuildPlan(*module, "the test");
    BindOp binding;
    plan.walk([&](BindOp each) {
      if (each.getKind() == kind)
        binding = each;
    });
    DenseSet<Value> started;
    if (accumulates)
      started.insert_range(binding.getAccumulates());
    return std::move(*Routine::build(
        binding, module->lookupSymbol<SubprogramOp>(binding.getCallee()),
        started));
  }

private:
  MLIRContext context;
  OwningOpRef<ModuleOp> module;
};

} // namespace

/// The kernels that visit a whole matrix.
static int64_t countLargeKernels(const Routine &routine) {
  return llvm::count_if(routine.getGroups(), [](const Group &group) {
    const auto *kernel = std::get_if<Kernel>(&group);
    return kernel && llvm::product_of(kernel->shape) >= int64_t{64} * 64;
  });
}

static int64_t countLargeTemporaries(const Routine &routine) {
  return llvm::count_if(routine.getBuffers(), [](const Buffer &buffer) {
    return !buffer.slot && buffer.bytes >= int64_t{64} * 64;
  });
}

constexpr StringLiteral kTwoLayers = R"(
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %y = tuner.matmul %h, %v : (!M, !M) -> !M
)";

TEST_F(RoutineTest, AResidualAddAndALayerNormAreOneKernel) {
  Routine routine = build(R"(
    %sum = tuner.add %x, %w : !M
    %n:3 = tuner.layer_norm %sum, %g epsilon = 1.0e-5 : (!M, !V) -> (!M, !V, !V)
    %y = tuner.matmul %n#0, %v : (!M, !M) -> !M
  )",
                          JobKind::Forward);
  // The other one adds up the loss, from the only temporary.
  EXPECT_EQ(countLargeKernels(routine), 2);
  EXPECT_EQ(countLargeTemporaries(routine), 1);
}

TEST_F(RoutineTest, AdamIsOnePassOverEachParameterInPlace) {
  Routine routine = build(kTwoLayers, JobKind::Optimizer);
  EXPECT_EQ(countLargeKernels(routine), 2);
  EXPECT_EQ(countLargeTemporaries(routine), 0);
  EXPECT_TRUE(routine.getFinalCopies().empty());
}

TEST_F(RoutineTest, EqualLayersHaveEqualKernels) {
  Routine routine = build(kTwoLayers, JobKind::Optimizer);
  ArrayRef<Group> updates = routine.getGroups().take_back(2);
  EXPECT_EQ(std::get<Kernel>(updates[0]).getSignature(),
            std::get<Kernel>(updates[1]).getSignature());
}

TEST_F(RoutineTest, MatmulsAddToGradientsDirectly) {
  Routine first = build(kTwoLayers, JobKind::Backward);
  Routine later = build(kTwoLayers, JobKind::Backward, /*accumulates=*/true);
  EXPECT_EQ(later.countLaunches(), first.countLaunches());
  EXPECT_EQ(countLargeTemporaries(later), countLargeTemporaries(first));
  EXPECT_EQ(llvm::count_if(later.getGroups(),
                           [](const Group &group) {
                             const auto *call =
                                 std::get_if<LibraryCall>(&group);
                             return call && call->addend;
                           }),
            2);
}

TEST_F(RoutineTest, ATransposeKeepsItsUserOutOfItsProducersKernel) {
  Routine routine = build(R"(
    %product = tuner.mul %x, %w : !M
    %e = tuner.exp %product : !M
    %t = tuner.transpose %e [1, 0] : !M to !M
    %sum = tuner.add %e, %t : !M
    %y = tuner.matmul %sum, %v : (!M, !M) -> !M
  )",
                          JobKind::Forward);
  EXPECT_EQ(countLargeKernels(routine), 3);
}
