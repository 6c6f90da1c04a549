// Keeps beliefs about each candidate's time, its memory and whether it crashes.
// They start at the cost model's predictions, and vary as its constants might
// and with the cells that candidates share. The next trial is the one that is
// likeliest to run and beat the best so far.

#include "Search/Guide.h"

#include "Search/Belief.h"
#include "Search/Priors.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tuner;
using namespace tuner::search;
using trials::Fate;

// These were chosen on published sweeps, which docs/prediction.md lists.

/// Only a gain of more than this counts.
constexpr double kWorthwhile = 0.02;
/// The search ends when no candidate has this chance of one. It doubles with
/// each trial that is no better.
constexpr double kHopeless = 0.001;
/// The pending candidates that a decision looks at closely.
constexpr size_t kShortlist = 256;

// The deviations of the logarithms of times and of memory: by the cells of a
// layout, by other cells, and each candidate's own.
constexpr double kTimeByLayout = 0.005, kByOthers = 0.05, kTimeNoise = 0.05;
constexpr double kMemoryByLayout = 0.01, kMemoryNoise = 0.05;
/// A share of the candidates stray this far from all others.
constexpr double kStrayShare = 0.2, kStrayNoise = 0.2;
/// The weights of the constants' spreads, and what all memory may be off by.
constexpr double kTimeByConstants = 0.15, kMemoryByConstants = 2,
                 kMemoryOffset = 0.08;
/// In units of a candidate's own deviation.
constexpr double kCrashMean = -0.5, kCrashByCells = 0.3;
/// Before any success, the logarithm of the chance to run that is worth one of
/// time.
constexpr double kHaste = 8;

/// Whether several trials have all failed with one error.
static bool isBroken(const trials::Search &search) {
  constexpr size_t kPatience = 6;
  return search.trials.size() >= kPatience &&
         llvm::all_of(search.trials, [&](const trials::Trial &trial) {
           return trial.fate == Fate::Failed &&
                  trial.reason == search.trials.front().reason;
         });
}

/// The trials since the best one, but for those that were out of memory.
static int countMisses(const trials::Search &search) {
  int misses = 0;
  std::optional<double> best;
  for (const trials::Trial &trial : search.trials) {
    misses += best && trial.fate == Fate::Failed ? 1 : 0;
    if (!search.objective.admits(trial))
      continue;
    bool isBest = !best || search.objective.isBetter(*trial.score, *best);
    misses = isBest ? 0 : misses + 1;
    best = isBest ? trial.score : best;
  }
  return misses;
}

namespace {

/// The beliefs about some candidates, after all trials so far.
class Outlook {
public:
  /// The first of `rows` are the trials' candidates.
  Outlook(const trials::Search &search, const Priors &priors,
          ArrayRef<size_t> rows)
      : search(search), priors(priors), rows(rows),
        memory(
            list(&Prior::fullness),
            [this](size_t lhs, size_t rhs) { return shareMemory(lhs, rhs); },
            kMemoryNoise),
        crashes(
            Vector(rows.size(), kCrashMean),
            [this](size_t lhs, size_t rhs) { return shareCrashes(lhs, rhs); },
            1) {
    for (auto [index, trial] : llvm::enumerate(search.trials))
      learnFate(index, trial);
    learnTimes();
  }
  Outlook(const Outlook &) = delete;

  double getChanceToRun(size_t index) const {
    // One setting may be broken altogether.
    auto suspicions =
        static_cast<int>(priors.countSuspicions(rows[index], failures, others));
    return std::ldexp(memory.getChanceBelow(index, 0) *
                          crashes.getChanceBelow(index, 0),
                      -2 * suspicions);
  }

  /// Until a trial has succeeded, it is only a figure of merit.
  double getChanceToWin(size_t index) const {
    double chance = 0;
    for (const auto &[belief, weight] : times) {
      double lead =
          best.value_or(cheapest) - kWorthwhile - belief.getMean(index);
      double deviation = belief.getDeviation(index);
      chance += weight *
                (best ? std::lerp(normalBelow(lead / deviation),
                                  normalBelow(lead / std::hypot(deviation,
                                                                kStrayNoise)),
                                  kStrayShare)
                      : std::exp(kHaste * lead));
    }
    return chance * getChanceToRun(index);
  }

