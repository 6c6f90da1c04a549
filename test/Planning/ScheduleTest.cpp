#include "tuner/Planning/Schedule.h"

#include "Problems.h"
#include "tuner/Storage/Tensors.h"

#include <gmock/gmock.h>

namespace tuner::planning {

using testing::HasSubstr;
using testing::ThrowsMessage;

static Schedule generate(std::string_view name, const PipelineShape &shape) {
  return findSchedule(name)->generate(shape);
}

static Schedule parse(std::string_view text) {
  return parseScheduleCsv(text, "s.csv");
}

/// Gives no message if the schedule passes.
static std::string check(const Schedule &schedule, int32_t microBatches) {
  try {
    checkSchedule(schedule, microBatches);
    return "";
  } catch (const storage::Error &error) {
    return error.what();
  }
}

static std::vector<PipelineShape> listShapes(const NamedSchedule &named) {
  std::vector<int32_t> chunkCounts = {1};
  if (named.name == "zb-v")
    chunkCounts = {2, 4};
  if (named.name == "vpp" || named.name == "fthenb")
    chunkCounts = {1, 2, 3};
  std::vector<PipelineShape> shapes;
  for (int32_t stages : {1, 2, 3, 4, 7})
    for (int32_t chunks : chunkCounts)
      for (int32_t microBatches : {1, 2, 3, 5, 8, 9, 13, 17})
        shapes.push_back({stages, chunks, microBatches});
  return shapes;
}

TEST(NamedSchedules, PassTheCheckerInAnyShape) {
  for (const NamedSchedule &named : listSchedules()) {
    for (auto [stages, chunks, microBatches] : listShapes(named)) {
      SCOPED_TRACE(testing::Message() << named.name << ' ' << stages << ' '
                                      << chunks << ' ' << microBatches);
      Schedule schedule = named.generate({stages, chunks, microBatches});
      ASSERT_EQ(check(schedule, microBatches), "");
      EXPECT_EQ(std::ssize(schedule), stages);
      EXPECT_EQ(std::ssize(getPlacement(schedule)), stages * chunks);
    }
  }
}

TEST(NamedSchedules, RefuseChunksThatTheyCannotOrder) {
  EXPECT_THROW(generate("1f1b", {4, 2, 8}), storage::Error);
  EXPECT_THROW(generate("zb-v", {4, 3, 8}), storage::Error);
  EXPECT_THROW(generate("vpp", {4, 2, 0}), storage::Error);
}

TEST(NamedSchedules, AreFoundInAnySpelling) {
  EXPECT_EQ(findSchedule("ZB_V")->name, "zb-v");
  EXPECT_EQ(findSchedule("GPipe")->name, "fthenb");
  EXPECT_FALSE(findSchedule("zb"));
}

TEST(NamedSchedules, MeetTheirClosedForms) {
  for (int32_t p = 1; p <= 6; ++p) {
    for (int32_t m : {2 * p, 3 * p, 5 * p}) {
      auto time = [&](std::string_view name, int32_t chunks, ChunkCost cost) {
        return simulate(makeUniformProblem({p, chunks, m}, cost),
                        generate(name, {p, chunks, m}));
      };
      ChunkCost cost{3, 4, 2, 1, 1};
      EXPECT_EQ(time("fthenb", 1, cost).makespan, 9 * (m + p - 1));
      EXPECT_EQ(time("1f1b", 1, cost).makespan, 9 * (m + p - 1));
      EXPECT_EQ(time("1f1b", 1, cost).peakMemory[0], p);
      EXPECT_EQ(time("vpp", 2, cost).makespan, 9 * (2 * m + p - 1));
      EXPECT_EQ(time("zb-h1", 1, cost).makespan, 9 * m + (3 + 4 - 2) * (p - 1));
      Timing inV = time("zb-v", 2, {1, 1, 1, 1, 1});
      EXPECT_EQ(inV.makespan, 6 * m + p - 1);
      EXPECT_LE(std::ranges::max(inV.peakMemory), 2 * p);
    }
  }
}

TEST(Checker, RefusesEveryMutation) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  for (const NamedSchedule &named : listSchedules()) {
    for (int trial = 0; trial < 120; ++trial) {
      Schedule schedule = named.generate({3, named.defaultChunks, 5});
      size_t stage = random() % 3;
      std::vector<Task> &tasks = schedule[stage];
      auto at = tasks.begin() + static_cast<int>(random() % tasks.size());
      Task task = *at;
      switch (trial % 6) {
      case 0:
        tasks.erase(at);
        break;
      case 1:
        tasks.push_back(task);
        break;
      case 2:
        tasks.erase(at);
        schedule[(stage + 1) % 3].push_back(task);
        break;
      case 3:
        ++at->microBatch;
        break;
      case 4:
        at->work = static_cast<Work>((static_cast<int>(task.work) + 1) % 4);
        break;
      default:
        // A forward goes last, and anything else first.
        tasks.erase(at);
        tasks.insert(task.work == Work::Forward ? tasks.end() : tasks.begin(),
                     task);
      }
      EXPECT_NE(check(schedule, 5), "") << printScheduleCsv(schedule);
    }
  }
}

