#include "RanksFixture.h"

#include <algorithm>
#include <numeric>

namespace tuner::runtime {

using enum ElementType;

TEST_F(Ranks, KnowTheirNumberInEachGroup) {
  arrange({2, 3, 2});
  for (int bits = 0; bits < 8; ++bits) {
    const MeshIndex index{allocate(8),
                          {(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0}};
    executable.stages[0].meshIndices.push_back(index);
    addCall([this, index](const Rank &rank) {
      EXPECT_EQ(listGroup(rank, index.axes).at(*rank.at<int64_t>(index.offset)),
                rank.number);
    });
  }
  createTrainer().step();
}

TEST_F(Ranks, TakeTheRowsAndKeysOfTheirReplica) {
  arrange({2, 3, 2});
  Shape ids(80);
  std::iota(ids.begin(), ids.end(), 0);
  data.set("ids", I64, {80}, ids);
  executable.inputs = {{"ids", {I64, {3}}}};
  executable.microBatches = 2;
  const Offset rows = allocate(24);
  const Offset key = allocate(16);
  int64_t step = 0;
  for (const int64_t microBatch : {0, 1}) {
    add(LoadInput{0, microBatch, rows});
    add(LoadRandomKey{0, microBatch, key});
    addCall([&, microBatch](const Rank &rank) {
      const int64_t number = (rank.number / 2 * 2) + microBatch;
      EXPECT_EQ(rank.at<int64_t>(rows)[2], (step * 36) + (number * 3) + 2);
      EXPECT_EQ(rank.at<int64_t>(key)[1], number);
    });
  }
  Trainer trainer = createTrainer();
  EXPECT_EQ(trainer.getRowsPerStep(), 36);
  EXPECT_EQ(trainer.getStepsPerEpoch(), 2);
  for (; step < 2; ++step)
    trainer.step();
}

TEST_F(Ranks, CountEachReplicasLossOnceAndAnyOverflow) {
  arrange({.data = 3, .tensor = 2});
  const ReportLoss loss{allocate(4), allocate(4)};
  const ReportOverflow overflow{allocate(4)};
  int64_t overflowing = -1;
  addCall([&](const Rank &rank) {
    *rank.at<float>(loss.sum) = static_cast<float>(rank.number);
    *rank.at<float>(loss.count) = static_cast<float>(rank.data + 1);
    *rank.at<float>(overflow.offset) = rank.number == overflowing ? 1 : 0;
  });
  add(1, loss);
  add(overflow);
  Trainer trainer = createTrainer();
  for (const int64_t rank : {-1, 3, -1}) {
    overflowing = rank;
    const StepResult result = trainer.step();
    EXPECT_EQ(result.loss, (6.0 + 8 + 10) / (1 + 2 + 3));
    EXPECT_EQ(result.isSkipped, rank >= 0);
  }
  EXPECT_EQ(trainer.getPeakBytes(),
            Shape(kRanks, executable.stages[0].arenaBytes));
}

TEST_F(Ranks, SendToTheSamePlaceWithoutWaiting) {
  // Over MPI the larger two travel in pieces.
  for (const int64_t count : {0, 5, 2 << 20, (2 << 20) + 3}) {
    arrange(count > 5 ? Mesh{} : Mesh{.sharding = 3, .tensor = 2});
    const int64_t stageRanks = kRanks / std::ssize(executable.stages);
    const Region values{allocate(8 * count), 8 * count};
    const Region extra{allocate(8), 8};
    const auto number = [&](int64_t rank) {
      Shape numbers(count);
      std::iota(numbers.begin(), numbers.end(), rank << 32);
      return numbers;
    };
    addCall([&](const Rank &rank) {
      if (rank.stage < 2)
        std::ranges::copy(number(rank.number), rank.at<int64_t>(values.offset));
      *rank.at<int64_t>(extra.offset) = rank.number;
    });
    add(0, Send{{1, 0, {values}}});
    add(0, Receive{{1, 0, {extra, values}}});
    add(1, Send{{0, 0, {extra, values}}});
    add(1, Receive{{0, 0, {values}}});
    addCall([&](const Rank &rank) {
      if (rank.stage >= 2)
        return;
      const int64_t peer = (rank.number + stageRanks) % (2 * stageRanks);
      EXPECT_TRUE(std::ranges::equal(
          std::span(rank.at<int64_t>(values.offset), count), number(peer)));
      EXPECT_EQ(*rank.at<int64_t>(extra.offset), std::max(rank.number, peer));
    });
    Trainer trainer = createTrainer();
    trainer.step();
    const Shape peaks = trainer.getPeakBytes();
    trainer.step();
    EXPECT_EQ(trainer.getPeakBytes(), peaks);
  }
}

} // namespace tuner::runtime