  bool hasWinner() const { return best.has_value(); }

private:
  const Prior &at(size_t index) const { return priors[rows[index]]; }

  Vector list(double Prior::*field) const {
    Vector values;
    for (size_t row : rows)
      values.push_back(priors[row].*field);
    return values;
  }

  double shareMemory(size_t lhs, size_t rhs) const {
    auto [modelled, other] = priors.compare(rows[lhs], rows[rhs]);
    return (kMemoryOffset * kMemoryOffset) +
           (kMemoryByConstants *
            dot(at(lhs).memorySlopes, at(rhs).memorySlopes)) +
           (at(lhs).leeway * at(rhs).leeway) +
           (kMemoryByLayout * kMemoryByLayout * modelled) +
           (kByOthers * kByOthers * other);
  }

  double shareCrashes(size_t lhs, size_t rhs) const {
    auto [modelled, other] = priors.compare(rows[lhs], rows[rhs]);
    return kCrashByCells * kCrashByCells * (modelled + other);
  }

  double shareTime(size_t lhs, size_t rhs) const {
    auto [modelled, other] = priors.compare(rows[lhs], rows[rhs]);
    return (kTimeByConstants * dot(at(lhs).timeSlopes, at(rhs).timeSlopes)) +
           (kTimeByLayout * kTimeByLayout * modelled) +
           (kByOthers * kByOthers * other);
  }

  void learnFate(size_t index, const trials::Trial &trial) {
    constexpr double kDoubt = 0.05;
    (trial.fate == Fate::Failed ? failures : others).push_back(trial.candidate);
    bool isOverfull =
        trial.fate == Fate::OutOfMemory ||
        (trial.fate == Fate::Ok && !search.objective.admits(trial));
    // Memory that runs out for no visible reason may do so again in like ones.
    bool isCrash = isOverfull ? memory.getChanceBelow(index, 0) > 1 - kDoubt
                              : trial.fate != Fate::Ok;
    crashes.observeSign(index, isCrash, kDoubt);
    const std::optional<Case> &known = at(index).known;
    if (trial.peakMemoryGiB > 0.0 && known && known->job.device.memory)
      memory.observe(index, std::log(*trial.peakMemoryGiB * 0x1p30 /
                                     *known->job.device.memory));
    else if (isOverfull || trial.fate == Fate::Ok)
      memory.observeSign(index, isOverfull, kDoubt);
  }

  /// As a logarithm if all scores are positive, and so that less is better.
  double toCost(double score) const {
    double unit = 0;
    bool isPositive = true;
    for (const trials::Trial &trial : search.trials) {
      unit = std::max(unit, std::abs(trial.score.value_or(0)));
      isPositive = isPositive && trial.score.value_or(1) > 0;
    }
    double cost = isPositive ? std::log(score) : score / (unit > 0 ? unit : 1);
    return search.objective.direction == trials::Direction::Minimize ? cost
                                                                     : -cost;
  }

  /// How far the cost model is off on this cluster is unknown too, so there is
  /// a belief for each of some scales of error.
  void learnTimes() {
    // The metric's unit does not matter.
    constexpr double kAnyOffset = 1e3;
    std::vector<std::pair<size_t, double>> costs;
    for (auto [index, trial] : llvm::enumerate(search.trials)) {
      if (trial.score)
        costs.emplace_back(index, toCost(*trial.score));
      if (trial.score && search.objective.admits(trial))
        best =
            std::min(best.value_or(costs.back().second), costs.back().second);
    }
    cheapest = std::ranges::min(list(&Prior::cost));
    for (double scale : {1, 3, 9}) {
      Belief belief(
          list(&Prior::cost),
          [this, scale](size_t lhs, size_t rhs) {
            return kAnyOffset + (scale * scale * shareTime(lhs, rhs));
          },
          scale * kTimeNoise);
      double evidence = -std::log(scale);
      for (auto [index, cost] : costs)
        evidence += belief.observe(index, cost);
      times.emplace_back(std::move(belief), evidence);
    }
    weighByEvidence(times);
  }

