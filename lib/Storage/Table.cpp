#include "tuner/Storage/Table.h"

#include "Storage/Cells.h"
#include "tuner/Storage/Tensors.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace tuner::storage {

constexpr size_t kMaxLinesAboveHeader = 100;

[[noreturn]] static void fail(const std::string &name, size_t line,
                              const std::string &cause) {
  throw Error(name + ':' + std::to_string(line) + ": " + cause);
}

static std::string quote(std::string_view cell) {
  return "'" + std::string(cell.substr(0, 60)) +
         (cell.size() > 60 ? "...'" : "'");
}

static bool isSameName(std::string_view lhs, std::string_view rhs) {
  return std::ranges::equal(lhs, rhs, [](unsigned char a, unsigned char b) {
    auto fold = [](unsigned char letter) {
      return letter == ' ' || letter == '-' ? '_' : std::tolower(letter);
    };
    return fold(a) == fold(b);
  });
}

std::optional<size_t> Table::findColumn(std::string_view name) const {
  for (size_t index = 0; index < columns.size(); ++index)
    if (isSameName(columns[index], name))
      return index;
  return std::nullopt;
}

std::string_view Table::getCell(const Row &row, std::string_view column) const {
  if (std::optional<size_t> index = findColumn(column))
    return row.cells[*index];
  return {};
}

static bool isBlank(std::string_view cell) { return trimCell(cell).empty(); }

namespace {

/// A place in the text, from which rows are read.
struct Cursor {
  bool atEnd() const { return text.empty(); }

  void skipLine() {
    text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
    text.remove_prefix(text.starts_with("\r\n") ? 2 : !atEnd());
    ++line;
  }

  /// Returns nothing if a quote is misplaced. Stops at a cell too many.
  std::optional<Table::Row> takeRow() {
    Table::Row row{.line = line};
    while (row.cells.size() <= kMaxTableColumns) {
      std::optional<std::string> cell = takeCell();
      if (!cell)
        return std::nullopt;
      row.cells.push_back(std::move(*cell));
      if (!text.starts_with(separator))
        break;
      text.remove_prefix(1);
    }
    skipLine();
    return row;
  }

  std::string_view text;
  size_t line = 1;
  char separator = ',';

private:
  std::string_view takeBareText() {
    std::string_view bare =
        text.substr(0, text.find_first_of(std::string{separator, '\r', '\n'}));
    text.remove_prefix(bare.size());
    return bare;
  }

  std::optional<std::string> takeCell() {
    size_t start = text.find_first_not_of(' ');
    if (start == std::string_view::npos || text[start] != '"')
      return std::string(trimCell(takeBareText()));
    text.remove_prefix(start);
    std::string cell;
    while (text.starts_with('"')) {
      size_t end = text.find('"', 1);
      if (end == std::string_view::npos)
        return std::nullopt;
      cell += text.substr(1, end);
      text.remove_prefix(end + 1);
    }
    cell.pop_back();
    line += std::ranges::count(cell, '\n');
    return isBlank(takeBareText()) ? std::optional(cell) : std::nullopt;
  }
};

} // namespace

static void checkText(std::string_view text, const std::string &name) {
  if (text.size() > kMaxTableBytes)
    throw Error(name + ": a table has at most " +
                std::to_string(kMaxTableBytes >> 20) + " MiB");
  bool isText = text.find('\0') == std::string_view::npos;
  try {
    (void)nlohmann::json(text).dump();
  } catch (const nlohmann::json::type_error &) {
    isText = false;
  }
  if (!isText)
    throw Error(name + ": is not text in UTF-8; save it as CSV UTF-8");
}

/// Whether `row` has several names, and as many cells as the row after it.
static bool looksLikeHeader(const Table::Row &row, Cursor after) {
  auto countFilled = [](const Table::Row &row) {
    return row.cells.size() - std::ranges::count_if(row.cells, isBlank);
  };
  if (countFilled(row) < 2)
    return false;
  while (!after.atEnd()) {
    std::optional<Table::Row> next = after.takeRow();
    if (!next || countFilled(*next) > 0)
      return next && next->cells.size() == row.cells.size() &&
             countFilled(*next) <= countFilled(row);
  }
  return true;
}

