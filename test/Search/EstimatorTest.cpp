// What one block says of a layout, beside the prediction for its whole plan.

#include "tuner/Search/Estimator.h"

#include "Analysis/Prediction.h"
#include "Search/Decoder.h"
#include "mlir/Pass/PassManager.h"
#include "tuner/Pipeline/Passes.h"
#include "tuner/Precision/Passes.h"
#include "tuner/Transforms/Passes.h"

#include <gtest/gtest.h>

using namespace tuner;
using namespace tuner::search;

constexpr ModelShape kGPT = {.layers = 12,
                             .hidden = 2048,
                             .ffnHidden = 8192,
                             .heads = 16,
                             .kvHeads = 16,
                             .headSize = 128,
                             .vocabulary = 10007,
                             .tokens = 2048,
                             .hasFlashAttention = false,
                             .hasTiedHead = true};
constexpr ModelShape kLlama = {.family = Family::Llama,
                               .layers = 10,
                               .hidden = 4096,
                               .ffnHidden = 14336,
                               .heads = 32,
                               .kvHeads = 8,
                               .headSize = 128,
                               .vocabulary = 32000,
                               .tokens = 4096,
                               .hasGatedMlp = true};

static LogicalResult plan(ModuleOp module, const Job &job,
                          const Layout &layout) {
  job.device.attachTo(module);
  PassManager passes(module.getContext());
  passes.addPass(
      createTensorParallelPass({layout.tensor, layout.isSequenceParallel}));
  if (layout.recompute == Recompute::Full)
    passes.addPass(createRecomputePass());
  passes.addPass(
      layout.shardingStage > 0
          ? createZeroShardingPass({layout.data, layout.shardingStage})
          : createDataParallelPass({layout.data}));
  if (failed(assignMixedPrecision(module, {.level = PrecisionLevel::O2})) ||
      failed(passes.run(module)))
    return failure();
  return buildPlan(
      *module.getOps<ProgramOp>().begin(),
      {.stages = layout.pipeline,
       .microBatches = job.globalBatch / layout.data / layout.microBatch,
       .chunks = layout.chunks,
       .schedule = layout.schedule,
       .cuts = Cuts::EvenBlocks});
}

static void compare(const ModelShape &shape, const Layout &layout,
                    int64_t batch) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  std::unique_ptr<Model> model = *Model::fromShape(shape, context);
  Job job{model.get(), *Device::getBuiltin("h100", UnknownLoc::get(&context)),
          batch, Software::Tuner};
  ASSERT_EQ(findObstacle(job, layout), std::nullopt);
  Estimate quick = *estimate(job, layout);

  OwningOpRef<ModuleOp> module =
      buildDecoder(shape, layout.microBatch, context);
  ASSERT_TRUE(succeeded(plan(*module, job, layout)));
  Prediction whole = std::move(*predict(findPlan(*module)));
  // Sums know little of how shards queue, and nothing of what dies early.
  EXPECT_NEAR(quick.stepSeconds / whole.stepSeconds, 1,
              layout.shardingStage < 2 ? 0.05 : 0.12);
  double ratio =
      quick.getPeakBytes() / static_cast<double>(whole.getPeakBytes());
  EXPECT_GT(ratio, 0.97);
  EXPECT_LT(ratio, 1.17);
}

TEST(EstimatorTest, OneRank) {
  compare(kGPT, {.microBatch = 2, .schedule = "1f1b"}, 8);
  compare(kLlama, {.recompute = Recompute::Full, .schedule = "1f1b"}, 4);
}

TEST(EstimatorTest, TensorRanksWithAPaddedVocabulary) {
  compare(kGPT, {.microBatch = 2, .tensor = 4, .schedule = "1f1b"}, 8);
  compare(kLlama, {.tensor = 8, .isSequenceParallel = true, .schedule = "1f1b"},
          8);
}

TEST(EstimatorTest, ReplicasAcrossNodes) {
  for (int64_t stage : {0, 1, 2, 3}) {
    SCOPED_TRACE(stage);
    compare(
        kLlama,
        {.data = 8, .tensor = 2, .shardingStage = stage, .schedule = "1f1b"},
        32);
  }
}

TEST(EstimatorTest, UnevenStagesWithFewAndManyMicroBatches) {
  for (int64_t batch : {2, 45}) {
    SCOPED_TRACE(batch);
    compare(kLlama, {.pipeline = 4, .schedule = "1f1b"}, batch);
    compare(kGPT, {.pipeline = 3, .schedule = "fthenb"}, batch);
  }
}

TEST(EstimatorTest, ChunksAndSplitBackwardPasses) {
  compare(kGPT, {.data = 4, .pipeline = 3, .chunks = 2, .schedule = "vpp"}, 96);
  compare(kLlama, {.tensor = 8, .pipeline = 2, .chunks = 2, .schedule = "zb-v"},
          16);
}

TEST(EstimatorTest, CountsTheParametersOfPublishedModels) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  auto count = [&](const ModelShape &shape) {
    return (*Model::fromShape(shape, context))->getFacts().parameters;
  };
  EXPECT_EQ(count({Family::GPT, 12, 768, 3072, 12, 12, 64, 50257, 1024, false,
                   true, true}),
            124'439'808);
  EXPECT_EQ(
      count({Family::Llama, 80, 8192, 28672, 64, 8, 128, 128256, 8192, true}),
      70'553'706'496);
}
