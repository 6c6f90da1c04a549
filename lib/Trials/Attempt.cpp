#include "Trials/Attempt.h"

#include "Trials/Log.h"
#include "Trials/Process.h"
#include "Trials/Text.h"
#include "tuner/Storage/Files.h"

#include <algorithm>
#include <cmath>

namespace fs = std::filesystem;

namespace tuner::trials {

std::string getVariableName(std::string_view column) {
  std::string name = "TUNER_";
  for (unsigned char letter : column)
    name += std::isalnum(letter) || letter >= 0x80
                ? static_cast<char>(std::toupper(letter))
                : '_';
  return name;
}

void addEnvironment(Launch &launch, const Search &search, const Trial &trial,
                    const fs::path &folder) {
  // Python would lose what it has buffered when it is stopped.
  Cells variables = {{"PYTHONUNBUFFERED", "1"},
                     {"TUNER_TRIAL_ID", trial.id},
                     {"TUNER_TRIAL_DIR", folder}};
  const storage::Table &table = search.candidates;
  for (size_t index = 0; index < table.columns.size(); ++index)
    variables.emplace_back(getVariableName(table.columns[index]),
                           table.rows[trial.candidate].cells[index]);
  launch.environment.insert(launch.environment.begin(), variables.begin(),
                            variables.end());
}

std::vector<Reading> listReadings(const Job &job) {
  std::vector<Reading> readings = job.readings;
  if (!std::ranges::count(readings, kStepTime, &Reading::column))
    readings.insert(readings.begin(), {kStepTime, kStepTime});
  std::erase_if(readings, [&](const Reading &reading) {
    return reading.column == job.objective.metric;
  });
  return readings;
}

static LogReader readOutput(const Job &job, const fs::path &folder) {
  std::vector<std::string> words = {job.objective.metric};
  std::vector<Reading> readings = listReadings(job);
  readings.push_back({kPeakMemory, kPeakMemory});
  for (const Reading &reading : readings)
    if (!std::ranges::count(words, reading.word))
      words.push_back(reading.word);
  LogReader output(words);
  output.readFile(folder / kLogName);

  // Paddle's launcher keeps a log for each worker, and may echo the first.
  std::error_code error;
  std::map<fs::path, bool> workers;
  for (const auto &entry : fs::directory_iterator(folder, error))
    if (entry.path().stem() == "workerlog" && entry.is_regular_file(error))
      workers[entry] = entry.path().extension() == ".0";
  for (const auto &[path, isFirst] : workers) {
    LogReader worker(words);
    worker.readFile(path);
    if (worker.outOfMemory && !worker.hasRecovered) {
      output.outOfMemory = worker.outOfMemory;
      output.hasRecovered = false;
    }
    if (!isFirst)
      continue;
    for (auto &[word, figure] : worker.figures)
      output.figures[word] = std::move(figure);
  }
  return output;
}

static void recordFigures(const Job &job, const LogReader &output,
                          Trial &trial) {
  for (const auto &[word, figure] : output.figures) {
    Series &series = trial.metrics[word];
    if (word == job.objective.metric)
      series.direction = job.objective.direction;
    int64_t step = figure.count - std::ssize(figure.values);
    for (double value : figure.values)
      series.values[step++] = value;
    if (word == kPeakMemory && figure.peak > 0)
      trial.peakMemoryGiB = figure.peak;
  }
  for (const Reading &reading : listReadings(job))
    if (auto found = output.figures.find(reading.word);
        found != output.figures.end())
      trial.readings[reading.column] =
          reading.isPeak ? found->second.peak
                         : *trial.metrics[reading.word].getSteadyValue();
}

/// Tells a slow trial from one that hangs: it has printed the metric more than
/// once, and has written something in the second half of its time.
static bool wasAtWork(const Job &job, const Trial &trial,
                      const fs::path &folder, fs::file_time_type middle) {
  auto series = trial.metrics.find(job.objective.metric);
  if (series == trial.metrics.end() || series->second.values.size() < 2)
    return false;
  std::error_code error;
  return fs::last_write_time(folder / kLogName, error) > middle ||
         fs::last_write_time(folder / "workerlog.0", error) > middle;
}

static std::string quoteError(const LogReader &output) {
  return output.getError().empty() ? "" : ": " + excerpt(output.getError());
}

static void assignFate(const Ending &ending, const LogReader &output,
                       bool isScored, Trial &trial) {
  if (ending.kind == Ending::Kind::Interrupted) {
    trial.fate = Fate::Interrupted;
  } else if (output.outOfMemory && !(isScored && output.hasRecovered)) {
    trial.fate = Fate::OutOfMemory;
    trial.reason = excerpt(*output.outOfMemory);
  } else if (isScored) {
    trial.fate = Fate::Ok;
    trial.reason = ending.isSuccess() ? "" : ending.describe();
  } else {
    trial.fate =
        ending.kind == Ending::Kind::TimedOut ? Fate::TimedOut : Fate::Failed;
    trial.reason = ending.describe() + quoteError(output);
  }
}

static void assignScore(const Objective &objective, const LogReader &output,
                        Trial &trial) {
  if (auto series = trial.metrics.find(objective.metric);
      series != trial.metrics.end()) {
    series->second.direction = objective.direction;
    if (!trial.score)
      trial.score = series->second.getSteadyValue();
    if (auto best = series->second.getBest())
      trial.bestStep = best->first;
  }
  if (!trial.score)
    fail("printed no '{}'{}", objective.metric, quoteError(output));
  if (!std::isfinite(*trial.score))
    fail("'{}' is not a finite number", objective.metric);
  if (objective.metric == kStepTime && *trial.score <= 0)
    fail("'{}' is {}, and must be positive", kStepTime, *trial.score);
}

/// Leaves the figures as the history holds them, so that a resumed search sees
/// the same ones.
static void roundFigures(Trial &trial) {
  auto round = [](std::optional<double> figure) {
    return figure && std::isfinite(*figure) ? parseNumber(printNumber(*figure))
                                            : std::nullopt;
  };
  if (trial.fate != Fate::Ok) {
    trial.score.reset();
    trial.readings.clear();
  }
  trial.score = round(trial.score);
  trial.peakMemoryGiB = round(trial.peakMemoryGiB);
  std::erase_if(trial.readings,
                [&](const auto &entry) { return !round(entry.second); });
  for (auto &[column, figure] : trial.readings)
    figure = *round(figure);
  trial.seconds = std::round(trial.seconds * 1000) / 1000;
}

void attempt(const Job &job, const Search &search, const Settings &settings,
             const fs::path &folder, Trial &trial) {
  fs::remove_all(folder);
  createFolder(folder);
  storage::writeFile(folder / kStateName, trial.saveState());
  Launch launch = job.prepare(search, trial.candidate, folder);
  addEnvironment(launch, search, trial, folder);
  std::optional<double> limit =
      search.trials.empty() && settings.firstTrialSeconds
          ? settings.firstTrialSeconds
          : settings.trialSeconds;

  // By the file system's clock, which may be another host's.
  fs::file_time_type start = fs::last_write_time(folder);
  Ending ending =
      runCommands(launch, folder / kLogName, limit, settings.graceSeconds);
  trial.seconds = ending.seconds;
  LogReader output = readOutput(job, folder);
  recordFigures(job, output, trial);
  bool isScored = ending.isSuccess();
  if (ending.kind == Ending::Kind::TimedOut && job.scoresAtTimeLimit)
    isScored = wasAtWork(
        job, trial, folder,
        start + std::chrono::milliseconds(static_cast<int64_t>(*limit * 500)));
  assignFate(ending, output, isScored, trial);

  try {
    if (job.readResult && trial.fate != Fate::Interrupted)
      job.readResult(folder, trial);
    if (trial.fate == Fate::Ok)
      assignScore(job.objective, output, trial);
  } catch (const storage::Error &error) {
    if (trial.fate == Fate::Ok) {
      trial.fate = Fate::Failed;
      trial.reason = excerpt(error.what());
    }
  }
  roundFigures(trial);
  createFolder(folder);
  storage::writeFile(folder / kStateName, trial.saveState());
}

} // namespace tuner::trials
