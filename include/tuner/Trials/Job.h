// Candidates with a way to try each, and the search over them.

#ifndef TUNER_TRIALS_JOB_H
#define TUNER_TRIALS_JOB_H

#include "tuner/Storage/Tensors.h"
#include "tuner/Trials/Algorithm.h"

#include <iosfwd>

namespace tuner::trials {

/// A program and its arguments. No shell reads them.
using Command = std::vector<std::string>;

struct Launch {
  /// They run in order under one time limit, until one fails.
  std::vector<Command> commands;
  /// Beside the variables that hold the candidate's cells.
  Cells environment;
};

/// A figure in a trial's output that gets a column of the history.
struct Reading {
  std::string column, word;
  /// Whether the largest value counts, and not the steady one.
  bool isPeak = false;
};

struct Job {
  storage::Table candidates;
  /// Variables that are columns of the candidates: see `addDimensions`.
  Space space;
  /// Columns that follow from others, which progress and summary leave out.
  std::vector<std::string> derivedColumns;
  Objective objective;
  /// All else that results depend on, such as the command. A history that was
  /// written under another is not resumed.
  std::string identity;

  /// May write to the trial's folder, which is empty and has an absolute path.
  std::function<Launch(const Search &, size_t candidate,
                       const std::filesystem::path &folder)>
      prepare;
  /// Optional. Called once the exit status and the output have given the trial
  /// a fate, and free to change it and to add metrics or peak memory. Then an
  /// `Ok` trial without a score gets the steady value of the objective's
  /// metric, or fails. So does one for which this throws `storage::Error`.
  std::function<void(const std::filesystem::path &folder, Trial &)> readResult;
  /// `step_time_s` and `peak_memory_gib` are always read.
  std::vector<Reading> readings;
  /// Optional: more columns of the history, derived from a trial's figures.
  std::function<Cells(const Trial &)> describe;
  /// Whether a trial that is still at work at its time limit is scored.
  bool scoresAtTimeLimit = false;

  /// By default `guided` if that is registered, and else `grid`.
  std::string algorithm;
  /// Optional: takes the place of the one that is registered under that name.
  AlgorithmFactory makeAlgorithm;
  /// They come before the registered ones.
  std::vector<PruneRule> rules;
};

struct Settings {
  /// A CSV file. The trials' folders are in one of that name plus `.trials`.
  std::filesystem::path history;
  /// Counts those of earlier runs too. By default 100.
  std::optional<size_t> maxTrials;
  /// By default there are no limits. The last is for all trials together.
  std::optional<double> trialSeconds, firstTrialSeconds, searchSeconds;
  /// From SIGTERM to SIGKILL.
  double graceSeconds = 10;
  /// Whether to resume although the job's identity has changed.
  bool resumesAnyway = false;
  /// Where progress and the summary go, if anywhere.
  std::ostream *progress = nullptr, *summary = nullptr;
};

/// Thrown after SIGINT or SIGTERM, once the running trial has been ended.
struct Interruption : storage::Error {
  Interruption(const std::string &message, int signal)
      : Error(message), signal(signal) {}

  int signal;
};

/// Reads a CSV file with a candidate in each row.
storage::Table readCandidates(const std::filesystem::path &path);

/// A job in which each trial is the same command. The variables are added to
/// the candidates, which may be an empty table.
Job makeCommandJob(storage::Table candidates, const Space &space,
                   Command command);

/// Runs or resumes a search, and handles SIGINT and SIGTERM meanwhile. Throws
/// `storage::Error` if the rules leave no candidate, or if all trials fail.
Search runSearch(Job job, const Settings &settings);

} // namespace tuner::trials

#endif // TUNER_TRIALS_JOB_H
