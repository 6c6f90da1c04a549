#include "Trials/History.h"

#include "Trials/Attempt.h"
#include "Trials/Report.h"
#include "Trials/Text.h"
#include "tuner/Storage/Files.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <fcntl.h>
#include <set>
#include <sys/file.h>
#include <sys/stat.h>

namespace fs = std::filesystem;
using tuner::storage::Table;

namespace tuner::trials {

constexpr int64_t kVersion = 1;

std::string getTrialId(size_t index) { return fillIn("trial-{}", index + 1); }

static std::string printOptional(std::optional<double> number) {
  return number ? printNumber(*number) : "";
}

/// The cells that say what came of a candidate.
static Cells describe(const Job &job, const std::vector<Reading> &readings,
                      const Standing &standing, const Trial *trial) {
  static const Trial kUntried;
  const Trial &result = trial ? *trial : kUntried;
  Cells cells = {{"status", std::string(getName(standing.fate))},
                 {job.objective.metric, printOptional(result.score)}};
  for (const Reading &reading : readings) {
    auto found = result.readings.find(reading.column);
    cells.emplace_back(reading.column, found == result.readings.end()
                                           ? ""
                                           : printNumber(found->second));
  }
  if (job.objective.metric != kPeakMemory)
    cells.emplace_back(kPeakMemory, printOptional(result.peakMemoryGiB));
  cells.emplace_back("exec_time", trial ? printNumber(result.seconds) : "");
  cells.emplace_back("reason", standing.reason);
  if (job.describe)
    std::ranges::move(job.describe(result), std::back_inserter(cells));
  std::ranges::copy(standing.notes, std::back_inserter(cells));
  return cells;
}

Table tabulate(const Job &job, const Search &search) {
  std::vector<size_t> order;
  for (const Trial *trial : rankTrials(search))
    order.push_back(trial->candidate);
  for (size_t index = 0; index < search.standings.size(); ++index)
    if (!search.standings[index].trial)
      order.push_back(index);

  Table results;
  std::vector<Reading> readings = listReadings(job);
  for (size_t candidate : order) {
    const Standing &standing = search.standings[candidate];
    std::vector<std::string> &row = results.rows.emplace_back().cells;
    for (auto &[name, text] :
         describe(job, readings, standing,
                  standing.trial ? &search.trials[*standing.trial] : nullptr)) {
      size_t column = results.findColumn(name).value_or(results.columns.size());
      if (column == results.columns.size())
        results.columns.push_back(name);
      row.resize(results.columns.size());
      row[column] = std::move(text);
    }
  }

  Table table{.columns = {"job_id"}};
  Table reserved{
      .columns = {"job_id", "candidate", "search_id", "history_version"}};
  for (std::string name : search.candidates.columns) {
    while (results.findColumn(name) || reserved.findColumn(name) ||
           table.findColumn(name))
      name.insert(0, "given_");
    table.columns.push_back(name);
  }
  std::ranges::copy(results.columns, std::back_inserter(table.columns));
  table.columns.emplace_back("candidate");
  for (size_t index = 0; index < order.size(); ++index) {
    std::optional<size_t> trial = search.standings[order[index]].trial;
    std::vector<std::string> &row = table.rows.emplace_back().cells;
    row.push_back(trial ? std::to_string(*trial + 1) : "");
    std::ranges::copy(search.candidates.rows[order[index]].cells,
                      std::back_inserter(row));
    std::ranges::move(results.rows[index].cells, std::back_inserter(row));
    row.resize(table.columns.size());
    row.back() = std::to_string(order[index] + 1);
  }
  return table;
}

/// Throws if the history could grow past what can be read back.
static std::string identify(const Job &job, const Search &search) {
  constexpr size_t kResultColumns = 32;
  constexpr size_t kResultBytes = 320;
  const Table &table = search.candidates;
  std::string text = storage::printTable(table);
  size_t width = table.columns.size() + kResultColumns;
  if (width > storage::kMaxTableColumns ||
      width * table.rows.size() > storage::kMaxTableCells ||
      text.size() + kResultBytes * table.rows.size() > storage::kMaxTableBytes)
    fail("{}: a history of these candidates could pass the limits of a table: "
         "{} columns, {} cells and {} MiB",
         table.name, storage::kMaxTableColumns, storage::kMaxTableCells,
         storage::kMaxTableBytes >> 20);
  std::string goal = fillIn("{} {} {}", job.algorithm, job.objective.metric,
                            static_cast<int>(job.objective.direction));
  return fillIn("s{}-{}-{}", digest(text), digest(goal), digest(job.identity));
}

static fs::path createTrialsFolder(const fs::path &history) {
  std::error_code error;
  if (fs::exists(history, error) && !fs::is_regular_file(history, error))
    fail("the history '{}' is not a regular file", history.string());
  storage::checkWritable(history);
  fs::path folder = fs::weakly_canonical(fs::absolute(history)) += ".trials";
  createFolder(folder);
  return folder;
}

static int openLock(const fs::path &path) {
  return ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE);
}

History::History(const Job &job, const Search &search, const Settings &settings)
    : job(job), search(search), settings(settings),
      searchId(identify(job, search)),
      folder(createTrialsFolder(settings.history)),
      searchLock(openLock(folder / ".search.lock"), "lock the history"),
      trialLock(openLock(folder / ".trial.lock"), "lock the history") {
  // A fork drops a `lockf` and keeps a `flock`, so only the second is held by
  // the keeper of a trial. Some file systems have no locks, which is no error.
  if (::lockf(searchLock.get(), F_TLOCK, 0) != 0 &&
      (errno == EACCES || errno == EAGAIN))
    fail("another search is using the history '{}'", settings.history.string());
  if (::flock(trialLock.get(), LOCK_EX | LOCK_NB) != 0 &&
      errno == EWOULDBLOCK) {
    report(settings, "waiting for the trial of an earlier run to end");
    TEMP_FAILURE_RETRY(::flock(trialLock.get(), LOCK_EX));
  }
}

