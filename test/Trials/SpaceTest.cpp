#include "tuner/Trials/Space.h"

#include "../Storage/TestSupport.h"

#include <set>

using namespace tuner::trials;
using testing::ElementsAre;
using tuner::storage::failsWith;

static std::vector<std::string> spellAll(const Variable &variable) {
  std::vector<std::string> texts;
  for (const Value &value : variable.enumerate())
    texts.push_back(spell(value));
  return texts;
}

static std::vector<std::string> parse(std::string_view text) {
  return spellAll(Variable::parse(text));
}

TEST(Variable, FlagsGiveEachKind) {
  EXPECT_THAT(parse("a=../x"), ElementsAre("../x"));
  EXPECT_THAT(parse("a=bool"), ElementsAre("false", "true"));
  EXPECT_THAT(parse("a=1e-4,O2"), ElementsAre("1e-4", "O2"));
  EXPECT_THAT(parse("a=-2..5:3"), ElementsAre("-2", "1", "4"));
  EXPECT_THAT(parse("a=-0.3..0.1:0.1"),
              ElementsAre("-0.3", "-0.2", "-0.1", "0", "0.1"));
  EXPECT_THAT(parse("a=0..1.0"), ElementsAre("0", "0.25", "0.5", "0.75", "1"));
}

TEST(Variable, RangesLeaveOutTheirStopByDefault) {
  EXPECT_THAT(spellAll(Variable::intRange("a", 0, 4, 2)),
              ElementsAre("0", "2"));
  EXPECT_THAT(spellAll(Variable::floatRange("a", {0, 0.3, 0.1})),
              ElementsAre("0", "0.1", "0.2"));
}

TEST(Variable, RefusesWhatHasNoValues) {
  EXPECT_THAT([] { parse("a"); }, failsWith("NAME=VALUE"));
  EXPECT_THAT([] { parse("a=3..1"); }, failsWith("'a'", "empty"));
  EXPECT_THAT([] { parse("a=1..3:0"); }, failsWith("positive step"));
  EXPECT_THAT([] { parse("a=1..x"); }, failsWith("FIRST..LAST"));
  EXPECT_THAT([] { parse("a=0..inf"); }, failsWith("bounds"));
  EXPECT_THAT([] { parse("a=0..999999999"); }, failsWith("more than 100000"));
  EXPECT_THAT([] { Variable::choice("a", {}); }, failsWith("no values"));
  EXPECT_THAT([] { Variable::choice("a", {true, 1.5}); }, failsWith("mixes"));
  EXPECT_THAT([] { Variable::choice("a", {1.5}, 2.5); }, failsWith("default"));
}

TEST(Variable, DrawsCoverTheValuesAndNothingElse) {
  for (const char *text :
       {"a=x", "a=bool", "a=x,y,z", "a=1..9:4", "a=0..1:.2"}) {
    Variable variable = Variable::parse(text);
    std::set<Value> drawn;
    for (uint64_t seed = 0; seed < 200; ++seed)
      drawn.insert(variable.draw(seed));
    EXPECT_THAT(drawn,
                testing::UnorderedElementsAreArray(variable.enumerate()));
  }
  for (uint64_t seed = 0; seed < 200; ++seed)
    EXPECT_NEAR(std::get<double>(Variable::parse("a=2..3.0").draw(seed)), 2.5,
                0.5);
}

TEST(Space, DeclaringAgainReturnsTheCurrentValue) {
  Space space;
  EXPECT_EQ(space.declare(Variable::boolean("a")), Value(false));
  space.set("a", true);
  EXPECT_EQ(space.declare(Variable::boolean("a")), Value(true));
  EXPECT_THAT([&] { space.get("b"); }, failsWith("'b'"));
  EXPECT_THAT([&] { space.set("b", true); }, failsWith("'b'"));
}

TEST(Space, DimensionsMultiplyTheCandidates) {
  tuner::storage::Table table{.columns = {"tp"}, .rows = {{{"1"}}, {{"2"}}}};
  Space space;
  space.declare(Variable::parse("level=O1,O2"));
  addDimensions(table, space);
  ASSERT_EQ(table.rows.size(), 4U);
  EXPECT_THAT(table.rows[2].cells, ElementsAre("2", "O1"));
  EXPECT_THAT([&] { addDimensions(table, space); }, failsWith("already"));

  Space wide;
  wide.declare(Variable::parse("seed=1..50000"));
  EXPECT_THAT([&] { addDimensions(table, wide); }, failsWith("200000"));
}