static bool hasLandmark(const Table::Row &row,
                        std::span<const std::string_view> landmarks) {
  return std::ranges::any_of(row.cells, [&](const std::string &cell) {
    return std::ranges::any_of(landmarks, [&](std::string_view landmark) {
      return isSameName(trimCell(cell), landmark);
    });
  });
}

/// Returns the start of the header, with the separator that it shows.
static Cursor findHeader(std::string_view text, const std::string &name,
                         std::span<const std::string_view> landmarks) {
  Cursor start{text};
  std::string_view separators = ",;\t";
  if (text.size() > 4 && isSameName(text.substr(0, 4), "sep=")) {
    separators = text.substr(4, 1);
    start.skipLine();
  }
  std::optional<Cursor> firstRow;
  for (; !start.atEnd() && start.line <= kMaxLinesAboveHeader;
       start.skipLine()) {
    for (char separator : separators) {
      start.separator = separator;
      Cursor after = start;
      std::optional<Table::Row> row = after.takeRow();
      if (!row || std::ranges::all_of(row->cells, isBlank))
        continue;
      if (landmarks.empty() ? looksLikeHeader(*row, after)
                            : hasLandmark(*row, landmarks))
        return start;
      firstRow = firstRow.value_or(start);
    }
  }
  if (!firstRow)
    throw Error(name + ": has no header row");
  if (landmarks.empty())
    return *firstRow;
  std::string names;
  for (std::string_view landmark : landmarks)
    names += (names.empty() ? "" : ", ") + quote(landmark);
  throw Error(name + ": has no header row with one of the columns " + names);
}

static std::vector<Table::Row> readRows(Cursor cursor,
                                        const std::string &name) {
  std::vector<Table::Row> rows;
  while (!cursor.atEnd()) {
    size_t line = cursor.line;
    std::optional<Table::Row> row = cursor.takeRow();
    if (!row)
      fail(name, line, "a quote is not closed at the end of its cell");
    if (row->cells.size() > kMaxTableColumns)
      fail(name, line,
           "a table has at most " + std::to_string(kMaxTableColumns) +
               " columns");
    while (!row->cells.empty() && isBlank(row->cells.back()))
      row->cells.pop_back();
    if (row->cells.size() == 1 && row->cells[0] == "```")
      continue;
    // Tables that were joined end to end repeat their header.
    if (row->cells.empty() || (!rows.empty() && row->cells.size() > 1 &&
                               row->cells == rows.front().cells))
      continue;
    size_t width = (rows.empty() ? *row : rows.front()).cells.size();
    if (row->cells.size() > width)
      fail(name, line,
           quote(row->cells.back()) + " is beyond the header's " +
               std::to_string(width) +
               " columns; a cell that holds the separator needs quotes");
    if ((rows.size() + 1) * width > kMaxTableCells)
      fail(name, line,
           "a table has at most " + std::to_string(kMaxTableCells) + " cells");
    row->cells.resize(width);
    rows.push_back(std::move(*row));
  }
  return rows;
}

namespace {

/// Reads cells, whose numbers all have one decimal mark.
class CellReader {
public:
  CellReader(const std::vector<Table::Row> &rows, char separator,
             const std::string &name)
      : separator(separator), name(name) {
    for (const Table::Row &row : rows) {
      for (const std::string &cell : row.cells) {
        bool fitsPoint = respellNumber(trimCell(cell), '.').has_value();
        bool fitsComma = respellNumber(trimCell(cell), ',').has_value();
        showsPoint |= fitsPoint && !fitsComma;
        showsComma |= fitsComma && !fitsPoint;
      }
    }
  }

