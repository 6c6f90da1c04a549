// Keeps a user's text from being read as anything else. Bytes that are not
// UTF-8 become U+FFFD.

#ifndef TUNER_LIB_CHARTS_ESCAPING_H
#define TUNER_LIB_CHARTS_ESCAPING_H

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace tuner::charts {

/// JSON in ASCII and without a `<`, which is thus safe in a script element.
std::string printJson(const nlohmann::json &value);

/// The characters of `text`, with a `?` for each that would control a terminal.
std::vector<std::string> getPrintableCharacters(const std::string &text);

} // namespace tuner::charts

#endif // TUNER_LIB_CHARTS_ESCAPING_H
