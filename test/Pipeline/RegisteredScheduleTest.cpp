#include "mlir/Parser/Parser.h"
#include "tuner/Export/Report.h"
#include "tuner/Pipeline/Passes.h"

#include <gmock/gmock.h>

using namespace tuner;
using planning::Work;

/// Returns the plan's schedule as CSV, or else the error.
static std::string planWith(const std::string &schedule) {
  MLIRContext context;
  context.loadDialect<TunerDialect>();
  std::string text;
  ScopedDiagnosticHandler handler(
      &context, [&](Diagnostic &diagnostic) { text = diagnostic.str(); });
  auto module = parseSourceString<ModuleOp>(R"(
    !M = tensor<4x4xf32>
    tuner.parameter @w : !M
    tuner.program @step(%x: !M) {
      %w = tuner.read @w : !M
      %y = tuner.matmul %x, %w : (!M, !M) -> !M
      tuner.minimize %y : !M
    })",
                                            &context);
  FailureOr<PlanOp> plan = buildPlan(*module->getOps<ProgramOp>().begin(),
                                     {.microBatches = 2, .schedule = schedule});
  llvm::raw_string_ostream stream(text);
  if (succeeded(plan))
    EXPECT_TRUE(succeeded(exportScheduleCsv(*plan, stream)));
  return text;
}

TEST(RegisteredScheduleTest, OrdersThePlan) {
  planning::registerSchedule(
      {.name = "last-first", .generate = [](const planning::PipelineShape &s) {
         planning::Schedule schedule(1);
         for (int32_t batch : llvm::seq(s.microBatches))
           schedule[0].push_back({0, Work::Forward, batch});
         for (int32_t batch : llvm::reverse(llvm::seq(s.microBatches)))
           schedule[0].push_back({0, Work::Backward, batch});
         return schedule;
       }});
  EXPECT_EQ(planWith("Last_First"), "0F0,0F1,0B1,0B0\n");
}

TEST(RegisteredScheduleTest, IsChecked) {
  planning::registerSchedule(
      {.name = "idle", .generate = [](const planning::PipelineShape &) {
         return planning::Schedule{{{0, Work::Forward, 0}}};
       }});
  EXPECT_THAT(planWith("idle"), testing::HasSubstr("'idle' is wrong"));
  // One that does not suit a shape must not keep the search from the others.
  EXPECT_THAT(planWith("auto"), testing::HasSubstr("0F1"));
}
