#include "Samples.h"
#include "tuner/Charts/TradeOff.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <unistd.h>

using namespace tuner::charts;
using namespace tuner::planning;
using nlohmann::json;
using testing::HasSubstr;
using testing::Not;
namespace fs = std::filesystem;

template <typename AnyChart>
static std::string makePage(const AnyChart &chart) {
  std::ostringstream stream;
  writePage(chart, stream);
  return stream.str();
}

/// 3,072 tasks on each of 64 ranks, with a transfer and a sample for each.
static Chart makeLargeChart() {
  Chart chart{.stepTime = 3.2, .memoryKinds = {"weights", "activations"}};
  for (int32_t index = 0; index < 64; ++index) {
    Rank &rank = chart.ranks.emplace_back();
    for (int32_t step = 0; step < 3072; ++step) {
      Task task{index, step % 2 ? Work::Backward : Work::Forward, step / 2};
      double start = (index + step) * 1e-3;
      rank.work.push_back({task, "", start, start + 1e-3});
      rank.communication.push_back({task, "send", start, start + 1e-4});
      rank.memory.push_back({start, {4e9, step % 2 * 1e9}});
    }
  }
  return chart;
}

TEST(Page, RefersToNothingOutsideItself) {
  std::string pages = makePage(makeSmallChart()) + makePage(TradeOff());
  for (const char *reference : {"://", "src=", "href=", "url(", "@import"})
    EXPECT_THAT(pages, Not(HasSubstr(reference)));
}

TEST(Page, StaysSmallAt64Ranks) {
  EXPECT_LT(makePage(makeLargeChart()).size(), 2 << 20);
}

static json readPoints(const TradeOff &chart) {
  std::string page = makePage(chart);
  json data;
  std::istringstream(page.substr(page.find("{\"figures\""))) >> data;
  return data["points"];
}

TEST(TradeOff, FrontierIsWhatFitsAndIsNotBeaten) {
  TradeOff chart{.memoryLimit = 100,
                 .points = {{3, 60, "beaten"},
                            {1, 120, "too large"},
                            {50, 10, "lean"},
                            {2, 50, "fast"},
                            {2, 90, "tied"}}};
  std::vector<std::string> frontier;
  for (const json &point : readPoints(chart))
    if (point["isFrontier"])
      frontier.push_back(point["name"]);
  EXPECT_THAT(frontier, testing::ElementsAre("fast", "lean"));
}

TEST(TradeOff, LeavesOutHiddenAndDistantPoints) {
  TradeOff chart{.memoryLimit = 100,
                 .points = {{90, 50, "slow"}, {1, 900, "large"}}};
  chart.points.resize(1000, {2, 50, "copy"});
  json points = readPoints(chart);
  ASSERT_EQ(points.size(), 1);
  EXPECT_EQ(points[0]["name"], "copy");
}

static std::string readFile(const fs::path &path) {
  std::ostringstream content;
  content << std::ifstream(path).rdbuf();
  return content.str();
}

static bool runCommand(const std::string &command) {
  // NOLINTNEXTLINE(bugprone-command-processor)
  return std::system(command.c_str()) == 0;
}

namespace {
class Browser : public testing::Test {
protected:
  void SetUp() override {
    if (!runCommand("command -v chromium >/dev/null"))
      GTEST_SKIP() << "chromium is not on the PATH";
    fs::create_directories(folder);
  }

  void TearDown() override { fs::remove_all(folder); }

