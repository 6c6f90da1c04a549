// The text of one cell of a table.

#ifndef TUNER_STORAGE_CELLS_H
#define TUNER_STORAGE_CELLS_H

#include <optional>
#include <string>
#include <string_view>

namespace tuner::storage {

/// Also drops no-break spaces.
std::string_view trimCell(std::string_view cell);

/// The number as C spells it, if the cell is one whose decimal mark is `mark`.
/// Its digits may be grouped in threes.
std::optional<std::string> respellNumber(std::string_view cell, char mark);

/// Whether a spreadsheet would take the cell for a formula, or reading it back
/// could change it. An apostrophe in front prevents both.
bool needsApostrophe(std::string_view cell);

} // namespace tuner::storage

#endif // TUNER_STORAGE_CELLS_H
