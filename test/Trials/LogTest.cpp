#include "Trials/Log.h"

#include "Trials/Text.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

using namespace tuner::trials;

static LogReader read(std::string_view text) {
  LogReader reader({"ips"});
  for (std::string_view line : split(text, '\n'))
    reader.readLine(line);
  return reader;
}

TEST(Log, ReadsNumbersWhole) {
  for (auto [line, expected] : {std::pair("ips: 1.2e4", 12000.0),
                                {"ips: 12,345.5, loss: 2", 12345.5},
                                {"ips=5.E-1", 0.5},
                                {"ips: .5s", 0.5},
                                {"ips: -3.", -3},
                                {"ips: 1,loss: 2", 1},
                                {"ips: 1.5k", 1500},
                                {"ips: 2MiB", 2},
                                {R"({"step": 3, "ips": 7})", 7},
                                {"{'ips': '8'}", 8},
                                {"step 10 ips 9", 9},
                                {"speed: 1,024 ips", 1024},
                                {"avg_ips: 1, ips_max: 2, ips: 3", 3}})
    EXPECT_EQ(findFigure(line, "ips"), expected) << line;
}

TEST(Log, ReadsAnyPrintedDouble) {
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  for (int round = 0; round < 2000; ++round) {
    std::string text = printNumber(std::ldexp(
        static_cast<double>(random()), static_cast<int>(random() % 200) - 120));
    ASSERT_EQ(findFigure("ips: " + text + " |", "ips"), parseNumber(text));
  }
}

TEST(Log, TakesTheNameLiterally) {
  EXPECT_EQ(findFigure("time (s): 2", "time (s)"), 2);
  EXPECT_EQ(findFigure("axb: 2", "a.b"), std::nullopt);
  EXPECT_EQ(findFigure("900 tokens/s 45% mfu", "tokens/s"), 900);
}

TEST(Log, GuessesNoNumber) {
  for (const char *line :
       {"step 5 ips: n/a", "chips: 3", "gpt2 ips", "ips info"})
    EXPECT_EQ(findFigure(line, "ips"), std::nullopt) << line;
  for (const char *line : {"ips: nan", "ips: 1,5", "ips: 1.2.3", "ips: 1e999"})
    EXPECT_TRUE(std::isnan(*findFigure(line, "ips"))) << line;
}

TEST(Log, SeesThroughColors) {
  EXPECT_EQ(read("\x1B[32mips\x1B[0m: \x1B[1;31m4\x1B[0m").figures["ips"].peak,
            4);
}

TEST(Log, KeepsABoundedNumberOfSteps) {
  LogReader reader({"ips"});
  for (int step = 5000; step > 0; --step)
    reader.readLine(fillIn("ips: {}", step));
  const LogReader::Figure &figure = reader.figures["ips"];
  EXPECT_EQ(figure.values.size(), LogReader::kMaxSteps);
  EXPECT_EQ(figure.values.back(), 1);
  EXPECT_EQ(figure.count, 5000);
  EXPECT_EQ(figure.peak, 5000);
}

TEST(Log, KnowsTheWordsForOutOfMemory) {
  for (const char *line :
       {"torch.OutOfMemoryError: CUDA out of memory.",
        "ResourceExhaustedError:", "Out of memory error on GPU 0.",
        "tuner-run: error: out of memory",
        "NCCL WARN Failed to CUDA calloc 10485760 bytes",
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED", "what():  std::bad_alloc",
        "DefaultCPUAllocator: can't allocate memory",
        "Detected 1 oom_kill event in StepId=7.0"})
    EXPECT_EQ(read(line).outOfMemory, line);
  EXPECT_FALSE(read("bloom zoom: memory is fine").outOfMemory);
  EXPECT_TRUE(read("out of memory, retrying\nips: 3").hasRecovered);
  EXPECT_FALSE(read("ips: 3\nout of memory").hasRecovered);
}

TEST(Log, FindsTheFirstRealError) {
  EXPECT_EQ(read("UserWarning: error: old driver\n"
                 "error_tolerance = 3\n"
                 "Traceback (most recent call last):\n"
                 "[rank0]:     except KeyError:\n"
                 "[rank0]: ValueError: 40 heads, 3 ranks\n"
                 "ChildFailedError: train.py")
                .getError(),
            "[rank0]: ValueError: 40 heads, 3 ranks");
  EXPECT_EQ(read("loading\nno such dataset\n\n").getError(), "no such dataset");
}
