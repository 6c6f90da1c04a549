#include "tuner/Trials/Job.h"

#include "../Storage/TestSupport.h"
#include "Trials/Text.h"

using namespace tuner::trials;
using testing::ElementsAre;
using testing::HasSubstr;
using tuner::storage::failsWith;
namespace fs = std::filesystem;

namespace {

/// Finds the largest size that fits, by bisection, with state of its own.
class Bisection : public Algorithm {
public:
  explicit Bisection(const Search &search) : end(search.standings.size()) {}

  Decision decide(const Search &search) override {
    if (!search.trials.empty()) {
      const Trial &last = search.trials.back();
      if (last.fate == Fate::Ok)
        begin = last.candidate + 1;
      else
        end = last.candidate;
    }
    if (begin == end)
      return {.reason = "bisected"};
    size_t middle = (begin + end) / 2;
    return {.candidate = middle,
            .notes = {{middle, "left", std::to_string(end - begin)}}};
  }

private:
  size_t begin = 0, end;
};

class Stubborn : public Algorithm {
public:
  Decision decide(const Search &) override { return {0}; }
};

class SearchTest : public tuner::storage::DirectoryTest {
protected:
  static void SetUpTestSuite() {
    if (hasAlgorithm("bisection"))
      return;
    registerAlgorithm("bisection", [](const Search &search) {
      return std::make_unique<Bisection>(search);
    });
    registerPruneRule("unlucky", [](const Search &search, size_t candidate) {
      return search.getCell(candidate, "floor") == "13"
                 ? std::optional(Pruning{.reason = "it is 13"})
                 : std::nullopt;
    });
  }

  static Job makeJob(const char *dimension, const std::string &script) {
    Space space;
    space.declare(Variable::parse(dimension));
    return makeCommandJob({}, space, {"sh", "-c", script});
  }

  static Job makeBisection() {
    Job job =
        makeJob("size=1..16",
                "[ $TUNER_SIZE -gt 11 ] && echo out of memory && exit 1;"
                "echo step_time_s: 99; echo step_time_s: $((20 - TUNER_SIZE))");
    job.algorithm = "bisection";
    return job;
  }

  Search run(Job job, std::optional<size_t> maxTrials = {}) {
    return runSearch(std::move(job), {directory / "h.csv", maxTrials});
  }

  std::string readHistory() { return readText(directory / "h.csv", 1 << 20); }
};

} // namespace

TEST_F(SearchTest, RunsAnEmbeddersAlgorithm) {
  Search search = run(makeBisection());
  ASSERT_EQ(search.trials.size(), 4U);
  const Trial &winner = search.trials[*search.winner];
  EXPECT_EQ(winner.space.get("size"), Value(int64_t(11)));
  EXPECT_EQ(winner.score, 9);
  EXPECT_EQ(winner.bestStep, 1);
  EXPECT_EQ(search.standings[0].fate, Fate::Skipped);
  EXPECT_EQ(search.standings[0].reason, "bisected");
  EXPECT_THAT(readHistory(), HasSubstr(",reason,left,"));
}

TEST_F(SearchTest, ResumingReplaysAnAlgorithmsState) {
  Search whole = run(makeBisection());
  for (size_t cut = 1; cut <= whole.trials.size(); ++cut) {
    fs::remove(directory / "h.csv");
    Search first = run(makeBisection(), cut);
    Search resumed = run(makeBisection());
    ASSERT_EQ(resumed.trials.size(), whole.trials.size());
    EXPECT_EQ(resumed.trials[cut - 1], first.trials[cut - 1]);
    for (size_t index = 0; index < whole.standings.size(); ++index) {
      EXPECT_EQ(resumed.standings[index].trial, whole.standings[index].trial);
      EXPECT_EQ(resumed.standings[index].notes, whole.standings[index].notes);
    }
  }
}

TEST_F(SearchTest, AppliesAnEmbeddersRule) {
  Search search = run(makeJob("floor=12..14", "echo step_time_s: 1"));
  EXPECT_EQ(search.trials.size(), 2U);
  EXPECT_EQ(search.standings[1].reason, "unlucky: it is 13");
  fs::remove(directory / "h.csv");
  EXPECT_THAT([&] { run(makeJob("floor=13", "exit 1")); },
              failsWith("no candidate", "1 pruned by unlucky"));
}

TEST_F(SearchTest, RefusesMisuse) {
  EXPECT_THAT([] { registerAlgorithm("grid", {}); }, failsWith("already"));
  EXPECT_THAT([] { registerPruneRule("unlucky", {}); }, failsWith("already"));
  Job job = makeJob("a=1,2", "echo step_time_s: 1");
  job.algorithm = "nonesuch";
  EXPECT_THAT([&] { run(job); }, failsWith("'nonesuch'", "bisection, grid"));
  job.makeAlgorithm = [](const Search &) {
    return std::make_unique<Stubborn>();
  };
  EXPECT_THAT([&] { run(job); }, failsWith("candidate 1", "not pending"));
}

TEST_F(SearchTest, ATrialMayBeSeveralCommandsWithAResultOfItsOwn) {
  Job job = makeJob("x=3,4,5,6,7", "");
  job.prepare = [](const Search &, size_t, const fs::path &folder) {
    return Launch{{{"sh", "-c", "[ $TUNER_X != 4 ] && printf $TUNER_X > $A"},
                   {"sh", "-c", "[ $TUNER_X = 5 ] || cp $A $A.copy"}},
                  {{"A", folder / "a"}}};
  };
  job.readResult = [](const fs::path &folder, Trial &trial) {
    double figure = *parseNumber(readText(folder / "a.copy", 8));
    trial.metrics["step_time_s"].update(figure);
    trial.peakMemoryGiB = figure;
    if (figure > 6)
      trial.fate = Fate::OutOfMemory;
  };
  Search search = run(job);
  std::vector<std::string_view> fates;
  fates.reserve(search.trials.size());
  for (const Trial &trial : search.trials)
    fates.push_back(getName(trial.fate));
  EXPECT_THAT(fates, ElementsAre("ok", "failed", "failed", "ok", "oom"));
  EXPECT_EQ(search.trials[1].reason, "exit status 1");
  EXPECT_THAT(search.trials[2].reason, HasSubstr("cannot read"));
  EXPECT_EQ(search.trials[4].score, std::nullopt);
}

TEST_F(SearchTest, TheWinnerStaysUnderTheCeilingOrComesNearest) {
  Job job =
      makeJob("x=2,3,4", "echo rate $TUNER_X; echo peak_memory_gib $TUNER_X");
  job.objective = {"rate", Direction::Maximize};
  for (auto [ceiling, winner] : {std::pair(9.0, 2U), {3.5, 1}, {1, 0}}) {
    job.objective.memoryCeilingGiB = ceiling;
    EXPECT_EQ(run(job).winner, winner);
  }
}
