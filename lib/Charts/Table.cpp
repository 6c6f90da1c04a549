// Lays a table out for a terminal.

#include "Charts/Escaping.h"
#include "tuner/Charts/Chart.h"

#include <algorithm>

using namespace tuner::charts;

namespace {
struct Cell {
  explicit Cell(const std::string &content) {
    for (const std::string &character : getPrintableCharacters(content)) {
      text += character;
      ++width;
    }
  }

  std::string text;
  size_t width = 0;
};
} // namespace

static void appendColumn(const Table &table, size_t column,
                         std::vector<std::string> &lines) {
  std::vector<Cell> cells = {Cell(table.header[column])};
  size_t width = cells[0].width;
  bool isNumeric = true;
  for (const std::vector<std::string> &row : table.rows) {
    const Cell &cell = cells.emplace_back(row.at(column));
    width = std::max(width, cell.width);
    isNumeric = isNumeric && cell.text.find_first_of("0123456789") == 0;
  }
  for (size_t line = 0; line < lines.size(); ++line) {
    std::string padding(width - cells[line].width, ' ');
    lines[line] += "  ";
    lines[line] +=
        isNumeric ? padding + cells[line].text : cells[line].text + padding;
  }
}

void tuner::charts::writeText(const Table &table, std::ostream &stream) {
  std::vector<std::string> lines(1 + table.rows.size());
  for (size_t column = 0; column < table.header.size(); ++column)
    appendColumn(table, column, lines);
  stream << Cell(table.title).text << '\n';
  for (const std::string &line : lines)
    stream << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
}
