// The descriptors of the stand-in for cuDNN, as bags of typed attributes.

#ifndef TUNER_TEST_CUDA_EMULATOR_DNNDESCRIPTOR_H
#define TUNER_TEST_CUDA_EMULATOR_DNNDESCRIPTOR_H

#include <cstring>
#include <cudnn.h>
#include <map>
#include <memory>
#include <stdexcept>
#include <vector>

namespace tuner::emulator::dnn {

/// Becomes the status of the call.
struct Failure : std::runtime_error {
  Failure(cudnnStatus_t status, const std::string &message)
      : std::runtime_error(message), status(status) {}
  cudnnStatus_t status;
};

inline void require(bool condition, const char *rule,
                    cudnnStatus_t status = CUDNN_STATUS_BAD_PARAM) {
  if (!condition)
    throw Failure(status, rule);
}

class Descriptor {
public:
  using Name = cudnnBackendAttributeName_t;
  using Tag = cudnnBackendAttributeType_t;
  using Children = std::vector<std::shared_ptr<const Descriptor>>;

  explicit Descriptor(cudnnBackendDescriptorType_t type) : type(type) {}

  // These check all that the API's caller may get wrong.
  void setAttribute(Name name, Tag tag, int64_t count, const void *values);
  /// Returns how many values there are.
  int64_t getAttribute(Name name, Tag tag, int64_t limit, void *values) const;
  /// Checks that no attribute is missing.
  void finalize();

  cudnnBackendDescriptorType_t getType() const { return type; }
  bool isFinal() const { return isFinalized; }
  bool has(Name name) const { return attributes.contains(name); }

  template <typename T>
  std::vector<T> getAll(Name name) const {
    const std::vector<std::byte> &bytes = attributes.at(name).bytes;
    std::vector<T> values(bytes.size() / sizeof(T));
    std::memcpy(static_cast<void *>(values.data()), bytes.data(), bytes.size());
    return values;
  }
  template <typename T>
  T get(Name name, T otherwise = {}) const {
    if (has(name))
      std::memcpy(static_cast<void *>(&otherwise),
                  attributes.at(name).bytes.data(), sizeof(T));
    return otherwise;
  }
  const Children &getChildren(Name name) const {
    return attributes.at(name).children;
  }
  const Descriptor &getChild(Name name,
                             cudnnBackendDescriptorType_t expected) const;

  /// These set what the library computes.
  template <typename T>
  void put(Name name, const std::vector<T> &values) {
    const auto *first = reinterpret_cast<const std::byte *>(values.data());
    attributes[name].bytes.assign(first, first + (values.size() * sizeof(T)));
  }
  void put(Name name, const std::vector<Descriptor> &children);

private:
  struct Attribute {
    std::vector<std::byte> bytes;
    Children children;
  };

  cudnnBackendDescriptorType_t type;
  bool isFinalized = false;
  std::map<Name, Attribute> attributes;
};

} // namespace tuner::emulator::dnn

#endif // TUNER_TEST_CUDA_EMULATOR_DNNDESCRIPTOR_H
