#include "Samples.h"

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

static std::string makePage(const Chart &chart) {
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
  std::string page = makePage(makeSmallChart());
  for (const char *reference : {"://", "src=", "href=", "url(", "@import"})
    EXPECT_THAT(page, Not(HasSubstr(reference)));
}

TEST(Page, StaysSmallAt64Ranks) {
  EXPECT_LT(makePage(makeLargeChart()).size(), 2 << 20);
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
  json open(const Chart &chart) {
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
  json report = open({.isMeasured = true, .ranks = {{}}});
  EXPECT_EQ(report["figures"][0], "Step time0measured");
  EXPECT_TRUE(report["memoryKinds"].empty());
}
