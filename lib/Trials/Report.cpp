#include "Trials/Report.h"

#include "Trials/Text.h"

#include <algorithm>
#include <cmath>

namespace tuner::trials {

void report(const Settings &settings, const std::string &line) {
  if (settings.progress)
    *settings.progress << line + '\n' << std::flush;
}

std::vector<const Trial *> rankTrials(const Search &search) {
  std::vector<const Trial *> trials;
  trials.reserve(search.trials.size());
  for (const Trial &trial : search.trials)
    trials.push_back(&trial);
  const Trial *winner = search.winner ? trials[*search.winner] : nullptr;
  double sign = search.objective.direction == Direction::Minimize ? 1 : -1;
  std::ranges::sort(trials, {}, [&](const Trial *trial) {
    return std::tuple(trial != winner, !trial->score,
                      sign * trial->score.value_or(0), trial);
  });
  return trials;
}

std::string describeValues(const Trial &trial) {
  std::vector<std::string> parts;
  for (const Variable &variable : trial.space.getVariables())
    parts.push_back(
        fillIn("{}={}", variable.name, spell(trial.space.get(variable.name))));
  return parts.empty() ? fillIn("candidate {}", trial.candidate + 1)
                       : excerpt(join(parts, " "));
}

std::string describeResult(const Search &search, const Trial &trial) {
  std::string text(getName(trial.fate));
  if (trial.score)
    text += fillIn(", {} {}", search.objective.metric, *trial.score);
  if (trial.peakMemoryGiB)
    text += fillIn(", {} GiB", *trial.peakMemoryGiB);
  return trial.reason.empty() ? text : text + ", " + trial.reason;
}

std::string countFates(const Search &search) {
  std::map<Fate, size_t> counts;
  for (const Standing &standing : search.standings)
    ++counts[standing.fate];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (auto [fate, count] : counts)
    parts.push_back(fillIn("{} {}", count, getName(fate)));
  return join(parts, ", ");
}

std::string explainPrunings(const Search &search) {
  std::map<std::string_view, std::pair<size_t, std::string_view>> byRule;
  for (const Standing &standing : search.standings) {
    if (standing.fate != Fate::Pruned)
      continue;
    auto entry = byRule.try_emplace(split(standing.reason, ':').front(), 0,
                                    standing.reason);
    ++entry.first->second.first;
  }
  std::string text;
  for (const auto &[rule, pruned] : byRule)
    text += fillIn("\n  {} pruned by {}{}", pruned.first, pruned.second,
                   pruned.first > 1 ? " (the first of them)" : "");
  return text;
}

static std::string center(const std::string &text, size_t width) {
  size_t room = width - std::min(width, text.size());
  return std::string(room / 2, ' ') + text + std::string(room - room / 2, ' ');
}

static std::string drawOptions(const Trial &trial) {
  constexpr size_t kHalf = 38;
  constexpr size_t kWidth = 2 * kHalf + 2;
  auto rule = [](char line) {
    return fillIn("    +{}+\n", std::string(kWidth, line));
  };
  std::string text =
      rule('=') +
      fillIn("    |{}|\n", center("Tuned options of " + trial.id, kWidth)) +
      rule('-');
  for (const Variable &variable : trial.space.getVariables()) {
    std::string name = excerpt(variable.name);
    name.insert(0, kHalf - std::min(kHalf, name.size()), ' ');
    text +=
        fillIn("    |{}  {}|\n", name,
               center(excerpt(spell(trial.space.get(variable.name))), kHalf));
  }
  return text + rule('=');
}

std::string summarize(const Search &search) {
  constexpr size_t kShownTrials = 5;
  double seconds = 0;
  for (const Trial &trial : search.trials)
    seconds += trial.seconds;
  std::string text = fillIn("Trials: {}, in {} minutes\nCandidates: {}{}\n",
                            search.trials.size(), std::round(seconds / 6) / 10,
                            countFates(search), explainPrunings(search));
  auto skipped =
      std::ranges::find(search.standings, Fate::Skipped, &Standing::fate);
  if (skipped != search.standings.end())
    text += fillIn("Ended: {}\n", skipped->reason);
  if (!search.winner)
    return text;

  std::vector<const Trial *> trials = rankTrials(search);
  trials.resize(std::min(trials.size(), kShownTrials));
  text += fillIn("Best: {}\n", trials.front()->id);
  for (const Trial *trial : trials)
    if (trial->score)
      text += fillIn("  {}: {}: {}\n", trial->id,
                     describeResult(search, *trial), describeValues(*trial));
  return text + '\n' + drawOptions(*trials.front());
}

} // namespace tuner::trials
