// Builds the messages of errors.

#ifndef TUNER_PLANNING_MESSAGES_H
#define TUNER_PLANNING_MESSAGES_H

#include "tuner/Storage/Tensors.h"

#include <sstream>

namespace tuner::planning {

/// Replaces each `{}` in `pattern` with the next value.
template <typename... Values>
std::string fillIn(std::string_view pattern, const Values &...values) {
  std::ostringstream text;
  [[maybe_unused]] auto append = [&](const auto &value) {
    size_t at = pattern.find("{}");
    text << pattern.substr(0, at) << value;
    pattern.remove_prefix(at + 2);
  };
  (append(values), ...);
  text << pattern;
  return text.str();
}

template <typename... Values>
[[noreturn]] void fail(std::string_view pattern, const Values &...values) {
  throw storage::Error(fillIn(pattern, values...));
}

} // namespace tuner::planning

#endif // TUNER_PLANNING_MESSAGES_H
