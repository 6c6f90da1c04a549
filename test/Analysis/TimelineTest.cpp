// When collectives start and finish. That the results are right is for the
// execution tests to show.

#include "Analysis/Timeline.h"

#include "mlir/Parser/Parser.h"
#include "tuner/Pipeline/Passes.h"

#include <gtest/gtest.h>

using namespace tuner;

constexpr int64_t kMicroBatches = 3;

namespace {

/// A launch, with the positions of its first and last event in the timeline.
struct Span {
  JobKind kind;
  std::optional<int64_t> microBatch;
  /// Null unless it is a collective.
  ExchangeOp exchange;
  SmallVector<Timeline::Id> ids;
  size_t start = 0, finish = 0;

  bool sharesMemory(const Span &other) const {
    return llvm::any_of(ids, [&](Timeline::Id id) {
      return llvm::is_contained(other.ids, id);
    });
  }
};

using Spans = SmallVector<Span, 0>;

class TimelineTest : public testing::Test {
protected:
  /// Follows a step of three equal layers, each with a weight of 1 KiB.
  void build(StringRef declaration) {
    std::string text = (Twine(R"(
      !M = tensor<16x16xf32>
      tuner.parameter @a : !M
      tuner.parameter @b : !M
      tuner.parameter @c : !M
      tuner.program @step(%x: !M) with [)") +
                        declaration + R"(] {
        %a = tuner.read @a : !M
        %b = tuner.read @b : !M
        %c = tuner.read @c : !M
        %0 = tuner.matmul %x, %a : (!M, !M) -> !M
        %1 = tuner.matmul %0, %b : (!M, !M) -> !M
        %2 = tuner.matmul %1, %c : (!M, !M) -> !M
        tuner.minimize %2 : !M
      })")
                           .str();
    context.loadDialect<TunerDialect>();
    module = parseSourceString<ModuleOp>(text, &context);
    PlanOp plan = *buildPlan(*module->getOps<ProgramOp>().begin(),
                             {.stages = 1, .microBatches = kMicroBatches});
    timeline = std::move(*Timeline::build(*plan.getOps<StageOp>().begin(),
                                          SymbolTable(*module)));
    for (auto [time, event] : llvm::enumerate(timeline.events))
      record(event, time);
  }

  Spans listLaunches(JobKind kind, int64_t microBatch) const {
    return llvm::filter_to_vector<0>(spans, [&](const Span &span) {
      return !span.exchange && span.kind == kind &&
             span.microBatch == microBatch;
    });
  }

  Spans listCollectives(JobKind kind, ExchangeKind exchange,
                        std::optional<int64_t> microBatch = {}) const {
    return llvm::filter_to_vector<0>(spans, [&](Span span) {
      return span.exchange && span.exchange.getKind() == exchange &&
             span.kind == kind && span.microBatch == microBatch;
    });
  }

private:
  void record(const Timeline::Event &event, size_t time) {
    if (const auto *run = std::get_if<Timeline::Launches>(&event))
      for (size_t launch : llvm::seq(run->begin, run->end))
        add(run->job, launch, time);
    if (const auto *start = std::get_if<Timeline::Start>(&event))
      add(start->job, start->launch, time);
    if (const auto *finish = std::get_if<Timeline::Finish>(&event))
      spans[positions.at({finish->job, finish->launch})].finish = time;
  }

  void add(size_t number, size_t launch, size_t time) {
    Timeline::Job &job = timeline.jobs[number];
    positions[{number, launch}] = spans.size();
    spans.push_back(
        {job.op.getBindOp().getKind(), job.op.getMicroBatch(),
         job.routine->getExchange(launch),
         llvm::map_to_vector(job.routine->getOperands(launch),
                             [&](size_t index) { return job.buffers[index]; }),
         time, time});
  }

  MLIRContext context;
  OwningOpRef<ModuleOp> module;
  Timeline timeline;
  Spans spans;
  DenseMap<std::pair<size_t, size_t>, size_t> positions;
};

} // namespace

/// Those of `launches` that touch the memory of `collective`.
static Spans listUsers(const Spans &launches, const Span &collective) {
  return llvm::filter_to_vector<0>(launches, [&](const Span &launch) {
    return launch.sharesMemory(collective);
  });
}

constexpr StringLiteral kSmallBuckets =
    "#tuner.data_parallel<degree = 2, bucket_bytes = 1024>";
constexpr StringLiteral kStageThree = "#tuner.sharding<degree = 2, stage = 3>";

TEST_F(TimelineTest, TheFirstBucketTravelsDuringTheLastBackwardJob) {
  build(kSmallBuckets);
  Spans buckets = listCollectives(JobKind::Synchronize, ExchangeKind::Sum);
  Spans backward = listLaunches(JobKind::Backward, kMicroBatches - 1);
  ASSERT_EQ(buckets.size(), 3U);
  EXPECT_LT(buckets.front().start, backward.back().start);
  EXPECT_GT(buckets.front().finish, backward.back().start);
}

TEST_F(TimelineTest, NoBucketStartsBeforeItsGradientsAreFinal) {
  build(kSmallBuckets);
  Spans buckets = listCollectives(JobKind::Synchronize, ExchangeKind::Sum);
  ASSERT_EQ(buckets.size(), 3U);
  for (int64_t microBatch : llvm::seq(kMicroBatches)) {
    for (const Span &bucket : buckets) {
      Spans writers =
          listUsers(listLaunches(JobKind::Backward, microBatch), bucket);
      ASSERT_FALSE(writers.empty());
      EXPECT_GT(bucket.start, writers.back().start);
    }
  }
}

TEST_F(TimelineTest, OneLargeBucketWaitsForAllOfBackward) {
  build("#tuner.data_parallel<degree = 2>");
  Spans buckets = listCollectives(JobKind::Synchronize, ExchangeKind::Sum);
  ASSERT_EQ(buckets.size(), 1U);
  EXPECT_GT(buckets.front().start,
            listLaunches(JobKind::Backward, kMicroBatches - 1).back().start);
}

TEST_F(TimelineTest, TheNextBlockIsGatheredWhileThisOneRuns) {
  build(kStageThree);
  // Backward does not need the first layer's weight.
  for (auto [kind, blocks] :
       {std::pair(JobKind::Forward, 3U), std::pair(JobKind::Backward, 2U)}) {
    Spans gathers = listCollectives(kind, ExchangeKind::Gather, 1);
    ASSERT_EQ(gathers.size(), blocks);
    for (auto [current, next] : llvm::zip(gathers, llvm::drop_begin(gathers))) {
      Spans users = listUsers(listLaunches(kind, 1), current);
      ASSERT_FALSE(users.empty());
      EXPECT_LT(current.finish, users.front().start);
      EXPECT_LT(next.start, users.front().start);
      EXPECT_GT(next.finish, users.back().start);
    }
  }
}

TEST_F(TimelineTest, NoMoreThanTwoBlocksAreWholeAtOnce) {
  build(kStageThree);
  Spans gathers = listCollectives(JobKind::Forward, ExchangeKind::Gather, 0);
  ASSERT_EQ(gathers.size(), 3U);
  Spans users = listUsers(listLaunches(JobKind::Forward, 0), gathers.front());
  ASSERT_FALSE(users.empty());
  EXPECT_GT(gathers.back().start, users.back().start);
}