  const trials::Search &search;
  const Priors &priors;
  ArrayRef<size_t> rows;
  /// Positive for a candidate that fails in that way.
  Belief memory, crashes;
  /// The candidates that have crashed, and the other trials'.
  std::vector<size_t> failures, others;
  /// With their probabilities.
  std::vector<std::pair<Belief, double>> times;
  std::optional<double> best;
  double cheapest = 0;
};

class Guide final : public trials::Algorithm {
public:
  Guide(const trials::Search &search, CaseReader &reader,
        const Constants &constants)
      : priors(search, reader, constants) {}

  trials::Decision decide(const trials::Search &search) final {
    trials::Decision decision{.reason = "no candidate is left"};
    if (!std::exchange(hasNoted, true))
      addNotes(search, decision);
    if (isBroken(search))
      return {.reason = "all trials have failed with the same error"};
    std::vector<size_t> rows = listRows(search);
    if (rows.size() == search.trials.size())
      return decision;
    for (size_t row : rows)
      priors.prepare(row);
    Outlook outlook(search, priors, rows);
    auto pending =
        llvm::to_vector(llvm::seq(search.trials.size(), rows.size()));
    size_t chosen = std::ranges::max(pending, {}, [&](size_t index) {
      return outlook.getChanceToWin(index);
    });
    int misses = countMisses(search);
    double chance = outlook.getChanceToWin(chosen);
    if (outlook.hasWinner() && chance < std::ldexp(kHopeless, misses))
      decision.reason =
          llvm::formatv("{0} trials since the best, and no candidate has a "
                        "chance above {1:P1} to be {2:P0} better",
                        misses, chance, kWorthwhile);
    else
      decision.candidate = rows[chosen];
    return decision;
  }

private:
  void addNotes(const trials::Search &search,
                trials::Decision &decision) const {
    for (size_t row : llvm::seq(search.standings.size())) {
      if (!priors[row].known)
        continue;
      const Estimate &estimate = priors[row].estimate;
      decision.notes.push_back(
          {row, "predicted_status", estimate.fits ? "ok" : "oom"});
      for (auto [column, value] :
           {std::pair("predicted_step_time_s", estimate.stepSeconds),
            {"predicted_peak_memory_gib", estimate.getPeakBytes() / 0x1p30}})
        decision.notes.push_back(
            {row, column, llvm::formatv("{0}", llvm::format("%.4g", value))});
    }
  }

  /// The trials' candidates, and then the pending ones that promise the most,
  /// if the memory ends where it has been seen to.
  std::vector<size_t> listRows(const trials::Search &search) const {
    constexpr double kCostOfOverflow = 4;
    std::vector<size_t> rows;
    double edge = 0;
    for (const trials::Trial &trial : search.trials) {
      rows.push_back(trial.candidate);
      double fullness = priors[trial.candidate].fullness;
      if (trial.fate == Fate::OutOfMemory)
        edge = std::min(edge, std::midpoint(edge, fullness) - kMemoryNoise);
      else if (trial.fate == Fate::Ok)
        edge = std::max(edge, fullness);
    }
    std::vector<std::tuple<double, uint64_t, size_t>> pending;
    for (size_t row : llvm::seq(search.standings.size()))
      if (search.isPending(row))
        // Equal ones, as without a cost model, take turns.
        pending.emplace_back(
            priors[row].cost +
                (kCostOfOverflow * std::max(priors[row].fullness - edge, 0.0)),
            (row * search.trials.size() * 0x9E3779B97F4A7C15U), row);
    llvm::sort(pending);
    for (auto [cost, turn, row] : ArrayRef(pending).take_front(kShortlist))
      rows.push_back(row);
    return rows;
  }

  Priors priors;
  bool hasNoted = false;
};

} // namespace

std::unique_ptr<trials::Algorithm>
search::makeGuide(const trials::Search &search, CaseReader &reader,
                  const Constants &constants) {
  // Host and device stall each other in some runs and not in others, and the
  // best tend to be those that are spared.
  Constants hopeful = constants;
  hopeful.hostStall /= 2;
  return std::make_unique<Guide>(search, reader, hopeful);
}
