// Weights and data that a test makes up.

#ifndef TUNER_TEST_RUNTIME_MEMORYSOURCE_H
#define TUNER_TEST_RUNTIME_MEMORYSOURCE_H

#include "TestSupport.h"

namespace tuner::runtime {

template <typename T>
std::vector<std::byte> toBytes(const std::vector<T> &values) {
  const auto bytes = std::as_bytes(std::span(values));
  return {bytes.begin(), bytes.end()};
}

class MemorySource final : public storage::TensorSource {
public:
  explicit MemorySource(const char *path) : path(path) {}

  template <typename T = std::byte>
  void set(const std::string &name, ElementType element, const Shape &shape,
           const std::vector<T> &values = {}) {
    auto &[type, bytes] = tensors[name];
    type = {.element = element, .shape = shape};
    bytes = toBytes(values);
    bytes.resize(type.countBytes());
  }

  const std::filesystem::path &getPath() const override { return path; }

  std::vector<std::string> getNames() const override {
    std::vector<std::string> names;
    names.reserve(tensors.size());
    for (const auto &[name, tensor] : tensors)
      names.push_back(name);
    return names;
  }

  std::optional<storage::TensorView> find(const std::string &name) override {
    if (!tensors.contains(name))
      return std::nullopt;
    return {{.type = tensors[name].first, .bytes = tensors[name].second}};
  }

private:
  std::filesystem::path path;
  std::map<std::string, std::pair<TensorType, std::vector<std::byte>>> tensors;
};

} // namespace tuner::runtime

#endif // TUNER_TEST_RUNTIME_MEMORYSOURCE_H