  std::string read(std::string_view cell, size_t line) const {
    if (cell.starts_with('\'') && needsApostrophe(cell))
      return std::string(cell.substr(1));
    cell = trimCell(cell);
    std::optional<std::string> point = respellNumber(cell, '.');
    // Between commas, "0,1" is as likely a list as a number.
    if (separator == ',' && (!point || point == cell))
      return std::string(cell);
    std::optional<std::string> comma = respellNumber(cell, ',');
    if (!point || !comma || point == comma)
      return point.value_or(comma.value_or(std::string(cell)));

    if (showsPoint != showsComma)
      return showsPoint ? *point : *comma;
    // With nothing else to go by, semicolons come with decimal commas.
    if (!showsPoint && separator == ';' && point != cell)
      return *comma;
    if (!showsPoint &&
        (separator == ',' || (separator != ';' && point == cell)))
      return *point;
    fail(name, line,
         quote(cell) + " may be " + *point + " or " + *comma +
             "; save the table with one decimal mark and no grouped digits");
  }

private:
  char separator;
  const std::string &name;
  bool showsPoint = false, showsComma = false;
};

} // namespace

/// Drops columns that have neither a name nor cells, and checks the others.
static void checkColumns(Table &table, size_t line) {
  for (size_t index = table.columns.size(); index-- > 0;) {
    const std::string &column = table.columns[index];
    if (!column.empty()) {
      if (table.findColumn(column) != index)
        fail(table.name, line, "two columns are named " + quote(column));
      continue;
    }
    auto offset = static_cast<ptrdiff_t>(index);
    for (Table::Row &row : table.rows) {
      if (!row.cells[index].empty())
        fail(table.name, row.line,
             quote(row.cells[index]) + " is in column " +
                 std::to_string(index + 1) + ", which has no name");
      row.cells.erase(row.cells.begin() + offset);
    }
    table.columns.erase(table.columns.begin() + offset);
  }
}

/// Refuses the rows that people add for other people, which would pass for
/// data.
static void checkRows(const Table &table) {
  if (table.rows.size() < 2)
    return;
  const Table::Row &last = table.rows.back();
  if (isSameName(last.cells[0], "total") && std::ranges::count(last.cells, ""))
    fail(table.name, last.line, "this is a row of totals; remove it");

  auto hasNumber = [](const Table::Row &row) {
    return std::ranges::any_of(row.cells, [](const std::string &cell) {
      return respellNumber(cell, '.').has_value();
    });
  };
  auto isUnit = [](const std::string &cell) {
    return cell == "-" || cell.starts_with('(') || cell.starts_with('[');
  };
  const Table::Row &first = table.rows.front();
  if (!hasNumber(first) && std::ranges::count_if(first.cells, isUnit) > 1 &&
      std::all_of(table.rows.begin() + 1, table.rows.end(), hasNumber))
    fail(table.name, first.line, "this is a row of units; remove it");
}

Table parseTable(std::string_view text, std::string name,
                 std::span<const std::string_view> landmarks) {
  checkText(text, name);
  if (text.starts_with("\xEF\xBB\xBF"))
    text.remove_prefix(3);
  Cursor header = findHeader(text, name, landmarks);
  Table table{.name = std::move(name)};
  table.rows = readRows(header, table.name);
  if (table.rows.empty())
    throw Error(table.name + ": has no header row");

  CellReader reader(table.rows, header.separator, table.name);
  for (Table::Row &row : table.rows)
    for (std::string &cell : row.cells)
      cell = reader.read(cell, row.line);
  table.columns = std::move(table.rows.front().cells);
  table.rows.erase(table.rows.begin());
  checkColumns(table, header.line);
  checkRows(table);
  return table;
}

static void printRow(const std::vector<std::string> &cells, std::string &text) {
  for (const std::string &cell : cells) {
    bool isGuarded = needsApostrophe(cell);
    // Some spreadsheets also split at semicolons and tabs.
    std::string_view quote =
        isGuarded || cell.find_first_of(",;\t\"\r\n") != std::string::npos
            ? "\""
            : "";
    if (&cell != cells.data())
      text += ',';
    text.append(quote).append(isGuarded, '\'');
    for (char letter : cell)
      text.append(letter == '"' ? 2 : 1, letter);
    text += quote;
  }
  text += '\n';
}

std::string printTable(const Table &table) {
  std::string text;
  printRow(table.columns, text);
  for (const Table::Row &row : table.rows)
    printRow(row.cells, text);
  return text;
}

} // namespace tuner::storage
