// A value in a configuration file, and the way to it.

#ifndef TUNER_TRIALS_PADDLE_FIELD_H
#define TUNER_TRIALS_PADDLE_FIELD_H

#include "Trials/Json.h"
#include "Trials/Paddle/Config.h"

namespace tuner::trials::paddle {

/// Its getters throw, with the key, if the value is of another type. A missing
/// key reads as null.
class Field {
public:
  explicit Field(const Json &value, std::string path = "")
      : value(&value), path(std::move(path)) {}

  explicit operator bool() const { return !value->is_null(); }
  const Json *operator->() const { return value; }
  Field operator[](const std::string &key) const;

  /// Null has none.
  std::vector<std::string> getKeys() const;
  /// Null is an empty list, and any other single value a list of one.
  std::vector<Field> getItems() const;

  bool isAuto() const;
  bool getBool() const;
  int64_t getInteger(int64_t least, int64_t most) const;
  /// From 0 to 10^9.
  double getNumber(bool mayBeZero = false) const;
  std::string getText() const;
  Setting getSetting() const;
  /// Relative to the working folder or, if it is not there, to the file's.
  std::filesystem::path getPath(const std::filesystem::path &config) const;

  [[noreturn]] void refuse(const std::string &expected) const;

private:
  const Json *value;
  std::string path;
};

/// Reads `run_cmd` and `search_algo.sharding_overlap`.
void readCommandEntries(const Field &root, Config &config);

} // namespace tuner::trials::paddle

#endif // TUNER_TRIALS_PADDLE_FIELD_H
