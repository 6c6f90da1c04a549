#include "Samples.h"

#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

using namespace tuner::charts;
using nlohmann::json;

static json trace(const Chart &chart) {
  std::ostringstream stream;
  writeTrace(chart, stream);
  return json::parse(stream.str());
}

/// The first event of that name.
static json findEvent(const json &trace, const std::string &name) {
  for (const json &event : trace["traceEvents"])
    if (event["name"] == name)
      return event;
  return nullptr;
}

TEST(Trace, GivesSlicesInMicroseconds) {
  EXPECT_EQ(findEvent(trace(makeSmallChart()), "2W0"),
            json({{"ph", "X"},
                  {"pid", 2},
                  {"tid", 1},
                  {"name", "2W0"},
                  {"cat", "weight gradient"},
                  {"ts", 6000},
                  {"dur", 2000}}));
}

TEST(Trace, TakesAUsersUnitForAMicrosecond) {
  Chart chart{.hasUnits = false, .ranks = {{.work = {{{}, "x", 7, 12}}}}};
  EXPECT_EQ(findEvent(trace(chart), "x")["ts"], 7);
  EXPECT_EQ(findEvent(trace(chart), "x")["dur"], 5);
}

TEST(Trace, PutsOverlappingCommunicationInLanesOfItsOwn) {
  json events = trace(makeSmallChart());
  EXPECT_EQ(findEvent(events, "a")["tid"], 2);
  EXPECT_EQ(findEvent(events, "b")["tid"], 3);
  EXPECT_EQ(findEvent(events, "c")["tid"], 2);
}

TEST(Trace, KeepsSlicesThatTouchFromOverlapping) {
  Chart chart{.ranks = {{}}};
  for (int index = 0; index < 100; ++index)
    chart.ranks[0].work.push_back({{}, "", index / 7e3, (index + 1) / 7e3});
  auto toNanoseconds = [](double time) { return std::llround(time * 1e3); };
  json events = trace(chart)["traceEvents"];
  int64_t end = 0;
  for (const json &event : events) {
    if (event["ph"] != "X")
      continue;
    EXPECT_EQ(toNanoseconds(event["ts"]), end);
    end += toNanoseconds(event["dur"]);
  }
  EXPECT_EQ(end, toNanoseconds(100 / 7e-3));
}

TEST(Trace, CountsMemoryByKind) {
  json counter = findEvent(trace(makeSmallChart()), "memory");
  EXPECT_EQ(counter["ph"], "C");
  EXPECT_EQ(counter["args"], json({{"weights", 1024}, {"activations", 3072}}));
}

TEST(Trace, SaysWhetherItWasMeasured) {
  EXPECT_EQ(trace({})["otherData"]["times"], "predicted");
  EXPECT_EQ(trace({.isMeasured = true})["otherData"]["times"], "measured");
}

TEST(Trace, KeepsTextAsText) {
  json events = trace(makeHostileChart());
  std::string text = getRepairedText();
  EXPECT_EQ(events["otherData"]["title"], text);
  EXPECT_EQ(findEvent(events, "process_name")["args"]["name"], text);
  EXPECT_EQ(findEvent(events, text)["ts"], 9000);
  EXPECT_EQ(findEvent(events, "memory")["args"][text], 1024);
}
