#include "tuner/Storage/Table.h"

#include "TestSupport.h"

#include <random>

using namespace tuner::storage;
using Cells = std::vector<std::vector<std::string>>;

static Table parse(std::string_view text) {
  return parseTable(text, "t.csv", std::vector<std::string_view>{"tp"});
}

static Cells flatten(const Table &table) {
  Cells cells = {table.columns};
  for (const Table::Row &row : table.rows)
    cells.push_back(row.cells);
  return cells;
}

static auto parsing(const std::string &text) {
  return [text] { parse(text); };
}

TEST(Table, SavedFormsReadLikeTheCleanOne) {
  const Cells expected = {{"tp", "time"}, {"2", "1.5"}, {"4", ""}};
  for (std::string_view text : {
           "tp,time\n2,1.5\n4,\n",
           "\xEF\xBB\xBFtp,time\r\n2,1.5\r\n4,",
           "tp,time\r2,1.5\r4,\r",
           "tp;time\n2;1,5\n4;\n",
           "tp\ttime\n2\t1.5\n4\t\n",
           "sep=|\ntp|time\n2|1.5\n4|\n",
           "\"tp\",\"time\"\n\"2\", \" 1.5 \"\n4,\"\"\n",
           "\ntp , time\n\n2\xC2\xA0, 1.5\n,\n4,\n \n",
           "Runs, March\n\ntp;time\n2;1,5\n4;\n",
           "A \"title,\n,\ntp,time\n2,1.5\n4,\n",
           "```csv\ntp,time\n2,1.5\n4,\n```\n",
           ",tp,time,\n,2,1.5,\n,4,,\n",
           "tp,time\n2,1.5\ntp,time\n4\n",
       }) {
    EXPECT_EQ(flatten(parse(text)), expected) << text;
    if (!text.starts_with("A ") && !text.ends_with("4\n")) {
      EXPECT_EQ(flatten(parseTable(text, "t.csv", {})), expected) << text;
    }
  }
}

TEST(Table, RowsKnowTheirLines) {
  Table table = parse("title\ntp,note\n1,\"a\n\"\"b\"\"\"\n\n2,c\n");
  EXPECT_EQ(table.rows[0].cells[1], "a\n\"b\"");
  EXPECT_EQ(table.rows[0].line, 3U);
  EXPECT_EQ(table.rows[1].line, 6U);
}

TEST(Table, ColumnsAreFoundHoweverTheyAreSpelled) {
  Table table = parse("TP,Micro Batch,seq-len\n");
  EXPECT_EQ(table.findColumn("micro_batch"), 1U);
  EXPECT_EQ(table.findColumn("seq_len"), 2U);
  EXPECT_EQ(table.findColumn("pp"), std::nullopt);
}

TEST(Table, NumbersAreSpelledAsInC) {
  auto read = [](std::string_view text) { return parse(text).rows[0].cells; };
  using testing::ElementsAre;
  EXPECT_THAT(read("tp;a;b\n32.000;1.234,5;1,2E+04"),
              ElementsAre("32000", "1234.5", "1.2E+04"));
  EXPECT_THAT(read("tp;a\n1.234;0.5"), ElementsAre("1.234", "0.5"));
  EXPECT_THAT(read("tp;a\n1,234;32 000"), ElementsAre("1.234", "32000"));
  EXPECT_THAT(read("tp,a\n\"32,000\",1.234"), ElementsAre("32000", "1.234"));
  EXPECT_THAT(read("tp,a,b\n\"0,1\",007,1.50"),
              ElementsAre("0,1", "007", "1.50"));
}

TEST(Table, RefusesWhatIsAmbiguous) {
  EXPECT_THAT(parsing("tp;a\n1;32.000"),
              failsWith("t.csv:2", "may be 32.000 or 32000"));
  EXPECT_THAT(parsing("tp\ta\n1\t1,234"), failsWith("1234 or 1.234"));
  EXPECT_THAT(parsing("tp,a\n1,2,5"), failsWith("t.csv:2", "needs quotes"));
  EXPECT_THAT(parsing("a,tp,b\nx,1,y\nTotal,1,"), failsWith(":3", "totals"));
  EXPECT_THAT(parsing("tp,a\n-,(s)\n1,2"), failsWith(":2", "units"));
  EXPECT_THAT(parsing("tp,TP\n"), failsWith("t.csv:1", "two columns"));
  EXPECT_THAT(parsing(",tp\n0,1"), failsWith("column 1", "no name"));
  EXPECT_THAT(parsing("tp\n1\n\"2\n3"), failsWith("t.csv:3", "quote"));
}

TEST(Table, RefusesWhatIsNoTable) {
  EXPECT_THAT(parsing(""), failsWith("no header"));
  EXPECT_THAT([] { parseTable("```,", "t.csv", {}); }, failsWith("no header"));
  EXPECT_THAT(parsing("a,b\n1,2"), failsWith("no header", "'tp'"));
  EXPECT_THAT(parsing("tp\n\xE9t\xE9"), failsWith("UTF-8"));
  EXPECT_THAT(parsing(std::string("t\0p\0", 4)), failsWith("UTF-8"));
}

TEST(Table, HasLimits) {
  EXPECT_THAT(parsing(std::string(kMaxTableBytes + 1, 'x')),
              failsWith("64 MiB"));
  EXPECT_THAT(parsing("tp" + std::string(kMaxTableColumns, ',')),
              failsWith("1024 columns"));
}

TEST(Table, WritesNoFormulas) {
  Table table{.columns = {"tp", "=a", "b", "c", "d"},
              .rows = {{{"-1.5", "+A1", "-2+3", "@x", "\t=1"}}}};
  EXPECT_EQ(printTable(table), "tp,\"'=a\",b,c,d\n"
                               "-1.5,\"'+A1\",\"'-2+3\",\"'@x\",\"'\t=1\"\n");
}

TEST(Table, ReadsBackWhatItWrites) {
  const std::vector<std::string> pieces = {"1",  "234", ",", ".",  ";",
                                           "\"", "'",   " ", "\t", "\n",
                                           "\r", "=",   "-", "e"};
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  for (int round = 0; round < 5000; ++round) {
    Table table{.columns = {"tp", "a", "b"}, .rows = {{{"1", "", ""}}}};
    for (size_t column : {1, 2})
      for (size_t count = random() % 5; count > 0; --count)
        table.rows[0].cells[column] += pieces[random() % pieces.size()];
    std::string text = printTable(table);
    ASSERT_EQ(flatten(parse(text)), flatten(table)) << text;
  }
}
