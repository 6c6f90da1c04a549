// Tables in CSV files, as spreadsheets and people save them.

#ifndef TUNER_STORAGE_TABLE_H
#define TUNER_STORAGE_TABLE_H

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tuner::storage {

struct Table {
  struct Row {
    /// As many as there are columns.
    std::vector<std::string> cells;
    /// In the file, from 1.
    size_t line = 0;
  };

  /// Ignores letter case, and takes a space or a hyphen for an underscore.
  std::optional<size_t> findColumn(std::string_view name) const;

  /// Empty if there is no such column.
  std::string_view getCell(const Row &row, std::string_view column) const;

  /// The file, for messages.
  std::string name;
  std::vector<std::string> columns;
  std::vector<Row> rows;
};

constexpr size_t kMaxTableBytes = 64 << 20;
constexpr size_t kMaxTableColumns = 1024;
constexpr size_t kMaxTableCells = 1 << 23;

/// The header is the first row that has one of the `landmarks` among its
/// columns; with no landmarks, the first that looks like one. Cells come back
/// trimmed, with numbers spelled as in C, and blank rows are dropped. Throws
/// `Error`, with the name and the line.
Table parseTable(std::string_view text, std::string name,
                 std::span<const std::string_view> landmarks);

/// No cell becomes a formula in a spreadsheet, and `parseTable` gives each
/// back as it was.
std::string printTable(const Table &table);

} // namespace tuner::storage

#endif // TUNER_STORAGE_TABLE_H