void History::write() const {
  Table table = tabulate(job, search);
  table.columns.insert(table.columns.end(), {"search_id", "history_version"});
  for (Table::Row &row : table.rows)
    row.cells.insert(row.cells.end(), {searchId, std::to_string(kVersion)});
  storage::writeFile(settings.history, storage::printTable(table));
}

void History::checkSameSearch(std::string_view storedId) const {
  std::vector<std::string_view> stored = split(storedId, '-');
  std::vector<std::string_view> ours = split(searchId, '-');
  stored.resize(ours.size());
  std::string name = settings.history.string();
  if (stored[0] != ours[0] || stored[1] != ours[1])
    fail("{} is the history of a different search, with {}; name another "
         "history, or remove this one",
         name,
         stored[0] != ours[0] ? "other candidates"
                              : "another algorithm or metric");
  if (stored[2] != ours[2] && !settings.resumesAnyway)
    fail("{} is the history of a different search: the command or its files "
         "have changed; name another history or, if the results still hold, "
         "give --resume-anyway",
         name);
}

namespace {

struct StoredRow {
  const std::string &getText(std::string_view column) const {
    std::optional<size_t> index = table.findColumn(column);
    if (!index)
      fail("{}: the history has no column '{}'", table.name, column);
    return row.cells[*index];
  }

  std::optional<double> getNumber(std::string_view column) const {
    const std::string &text = getText(column);
    std::optional<double> number = parseNumber(text);
    if (!text.empty() && !(number && std::isfinite(*number)))
      refuse(column);
    return number;
  }

  /// For a number from 1 to `count`, returns an index.
  size_t getIndex(std::string_view column, size_t count) const {
    double number = getNumber(column).value_or(0);
    if (number < 1 || number > static_cast<double>(count) ||
        number != std::floor(number))
      refuse(column);
    return static_cast<size_t>(number) - 1;
  }

  /// Nothing unless it is that of a finished trial.
  std::optional<Fate> getFate() const {
    std::string status = toLower(getText("status"));
    for (Fate fate :
         {Fate::Ok, Fate::OutOfMemory, Fate::Failed, Fate::TimedOut})
      if (status == getName(fate))
        return fate;
    if (!getText("job_id").empty())
      refuse("status");
    return std::nullopt;
  }

  [[noreturn]] void refuse(std::string_view column) const {
    fail("{}:{}: the history is damaged: '{}' cannot be '{}'", table.name,
         row.line, column, excerpt(getText(column)));
  }

  const Table &table;
  const Table::Row &row;
};

} // namespace

static Trial readTrial(const StoredRow &row, const Job &job,
                       const Search &search) {
  Trial trial{.candidate = row.getIndex("candidate", search.standings.size()),
              .fate = *row.getFate(),
              .reason = row.getText("reason"),
              .peakMemoryGiB = row.getNumber(kPeakMemory),
              .seconds = row.getNumber("exec_time").value_or(0)};
  if (trial.fate != Fate::Ok)
    return trial;
  trial.score = row.getNumber(job.objective.metric);
  if (!trial.score)
    row.refuse(job.objective.metric);
  for (const Reading &reading : listReadings(job))
    if (row.table.findColumn(reading.column) && row.getNumber(reading.column))
      trial.readings[reading.column] = *row.getNumber(reading.column);
  return trial;
}

static Table readTable(const fs::path &path) {
  std::error_code error;
  if (!fs::exists(path, error))
    return {};
  std::string text = readText(path, storage::kMaxTableBytes);
  if (text.find_first_not_of(" \r\n") == std::string::npos)
    return {};
  try {
    constexpr std::array<std::string_view, 1> kLandmarks = {"history_version"};
    return storage::parseTable(text, path, kLandmarks);
  } catch (const storage::Error &fault) {
    fail("will not replace what is not a history of tuner-search: {}",
         fault.what());
  }
}

std::vector<Trial> History::read() const {
  Table table = readTable(settings.history);
  std::vector<StoredRow> finished;
  for (const Table::Row &cells : table.rows) {
    StoredRow row{table, cells};
    size_t version = row.getIndex("history_version", INT32_MAX) + 1;
    if (version > kVersion)
      fail("{}: the history has version {}, and this release reads up to {}",
           table.name, version, kVersion);
    if (row.getFate())
      finished.push_back(row);
  }
  // A search that only crashed has nothing to lose when its cause is mended.
  if (std::ranges::all_of(finished, [&](const StoredRow &row) {
        return row.getFate() == Fate::Failed &&
               row.getText("search_id") != searchId;
      }))
    return {};
  for (const StoredRow &row : finished)
    checkSameSearch(row.getText("search_id"));

  std::vector<Trial> trials(finished.size());
  std::set<size_t> candidates;
  for (const StoredRow &row : finished) {
    size_t index = row.getIndex("job_id", trials.size());
    if (!trials[index].id.empty())
      row.refuse("job_id");
    trials[index] = readTrial(row, job, search);
    trials[index].id = getTrialId(index);
    if (!candidates.insert(trials[index].candidate).second)
      row.refuse("candidate");
  }
  return trials;
}

} // namespace tuner::trials
