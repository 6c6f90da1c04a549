// Numbers, files and messages as text.

#ifndef TUNER_TRIALS_TEXT_H
#define TUNER_TRIALS_TEXT_H

#include "Planning/Messages.h"

namespace tuner::trials {

using planning::fail;
using planning::fillIn;

/// These take all of the text, or return nothing.
std::optional<int64_t> parseInteger(std::string_view text);
std::optional<double> parseNumber(std::string_view text);

/// With twelve significant digits, which hide the noise of sums.
std::string printNumber(double number);

std::string toLower(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string> &parts,
                 std::string_view separator);

/// A short line of valid UTF-8, whatever bytes the text has.
std::string excerpt(std::string_view text);

/// Eight hexadecimal digits, the same in every release.
std::string digest(std::string_view text);

/// Throws unless it is a regular file of at most that many bytes.
std::string readText(const std::filesystem::path &path, size_t limit);

/// With its parents. Throws if it cannot.
void createFolder(const std::filesystem::path &path);

} // namespace tuner::trials

#endif // TUNER_TRIALS_TEXT_H
