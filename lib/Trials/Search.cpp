// The loop of a search: choose, prune, run, record.

#include "Trials/Attempt.h"
#include "Trials/Candidates.h"
#include "Trials/History.h"
#include "Trials/Registry.h"
#include "Trials/Report.h"
#include "Trials/Text.h"
#include "tuner/Storage/Files.h"

#include <algorithm>
#include <cmath>

namespace fs = std::filesystem;

namespace tuner::trials {

constexpr size_t kDefaultMaxTrials = 100;

namespace {

class Runner {
public:
  Runner(const Job &job, Search &search, const Settings &settings)
      : job(job), search(search), settings(settings),
        maxTrials(settings.maxTrials.value_or(kDefaultMaxTrials)),
        history(job, search, settings), tuned(search.candidates, job) {}

  void run();

private:
  bool prune(size_t candidate);
  Decision choose();
  std::optional<std::string> findLimit() const;
  void restore(Trial trial);
  void launch(size_t candidate);
  void record(Trial trial);
  void throwIfInterrupted();
  void conclude(const std::string &reason);
  [[noreturn]] void explainFailure() const;

  const Job &job;
  Search &search;
  const Settings &settings;
  size_t maxTrials;
  History history;
  TunedColumns tuned;
  std::unique_ptr<Algorithm> algorithm;
};

} // namespace

bool Runner::prune(size_t candidate) {
  for (const PruneRule &rule : job.rules) {
    if (std::optional<Pruning> pruning = rule(search, candidate)) {
      Standing &standing = search.standings[candidate];
      standing.fate = Fate::Pruned;
      standing.reason = fillIn("{}: {}", pruning->rule, pruning->reason);
      standing.presumed = pruning->presumed;
      return true;
    }
  }
  return false;
}

Decision Runner::choose() {
  while (true) {
    Decision decision = algorithm->decide(search);
    for (Decision::Note &note : decision.notes) {
      Cells &notes = search.standings.at(note.candidate).notes;
      auto old =
          std::ranges::find(notes, note.column, &Cells::value_type::first);
      if (old == notes.end())
        notes.emplace_back(std::move(note.column), std::move(note.text));
      else
        old->second = std::move(note.text);
    }
    std::optional<size_t> choice = decision.candidate;
    if (choice &&
        (*choice >= search.standings.size() || !search.isPending(*choice)))
      fail("the algorithm '{}' chose candidate {}, which is not pending",
           job.algorithm, *choice + 1);
    if (!choice || !prune(*choice))
      return decision;
  }
}

std::optional<std::string> Runner::findLimit() const {
  if (search.trials.size() >= maxTrials)
    return fillIn("the limit of {} trials was reached", maxTrials);
  double seconds = 0;
  for (const Trial &trial : search.trials)
    seconds += trial.seconds;
  if (settings.searchSeconds && seconds >= *settings.searchSeconds)
    return fillIn("the search's limit of {} s was reached",
                  *settings.searchSeconds);
  return std::nullopt;
}

void Runner::record(Trial trial) {
  Standing &standing = search.standings[trial.candidate];
  standing.fate = trial.fate;
  standing.reason = trial.reason;
  standing.presumed.reset();
  standing.trial = search.trials.size();
  search.trials.push_back(std::move(trial));
}

/// The history alone is enough to resume. A trial's folder adds its steps.
void Runner::restore(Trial trial) {
  constexpr size_t kMaxStateBytes = 64 << 20;
  fs::path path = history.getFolder() / trial.id / kStateName;
  try {
    Trial state = Trial::loadState(readText(path, kMaxStateBytes), path);
    if (state.candidate == trial.candidate) {
      trial.metrics = std::move(state.metrics);
      trial.bestStep = state.bestStep;
    }
  } catch (const storage::Error &error) {
    report(settings, fillIn("note: {} resumes without its steps: {}", trial.id,
                            error.what()));
  }
  trial.space = tuned.getSpace(trial.candidate);
  record(std::move(trial));
}

void Runner::launch(size_t candidate) {
  Trial trial{.id = getTrialId(search.trials.size()),
              .candidate = candidate,
              .space = tuned.getSpace(candidate)};
  Standing &standing = search.standings[candidate];
  standing.fate = Fate::Running;
  history.write();
  report(settings, fillIn("{} of at most {}: {}", trial.id, maxTrials,
                          describeValues(trial)));
  try {
    attempt(job, search, settings, history.getFolder() / trial.id, trial);
  } catch (...) {
    standing.fate = Fate::Pending;
    history.write();
    throw;
  }
  if (trial.fate == Fate::Interrupted) {
    standing.fate = trial.fate;
    return;
  }
  record(trial);
  history.write();
  report(settings,
         fillIn("  {} s: {} [{}]", std::round(trial.seconds * 10) / 10,
                describeResult(search, trial), countFates(search)));
}

void Runner::throwIfInterrupted() {
  if (!SignalCatcher::getSignal())
    return;
  history.write();
  throw Interruption(fillIn("interrupted; run the same command to resume from "
                            "{}",
                            settings.history.string()),
                     SignalCatcher::getSignal());
}

void Runner::explainFailure() const {
  // A crash says more than a lack of memory, which a search expects.
  auto first = std::ranges::find(search.trials, Fate::Failed, &Trial::fate);
  const Trial &trial = first == search.trials.end() ? search.trials[0] : *first;
  fail("no trial succeeded ({})\n{} ({}): {}\nIts output is in {}\nTo try the "
       "same candidates again, remove {}",
       countFates(search), trial.id, describeValues(trial),
       describeResult(search, trial),
       (history.getFolder() / trial.id / kLogName).string(),
       settings.history.string());
}

void Runner::conclude(const std::string &reason) {
  for (Standing &standing : search.standings) {
    if (standing.fate == Fate::Pending) {
      standing.fate = Fate::Skipped;
      standing.reason = reason;
    }
  }
  search.winner = algorithm->pickWinner(search);
  history.write();
  if (std::ranges::all_of(search.standings, [](const Standing &standing) {
        return standing.fate == Fate::Pruned;
      }))
    fail("the prune rules leave no candidate:{}", explainPrunings(search));
  if (!search.winner && !search.trials.empty())
    explainFailure();
  if (!search.winner && maxTrials > 0)
    fail("no trial ran: {}", reason);
  std::string summary = summarize(search);
  storage::writeFile(history.getFolder() / "summary.txt", summary);
  if (settings.summary)
    *settings.summary << summary << std::flush;
}

void Runner::run() {
  std::vector<Trial> stored = history.read();
  for (size_t candidate = 0; candidate < search.standings.size(); ++candidate)
    prune(candidate);
  algorithm = job.makeAlgorithm(search);
  for (Trial &trial : stored) {
    choose();
    restore(std::move(trial));
  }
  report(settings,
         fillIn("{} with {}: {}", stored.empty() ? "searching" : "resuming",
                job.algorithm, countFates(search)));

  SignalCatcher catcher;
  while (true) {
    Decision decision = choose();
    throwIfInterrupted();
    if (!decision.candidate)
      return conclude(decision.reason.empty() ? "the algorithm ended the search"
                                              : decision.reason);
    if (std::optional<std::string> limit = findLimit())
      return conclude(*limit);
    launch(*decision.candidate);
    throwIfInterrupted();
  }
}

static void checkMetric(const std::string &metric) {
  storage::Table reserved{.columns = {"job_id", "status", "exec_time", "reason",
                                      "candidate", "search_id",
                                      "history_version"}};
  if (metric.empty() || excerpt(metric) != metric ||
      reserved.findColumn(metric))
    fail("a metric cannot be named '{}'", excerpt(metric));
}

Search runSearch(Job job, const Settings &settings) {
  checkCandidates(job.candidates);
  checkMetric(job.objective.metric);
  if (job.algorithm.empty())
    job.algorithm = hasAlgorithm("guided") ? "guided" : "grid";
  if (!job.makeAlgorithm)
    job.makeAlgorithm = getAlgorithm(job.algorithm);
  job.rules.insert(job.rules.begin(), pruneRepeats(job.candidates));
  std::ranges::move(getPruneRules(), std::back_inserter(job.rules));

  Search search{std::move(job.candidates), job.objective};
  search.standings.resize(search.candidates.rows.size());
  Runner(job, search, settings).run();
  return search;
}

} // namespace tuner::trials
