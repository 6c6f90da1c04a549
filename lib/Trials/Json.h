// JSON whose keys keep their order.

#ifndef TUNER_TRIALS_JSON_H
#define TUNER_TRIALS_JSON_H

#include <nlohmann/json.hpp>

namespace tuner::trials {

using Json = nlohmann::ordered_json;

constexpr int kMaxNesting = 32;

/// Throws `storage::Error`, which starts with `name`.
Json parseJson(std::string_view text, const std::string &name);

/// The message, without the exception's number.
std::string explain(const Json::exception &error);

} // namespace tuner::trials

#endif // TUNER_TRIALS_JSON_H