  /// The report of probe.js. Throws if a script failed.
  template <typename AnyChart>
  json open(const AnyChart &chart) {
    std::string page = makePage(chart);
    page.insert(page.find("</head>"),
                "<script>" + readFile(TUNER_PAGE_PROBE) + "</script>");
    std::ofstream(folder / "page.html") << page;
    // The sandbox does not start as root. No name resolves.
    runCommand("cd '" + folder.string() +
               "' && HOME=$PWD timeout 120 chromium --headless --no-sandbox "
               "--disable-gpu --disable-background-networking "
               "--no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND' "
               "--user-data-dir=profile --window-size=1400,900 "
               "--dump-dom \"file://$PWD/page.html\" >dom 2>log");

    std::string dom = readFile(folder / "dom");
    size_t start = dom.rfind("<body>{");
    if (start == std::string::npos)
      throw std::runtime_error("no report: " + readFile(folder / "log"));
    json report;
    std::istringstream(dom.substr(dom.find('{', start))) >> report;
    if (!report["errors"].empty())
      throw std::runtime_error(report["errors"].dump());
    return report;
  }

private:
  fs::path folder =
      fs::temp_directory_path() / ("tuner-page-" + std::to_string(getpid()));
};
} // namespace

TEST_F(Browser, DrawsAStepAndKeepsTextAsText) {
  json report = open(makeHostileChart());
  EXPECT_EQ(report["figures"],
            json({"Step time10 mspredicted",
                  "Lower bound8 msthe step is 25.00% above it",
                  "Idle40.0%of the time of all ranks",
                  "Peak memory4 KiB50.0% of the limit of 8 KiB"}));
  EXPECT_GT(report["timelineColor"], 0.2);
  EXPECT_GT(report["memoryColor"], 0.2);

  std::string text = getRepairedText();
  EXPECT_EQ(report["tooltips"], json({"0F0", "idle", "0B0", text}));
  EXPECT_EQ(report["zoomedTooltips"], json::array({"0B0", text}));
  EXPECT_EQ(report["title"], text);
  EXPECT_EQ(report["names"][0], text);
  EXPECT_EQ(report["memoryKinds"][0], text);
  EXPECT_EQ(report["tables"], json({text, text, text}));
  // The probe, the data and the page's script.
  EXPECT_EQ(report["scriptsAndImages"], 3);
}

TEST_F(Browser, DrawsSharesUntilTasksAreWideEnough) {
  json report = open(makeLargeChart());
  EXPECT_GT(report["timelineColor"], 0.4);
  EXPECT_THAT(report["note"], HasSubstr("too narrow"));
  EXPECT_THAT(report["zoomedNote"], HasSubstr("micro-batches"));
}

TEST_F(Browser, OpensAChartWithNothingInIt) {
  json report = open(Chart{.isMeasured = true, .ranks = {{}}});
  EXPECT_EQ(report["figures"][0], "Step time0measured");
  EXPECT_TRUE(report["memoryKinds"].empty());
}

TEST_F(Browser, PlotsTimeAgainstMemoryAndKeepsTextAsText) {
  std::string hostile = getHostileText();
  json report = open(TradeOff{.title = hostile,
                              .subtitle = hostile,
                              .figures = {{hostile, hostile, hostile}},
                              .memoryLimit = 4096,
                              .points = {{1, 5120, "large", "a"},
                                         {2, 3072, hostile, hostile},
                                         {4, 1024, "lean", "b"}},
                              .tables = {{hostile, {hostile}, {{hostile}}}}});
  std::string text = getRepairedText();
  EXPECT_GT(report["color"], 0);
  EXPECT_EQ(report["tooltips"],
            json({{"lean", "4 s, 1 KiB", "b"},
                  {text, "2 s, 3 KiB", text},
                  {"large", "1 s, 5 KiB, 1 KiB over the limit", "a"}}));
  EXPECT_EQ(report["headings"], json::array({text, text}));
  EXPECT_EQ(report["figures"], json::array({text + text + text}));
  EXPECT_EQ(report["tables"], json({text, text, text}));
  EXPECT_EQ(report["scriptsAndImages"], 3);
}

TEST_F(Browser, PlotsOnePointWithoutALimit) {
  json report = open(TradeOff{.points = {{0.002, 1024, "only", "a"}}});
  EXPECT_EQ(report["tooltips"], json({{"only", "2 ms, 1 KiB", "a"}}));
}
