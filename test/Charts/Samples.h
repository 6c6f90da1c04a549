// Charts for the tests to draw.

#ifndef TUNER_TEST_CHARTS_SAMPLES_H
#define TUNER_TEST_CHARTS_SAMPLES_H

#include "tuner/Charts/Chart.h"

namespace tuner::charts {

/// Markup, a control sequence, a NUL, a C1 control, and a byte that is no
/// UTF-8.
inline std::string getHostileText() {
  using namespace std::string_literals;
  return "</script><!--<script><img src=x onerror=alert(1)>{{chart}}\"\\&amp;"
         "\n\x1b[2J\0\u009b\xff\u00e9"s;
}

/// What a reader of JSON must get back.
inline std::string getRepairedText() {
  std::string text = getHostileText();
  return text.replace(text.find('\xff'), 1, "\ufffd");
}

/// Two ranks over 10 ms, with every kind of work.
inline Chart makeSmallChart() {
  using planning::Task;
  using enum planning::Work;
  return {.title = "small",
          .stepTime = 0.010,
          .lowerBound = 0.008,
          .memoryLimit = 8192,
          .memoryKinds = {"weights", "activations"},
          .ranks = {{.name = "first",
                     .work = {{Task{0, Forward, 0}, "", 0, 0.002},
                              {Task{0, Backward, 0}, "", 0.006, 0.009},
                              {{}, "optimizer", 0.009, 0.010}},
                     .communication = {{{}, "c", 0.004, 0.006},
                                       {{}, "a", 0.002, 0.004},
                                       {{}, "b", 0.003, 0.005}},
                     .memory = {{0, {1024, 3072}}, {0.009, {1024, 0}}},
                     .peakMemory = 4096},
                    {.name = "second",
                     .work = {{Task{1, Forward, 0}, "", 0.002, 0.003},
                              {Task{2, Forward, 0}, "", 0.003, 0.004},
                              {Task{2, BackwardInput, 0}, "", 0.004, 0.005},
                              {Task{1, Backward, 0}, "", 0.005, 0.006},
                              {Task{2, BackwardWeight, 0}, "", 0.006, 0.008}}}},
          .tables = {{"table", {"op", "type"}, {{"matmul", "bf16"}}}}};
}

/// The small chart, with the hostile text wherever text can be.
inline Chart makeHostileChart() {
  std::string text = getHostileText();
  Chart chart = makeSmallChart();
  chart.title = chart.memoryKinds[0] = chart.ranks[0].name = text;
  chart.ranks[0].work.back().name = chart.ranks[0].communication[0].name = text;
  chart.tables = {{text, {text}, {{text}}}};
  return chart;
}

} // namespace tuner::charts

#endif // TUNER_TEST_CHARTS_SAMPLES_H
