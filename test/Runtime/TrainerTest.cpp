#include "tuner/Runtime/Trainer.h"

#include "MemorySource.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <set>

namespace tuner::runtime {

using enum ElementType;

/// The i64 that `record` has been given.
static Shape recorded;

static void record(void *const *operands, int64_t begin, int64_t end) {
  const auto *values = static_cast<const int64_t *>(operands[0]);
  recorded.insert(recorded.end(), values + begin, values + end);
}

static NamedTensor name(const char *text, ElementType element,
                        const Shape &shape) {
  return {.name = text, .type = {.element = element, .shape = shape}};
}

static Transfer transfer(size_t peer, int64_t tag, Offset offset,
                         int64_t bytes) {
  return {.peer = peer,
          .tag = tag,
          .regions = {{.offset = offset, .bytes = bytes}}};
}

namespace {

class Training : public LaunchTest {
protected:
  static constexpr int64_t kRows = 14;

  Training() {
    executable.kernels = {record};
    executable.stages = {{.arenaBytes = 1024}};
    std::vector<int32_t> ids(kRows);
    std::iota(ids.begin(), ids.end(), 0);
    data.set("ids", I32, {kRows}, ids);
  }

  std::vector<Instruction> &getInstructions(size_t stage = 0) {
    return executable.stages[stage].instructions;
  }

  RunLaunches createJob(Launch launch, const std::vector<Offset> &buffers) {
    launch.operands.resize(buffers.size());
    std::iota(launch.operands.begin(), launch.operands.end(), 0);
    executable.routines.push_back({.launches = {std::move(launch)}});
    std::vector<Job> &jobs = executable.stages[0].jobs;
    jobs.push_back({executable.routines.size() - 1, buffers});
    return {.job = jobs.size() - 1, .end = 1};
  }

  RunLaunches createRecorder(int64_t count, Offset offset = 0) {
    return createJob({.work = KernelCall{.items = count}}, {offset});
  }

  Trainer createTrainer(TrainerOptions options = {}) {
    return {executable, weights, data, options};
  }

  /// Returns what the steps record.
  Shape train(int steps, TrainerOptions options = {}) {
    recorded.clear();
    Trainer trainer = createTrainer(options);
    for (int step = 0; step < steps; ++step)
      trainer.step();
    return recorded;
  }

  void recordRows(int64_t rows, int64_t microBatches) {
    executable.inputs = {name("ids", I64, {rows})};
    executable.microBatches = microBatches;
    getInstructions().clear();
    for (int64_t i = 0; i < microBatches; ++i) {
      getInstructions().emplace_back(LoadInput{.microBatch = i});
      getInstructions().emplace_back(createRecorder(rows));
    }
  }

  testing::AssertionResult isRefused(const std::vector<std::string> &words) {
    return failsWith([&] { train(3, {.shuffle = false}); }, words);
  }

