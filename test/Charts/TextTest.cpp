#include "Samples.h"

#include <gmock/gmock.h>

#include <sstream>

using namespace tuner::charts;
using testing::HasSubstr;
using testing::StartsWith;

static std::string draw(const Chart &chart, int columns) {
  std::ostringstream stream;
  writeText(chart, columns, stream);
  return stream.str();
}

TEST(Text, ShowsKindsChunksAndIdleTime) {
  EXPECT_EQ(draw(makeSmallChart(), 47),
            "first  FFFFFFFF................BBBBBBBBBBBBOOOO\n"
            "second ........FFFFffffiiiiBBBBwwwwwwww........\n"
            "F forward  B backward  I input gradient\n"
            "W weight gradient  O other  . idle\n"
            "lower case: alternate chunks\n");
}

TEST(Text, KeepsToEveryWidth) {
  for (int columns = 1; columns < 120; ++columns) {
    std::istringstream lines(draw(makeSmallChart(), columns));
    for (std::string line; std::getline(lines, line);)
      EXPECT_LE(std::ssize(line), columns) << line;
  }
}

TEST(Text, DrawsAStepThatTakesNoTime) {
  EXPECT_EQ(draw({}, 8), ". idle\n");
  EXPECT_THAT(draw({.ranks = {{.name = "r", .work = {{{}, "", 0, 0}}}}}, 8),
              StartsWith("r ......\n"));
}

TEST(Text, LetsNoNameControlTheTerminal) {
  EXPECT_THAT(draw(makeHostileChart(), 400),
              HasSubstr("&amp;??[2J??\ufffd\u00e9 FFF"));
}

TEST(Text, CutsNamesBetweenCharacters) {
  EXPECT_THAT(draw({.ranks = {{.name = "\u00e9\u00e9\u00e9"}}}, 8),
              StartsWith("\u00e9\u00e9 .....\n"));
}

TEST(Text, AlignsATableAndKeepsItFromTheTerminal) {
  std::ostringstream stream;
  writeText(
      Table{"title", {"name", "size"}, {{"\x1b\u00e9", "1"}, {"b", "20"}}},
      stream);
  EXPECT_EQ(stream.str(), "title\n"
                          "  name  size\n"
                          "  ?\u00e9       1\n"
                          "  b       20\n");
}
