#include "Trials/Paddle/Edits.h"

#include "../Storage/TestSupport.h"

using namespace tuner::trials::paddle;
using tuner::storage::failsWith;

static std::string edit(const char *file, const std::string &text,
                        const char *key, const char *json) {
  return applyEdits(text, file, {{file, key, json}, {"other.json", "x", "1"}});
}

TEST(Edits, JsonKeepsItsOrderAndGainsKeys) {
  EXPECT_EQ(edit("a.json", R"({"z": 1, "a": null})", "a.b", "true"),
            "{\n  \"z\": 1,\n  \"a\": {\n    \"b\": true\n  }\n}\n");
}

TEST(Edits, YamlKeepsTheTypesOfItsScalars) {
  EXPECT_EQ(
      edit("a.yaml", "a: 'no'\nb: no\nc: [-1, '2']\nd:\ne: 'x'", "e", "3"),
      "a: \"no\"\nb: no\nc:\n  - -1\n  - \"2\"\nd: ~\ne: 3\n");
  EXPECT_EQ(edit("a.yaml", "", "a.b", R"("no")"), "a:\n  b: \"no\"\n");
  EXPECT_EQ(edit("a.yaml", "a: 1", "a", "1e-5"), "a: 1.0e-05\n");
  EXPECT_EQ(edit("a.yaml", "a: 1", "a", R"({"x": 2})"), "a:\n  \"x\": 2\n");
}

TEST(Edits, YamlChangesOnlyOneUseOfAnAnchor) {
  EXPECT_EQ(edit("a.yaml", "a: &x {v: 1}\nb: *x", "b.v", "2"),
            "a:\n  v: 1\nb:\n  v: 2\n");
  EXPECT_THAT(
      edit("a.yaml", "a: &x {m: {u: 0, v: 1}}\nb: {<<: *x}", "b.m.v", "2"),
      testing::EndsWith("      v: 1\n  m:\n    u: 0\n    v: 2\n"));
}

TEST(Edits, RefusesWhatCannotBeEdited) {
  EXPECT_THAT([] { edit("a.json", R"({"a": 1})", "a.b", "1"); },
              failsWith("a.json", "'a.b'"));
  EXPECT_THAT([] { edit("a.yaml", "a: [1]", "a.b", "1"); },
              failsWith("a.yaml", "'a.b'"));
  EXPECT_THAT([] { edit("a.yaml", "a: 1\nb: [}", "a", "1"); },
              failsWith("a.yaml:2"));
  EXPECT_THAT([] { edit("a.yaml", "&a [*a]", "a", "1"); }, failsWith("deep"));
}
