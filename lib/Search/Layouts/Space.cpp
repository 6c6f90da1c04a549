#include "Search/Layouts/Space.h"

#include "Planning/Divisors.h"
#include "tuner/Planning/Schedule.h"

#include <set>

using namespace tuner;
using namespace tuner::search;
using planning::listDivisors;

/// Beyond this, a number of chunks must divide the blocks evenly to be tried.
constexpr int64_t kMaxUnevenChunks = 4;

/// The distinct values that are `given`, in rising order, or else `usual`.
template <typename T>
static std::vector<T> choose(const std::vector<T> &given,
                             std::vector<T> usual) {
  std::set<T> distinct(given.begin(), given.end());
  if (!distinct.empty())
    usual.assign(distinct.begin(), distinct.end());
  return usual;
}

template <typename T>
static std::vector<T> keepOneUnless(bool hasEffect, std::vector<T> values) {
  if (!hasEffect)
    values.resize(1);
  return values;
}

/// Replaces each layout by one for each value that `list` gives it.
template <typename T, typename List>
static void vary(std::vector<Layout> &layouts, T Layout::*field, List list) {
  std::vector<Layout> varied;
  for (const Layout &layout : layouts)
    for (const auto &value : list(layout))
      varied.emplace_back(layout).*field = value;
  layouts = std::move(varied);
}

static Precision choosePrecision(const Problem &problem) {
  const Device &device = problem.job.device;
  for (Precision precision : problem.target->precisions)
    if ((precision == Precision::BF16 && device.bf16.rate) ||
        (precision == Precision::FP16 && device.fp16.rate))
      return precision;
  return Precision::F32;
}

/// Heads bound the degree through a rule. Without them, a node does.
static std::vector<int64_t> listTensorDegrees(const Problem &problem) {
  std::vector<int64_t> degrees = listDivisors(problem.ranks);
  if (problem.getFacts().heads == 0)
    std::erase_if(degrees, [&](int64_t degree) {
      return degree > problem.job.device.nodeSize.value_or(problem.ranks);
    });
  return degrees;
}

static std::vector<int64_t> listChunks(const Problem &problem,
                                       const Layout &layout) {
  std::optional<planning::NamedSchedule> schedule =
      planning::findSchedule(layout.schedule);
  std::vector<int64_t> counts = {schedule ? schedule->defaultChunks : 1};
  if (layout.schedule != "vpp")
    return counts;
  int64_t blocks = problem.getFacts().layers;
  for (int64_t count = counts[0] + 1; count * layout.pipeline <= blocks;
       ++count)
    if (count <= kMaxUnevenChunks || blocks % (count * layout.pipeline) == 0)
      counts.push_back(count);
  return counts;
}

std::vector<Layout> search::listCombinations(const Problem &problem,
                                             const Space &space) {
  const Target &target = *problem.target;
  std::vector<Layout> layouts = {
      {.precision = space.precision.value_or(choosePrecision(problem))}};
  vary(layouts, &Layout::tensor, [&](const Layout &) {
    return choose(space.tensor, listTensorDegrees(problem));
  });
  vary(layouts, &Layout::pipeline, [&](const Layout &layout) {
    return choose(space.pipeline, listDivisors(problem.ranks / layout.tensor));
  });
  vary(layouts, &Layout::data, [&](const Layout &layout) {
    int64_t rest = problem.ranks / layout.tensor / layout.pipeline;
    return choose(space.data, {std::max<int64_t>(rest, 1)});
  });
  vary(layouts, &Layout::shardingStage, [&](const Layout &layout) {
    return keepOneUnless(layout.data > 1,
                         choose(space.shardingStages, {0, 1, 2, 3}));
  });
  vary(layouts, &Layout::isSequenceParallel, [&](const Layout &layout) {
    return keepOneUnless(layout.tensor > 1,
                         choose(space.sequenceParallel, {false, true}));
  });
  vary(layouts, &Layout::recompute, [&](const Layout &) {
    return choose(space.recomputes, target.recomputes);
  });
  vary(layouts, &Layout::schedule, [&](const Layout &layout) {
    return choose(space.schedules,
                  keepOneUnless(layout.pipeline > 1, target.schedules));
  });
  vary(layouts, &Layout::chunks, [&](const Layout &layout) {
    return choose(space.chunks, listChunks(problem, layout));
  });
  vary(layouts, &Layout::split, [&](const Layout &layout) {
    return keepOneUnless(layout.pipeline > 1,
                         choose(space.splits, target.splits));
  });
  return layouts;
}

std::vector<int64_t> search::listMicroBatches(const Problem &problem,
                                              const Space &space,
                                              const Layout &layout) {
  if (std::optional<int64_t> rows = problem.getFacts().fixedRows)
    return choose(space.microBatches, {*rows});
  return choose(space.microBatches,
                listDivisors(problem.job.globalBatch / layout.data));
}