  Executable executable;
  MemorySource weights{"weights.file"}, data{"data.file"};
};

} // namespace

TEST_F(Training, TakesWholeStepsInOrderAndWraps) {
  recordRows(3, 2);
  EXPECT_EQ(createTrainer().getStepsPerEpoch(), 2);
  EXPECT_EQ(train(3, {.shuffle = false}),
            (Shape{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 0, 1, 2, 3, 4, 5}));
}

TEST_F(Training, ShufflesByTheSeedAndTheEpochAlone) {
  recordRows(kRows, 1);
  const Shape rows = train(2, {.seed = 1});
  const Shape first(rows.begin(), rows.begin() + kRows);
  const Shape second(rows.begin() + kRows, rows.end());
  const Shape unshuffled = train(1, {.shuffle = false});
  EXPECT_TRUE(std::ranges::is_permutation(first, unshuffled));
  EXPECT_TRUE(std::ranges::is_permutation(second, unshuffled));
  EXPECT_EQ((std::set{first, second, unshuffled, train(1, {.seed = 2})}.size()),
            4U);
  recordRows(1, 2);
  EXPECT_EQ(train(kRows, {.seed = 1}), rows);
}

TEST_F(Training, RandomKeysDependOnSeedStepAndStream) {
  const RunLaunches recorder = createRecorder(2);
  getInstructions() = {LoadRandomKey{},
                       recorder,
                       LoadRandomKey{.microBatch = 3},
                       recorder,
                       LoadRandomKey{.stream = 1},
                       recorder};
  EXPECT_EQ(createTrainer().getStepsPerEpoch(), 1);
  const Shape keys = train(2);
  EXPECT_EQ(train(2), keys);
  EXPECT_EQ((Shape{keys[1], keys[2], keys[3]}), (Shape{0, keys[0], 3}));
  const std::set hashes = {keys[0], keys[4], keys[6], keys[10],
                           train(1, {.seed = 1})[0]};
  EXPECT_EQ(hashes.size(), 5U);
}

TEST_F(Training, ReportsLossAndGradients) {
  // The "loss" is the dot product of `w` with itself.
  weights.set("w", BF16, {2}, std::vector<uint16_t>{0x4040, 0x4080});
  const NamedTensor w = name("w", F32, {2});
  executable.trainable = {w, name("unused", F32, {3})};
  executable.stages[0].parameters = {{w, 0}};
  executable.stages[0].constants = {
      {.offset = 128, .bytes = toBytes(std::vector{2.0F})}};
  getInstructions() = {
      createJob({.work = Matmul{.m = 1, .n = 1, .k = 2, .accumulate = true}},
                {0, 0, 64}),
      ReportLoss{.sum = 64, .count = 128}, ReportGradients{{{w, 0}}}};

  Trainer trainer = createTrainer();
  Gradients gradients;
  EXPECT_EQ(trainer.step().loss, 12.5);
  EXPECT_EQ(trainer.step(&gradients).loss, 25);
  EXPECT_EQ(gradients["w"].type, w.type);
  EXPECT_EQ(gradients["w"].values, (std::vector<float>{3, 4}));
  EXPECT_EQ(gradients["unused"].values, std::vector<float>(3));
}

TEST_F(Training, RanksExchangeMessagesAndReuseTheirBuffers) {
  executable.inputs = {name("ids", I64, {2})};
  executable.microBatches = 2;
  executable.stages.push_back({.arenaBytes = 512});
  getInstructions(0) = {
      LoadInput{.microBatch = 0},     Send{transfer(1, 0, 0, 16)},
      LoadInput{.microBatch = 1},     Send{transfer(1, 1, 0, 16)},
      Receive{transfer(1, 0, 0, 32)}, createRecorder(4)};
  Send reply{transfer(0, 0, 0, 16)};
  reply.regions.push_back({.offset = 64, .bytes = 16});
  getInstructions(1) = {Receive{transfer(0, 1, 0, 16)},
                        Receive{transfer(0, 0, 64, 16)}, reply};
  EXPECT_EQ(train(2, {.shuffle = false}), (Shape{2, 3, 0, 1, 6, 7, 4, 5}));

  Trainer trainer = createTrainer();
  for (int step = 0; step < 3; ++step) {
    trainer.step();
    EXPECT_EQ(trainer.getPeakBytes(), (Shape{1024 + 32, 512 + 32}));
  }
}

TEST_F(Training, PeakBytesIncludeScratch) {
  const TensorType type{.shape = {1, 2, 1, 2}};
  getInstructions() = {
      createJob({.work = Attention{.query = type, .key = type, .value = type}},
                {0, 0, 0, 64, 128})};
  EXPECT_GT(createTrainer().getPeakBytes()[0], 1024);
}

TEST_F(Training, DeadlockIsAnError) {
  executable.stages.push_back({});
  getInstructions(0) = {Receive{transfer(1, 7, 0, 0)}};
  getInstructions(1) = {Receive{transfer(0, 8, 0, 0)}};
  EXPECT_TRUE(isRefused({"progress", "rank 0 waits", "rank 1 waits"}));
}

TEST_F(Training, DeadlockNamesTheCollectiveAndItsGroup) {
  // Only the second rank finds the condition true.
  executable.mesh.data = 2;
  executable.stages[0].meshIndices = {{.offset = 0, .axes = {.data = true}}};
  getInstructions() = {StartCollective{.axes = {.data = true}, .condition = 0},
                       FinishCollective{}};
  EXPECT_TRUE(isRefused({"rank 1 waits for collective 0 among ranks 0, 1"}));
  getInstructions() = {FinishCollective{}};
  EXPECT_TRUE(isRefused({"collective 0, which it has not started"}));
}

TEST_F(Training, RunsARangeOfAJobsLaunches) {
  executable.stages[0].constants = {{.bytes = toBytes(Shape{1, 2, 3})}};
  createRecorder(1);
  for (const int64_t items : {2, 3})
    executable.routines[0].launches.push_back(
        {KernelCall{.items = items}, {0}});
  getInstructions() = {RunLaunches{.begin = 1, .end = 3},
                       RunLaunches{.begin = 1, .end = 1},
                       RunLaunches{.end = 1}};
  EXPECT_EQ(train(1), (Shape{1, 2, 1, 2, 3, 1}));
}

TEST_F(Training, RangeErrorNamesStepAndOrigin) {
  executable.inputs = {name("ids", I64, {4})};
  getInstructions() = {LoadInput{},
                       createJob({.work = CheckLabels{.count = 4, .classes = 6},
                                  .origin = "head"},
                                 {0})};
  EXPECT_TRUE(isRefused({"step 2: head: label 6", "[0, 6)"}));
}

TEST_F(Training, FailedAllocationNamesTheBytes) {
  executable.stages[0].arenaBytes = int64_t{1} << 60;
  EXPECT_TRUE(isRefused({"1152921504606846976 bytes", "rank 0"}));
}

TEST_F(Training, RefusesDataThatDoesNotFit) {
  executable.inputs = {name("ids", I64, {4}), name("x", F32, {4, 3})};
  EXPECT_TRUE(isRefused({"data.file", "no tensor 'x'", "'ids'"}));
  data.set("x", F32, {kRows, 2});
  EXPECT_TRUE(isRefused({"data.file", "'x'", "shape", "[14, 2]", "[14, 3]"}));
  data.set("x", F32, {});
  EXPECT_TRUE(isRefused({"'x'", "shape", "f32[]"}));
  data.set("x", F64, {kRows, 3});
  EXPECT_TRUE(isRefused({"'x'", "dtype", "f64", "f32"}));
  data.set("x", F32, {13, 3});
  EXPECT_TRUE(isRefused({"'x'", "13 rows", "'ids' has 14"}));
  data.set("x", F32, {kRows, 3});
  executable.microBatches = 4;
  EXPECT_TRUE(isRefused({"data.file", "14 rows", "needs 16"}));
}

TEST_F(Training, RefusesWeightsThatDoNotFit) {
  executable.stages[0].parameters = {{name("w", F32, {2}), 0}};
  EXPECT_TRUE(isRefused({"weights.file", "'w'", "no tensors"}));
  for (int i = 0; i < 10; ++i)
    weights.set("layer" + std::to_string(i), F32, {});
  EXPECT_TRUE(isRefused({"'w'", "'layer0'", "and 2 more"}));
  weights.set("w", F32, {3});
  EXPECT_TRUE(isRefused({"weights.file", "'w'", "f32[3]", "f32[2]"}));
  weights.set("w", I32, {2});
  EXPECT_TRUE(isRefused({"'w'", "dtype", "i32"}));
}

} // namespace tuner::runtime
