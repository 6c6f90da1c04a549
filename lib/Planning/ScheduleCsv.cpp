// Reads and writes PyTorch's compute-only schedule CSV.

#include "tuner/Planning/Schedule.h"

#include "Planning/Messages.h"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace tuner::planning {

static constexpr std::string_view overlapSuffix = "OVERLAP_F_B";

static std::string_view trim(std::string_view text,
                             std::string_view blanks = " \t") {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// Shows a cell in a message, whatever bytes it has.
static std::string quote(std::string_view cell) {
  constexpr size_t limit = 40;
  std::string text = "'";
  for (unsigned char letter : cell.substr(0, limit))
    text += letter >= ' ' && letter <= '~' ? static_cast<char>(letter) : '?';
  return text + (cell.size() > limit ? "...'" : "'");
}

/// Removes a cell and its separator from the front of `row`.
static std::string_view takeCell(std::string_view &row) {
  bool isQuoted = false;
  bool isGrouped = false;
  size_t size = 0;
  for (; size < row.size(); ++size) {
    char letter = row[size];
    if (letter == '"')
      isQuoted = !isQuoted;
    else if (letter == '(' || letter == ')')
      isGrouped = letter == '(';
    else if (!isQuoted && !isGrouped &&
             (letter == ',' || letter == ';' || letter == '\t'))
      break;
  }
  std::string_view cell = trim(row.substr(0, size));
  row.remove_prefix(std::min(size + 1, row.size()));
  if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"')
    cell = trim(cell.substr(1, cell.size() - 2));
  return cell;
}

/// Removes a line and its end, which is LF, CR LF or CR, from `text`.
static std::string_view takeLine(std::string_view &text) {
  std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  if (text.starts_with('\r'))
    text.remove_prefix(1);
  if (text.starts_with('\n'))
    text.remove_prefix(1);
  return line;
}

static std::optional<int32_t> parseNumber(std::string_view text) {
  int32_t number = 0;
  if (text.empty() || text.size() > 9 ||
      text.find_first_not_of("0123456789") != std::string_view::npos)
    return std::nullopt;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

static std::optional<Task> parseTask(std::string_view text) {
  constexpr std::string_view letters = "FBIW";
  size_t at = text.find_first_of(letters);
  if (at == std::string_view::npos)
    return std::nullopt;
  std::optional<int32_t> chunk = parseNumber(trim(text.substr(0, at)));
  std::optional<int32_t> microBatch = parseNumber(trim(text.substr(at + 1)));
  if (!chunk || !microBatch)
    return std::nullopt;
  return Task{*chunk, static_cast<Work>(letters.find(text[at])), *microBatch};
}

/// Appends the tasks of a cell in capitals. Returns whether it is well formed.
static bool parseCell(std::string_view cell, std::vector<Task> &tasks) {
  auto append = [&](std::string_view text) {
    std::optional<Task> task = parseTask(text);
    if (task)
      tasks.push_back(*task);
    return task.has_value();
  };
  if (!cell.ends_with(overlapSuffix))
    return append(cell);
  cell = trim(cell.substr(0, cell.size() - overlapSuffix.size()));
  size_t middle = cell.find(';');
  return cell.starts_with('(') && cell.ends_with(')') &&
         middle != std::string_view::npos &&
         append(cell.substr(1, middle - 1)) &&
         append(cell.substr(middle + 1, cell.size() - middle - 2));
}

static std::string explainBadCell(std::string_view capitals) {
  for (std::string_view word : {"SEND", "RECV", "SHARD", "REDUCE"})
    if (capitals.find(word) != std::string_view::npos)
      return "is communication; write the schedule in the compute-only format";
  return "is not a task such as 0F3: a chunk, one of F, B, I and W, and a "
         "micro-batch, each number of at most 9 digits";
}

static std::vector<Task> parseRow(std::string_view row, std::string_view name,
                                  size_t rowNumber) {
  std::vector<Task> tasks;
  for (size_t cellNumber = 1; !row.empty(); ++cellNumber) {
    std::string_view cell = takeCell(row);
    std::string capitals(cell);
    for (char &letter : capitals)
      letter =
          static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    if (!cell.empty() && !parseCell(capitals, tasks))
      fail("{}: row {}, cell {}: {} {}", name, rowNumber, cellNumber,
           quote(cell), explainBadCell(capitals));
  }
  return tasks;
}

Schedule parseScheduleCsv(std::string_view text, std::string_view name) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    fail("{}: is UTF-16; save it as UTF-8", name);
  if (text.starts_with("\xEF\xBB\xBF"))
    text.remove_prefix(3);

  Schedule schedule;
  size_t taskCount = 0;
  for (size_t row = 1; !text.empty(); ++row) {
    std::vector<Task> tasks = parseRow(takeLine(text), name, row);
    if (tasks.empty())
      continue;
    // PyTorch counts an empty line as a rank, where a person means nothing.
    if (row != schedule.size() + 1)
      fail("{}: row {} is empty, but each row is a stage "
           "and needs tasks",
           name, schedule.size() + 1);
    taskCount += tasks.size();
    if (taskCount > maxTasks)
      fail("{}: row {}: a schedule has at most {} tasks", name, row, maxTasks);
    schedule.push_back(std::move(tasks));
  }
  if (schedule.empty())
    fail("{}: has no tasks", name);
  return schedule;
}

std::string printScheduleCsv(const Schedule &schedule) {
  std::string text;
  for (const std::vector<Task> &tasks : schedule) {
    for (const Task &task : tasks)
      text += (&task == tasks.data() ? "" : ",") + task.str();
    text += '\n';
  }
  return text;
}

} // namespace tuner::planning