TEST(Checker, NamesTheFault) {
  EXPECT_EQ(check(parse("0F0,0I0"), 1), "stage 0 never runs 0W0");
  EXPECT_EQ(check(parse("0F0,0W0,0I0"), 1), "stage 0 runs 0W0 before 0I0");
  EXPECT_EQ(check(parse("0F0,0B0,0B0"), 1), "stage 0 runs 0B0 more than once");
  EXPECT_EQ(check(parse("0F0,0B0,0W0"), 1),
            "stage 0 runs both 0B0 and its part 0W0");
  EXPECT_EQ(check(parse("0F0\n0B0"), 1),
            "chunk 0 is on both stage 0 and stage 1");
  EXPECT_THAT(check(parse("1F0,1B0"), 1), HasSubstr("no stage runs chunk 0"));
}

TEST(Checker, PrintsTheWaitCycle) {
  EXPECT_EQ(check(parse("0F0,0B0,0F1,0B1\n1F0,1F1,1B0,1B1"), 2),
            "the schedule deadlocks: stage 0 waits at 0B0 for 1B0 on stage 1; "
            "stage 1 waits at 1F1 for 0F1 on stage 0");
}

TEST(Checker, FindsAStageThatWaitsForItself) {
  EXPECT_EQ(check(parse("1F0,0F0,1B0,0B0"), 1),
            "the schedule deadlocks: stage 0 waits at 1F0 for 0F0 on stage 0");
}

TEST(Csv, ReadsWhatItPrints) {
  for (const NamedSchedule &named : listSchedules()) {
    Schedule schedule = named.generate({6, named.defaultChunks, 11});
    EXPECT_EQ(parse(printScheduleCsv(schedule)), schedule);
  }
}

TEST(Csv, ReadsOtherSpellings) {
  for (std::string_view text :
       {"0F0,0B0\n1F0,1B0", "\uFEFF0F0,0B0\n1F0,1B0\n",
        "0F0,0B0\r\n1F0,1B0\r\n", "0F0,0B0\r1F0,1B0\r", "0f0,0b0\n1f0,1B0\n",
        "0F0;0B0\n1F0\t1B0\n", " 0F0 ,\"0B0\"\n,1F0,,1B0,\n",
        "0F0,0B0\n1F0,1B0\n\n,,\n", "0F0,0B0\n(1F0;1B0)OVERLAP_F_B\n"})
    EXPECT_EQ(printScheduleCsv(parse(text)), "0F0,0B0\n1F0,1B0\n") << text;
}

TEST(Csv, SaysWhereItIsMalformed) {
  auto expectError = [](std::string_view text, const char *message) {
    EXPECT_THAT([&] { parse(text); },
                ThrowsMessage<storage::Error>(HasSubstr(message)));
  };
  expectError("", "s.csv: has no tasks");
  expectError("0F0,0B0\n\n1F0,1B0", "s.csv: row 2 is empty");
  expectError("0F0\n1F0,1X0", "s.csv: row 2, cell 2: '1X0' is not a task");
  expectError("0F12345678901", "at most 9 digits");
  expectError("0F0,0SEND_F0", "is communication");
  expectError("\xFF\xFE", "is UTF-16");
}

} // namespace tuner::planning
