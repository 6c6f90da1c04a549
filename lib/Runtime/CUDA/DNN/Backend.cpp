#include "Runtime/CUDA/DNN/Backend.h"

#include <algorithm>
#include <array>

namespace tuner::runtime::cuda::dnn {

const Backend &getBackend() {
  static const Backend backend;
  return backend;
}

void check(cudnnStatus_t status, const char *function) {
  if (status == CUDNN_STATUS_SUCCESS)
    return;
  std::array<char, 1024> cause{};
  getBackend().cudnnGetLastErrorString(cause.data(), cause.size() - 1);
  const std::string message = std::string(function) + " failed with " +
                              getBackend().cudnnGetErrorString(status) +
                              (cause[0] ? ": " : "") + cause.data();
  if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED)
    throw Unsupported(message);
  throw storage::Error(message);
}

struct Descriptor::Storage {
  explicit Storage(cudnnBackendDescriptorType_t type) {
    TUNER_CUDNN(cudnnBackendCreateDescriptor, type, &raw);
  }
  Storage(const Storage &) = delete;
  ~Storage() { getBackend().cudnnBackendDestroyDescriptor(raw); }

  cudnnBackendDescriptor_t raw = nullptr;
  std::vector<Descriptor> dependencies;
};

static std::vector<cudnnBackendDescriptor_t>
unwrap(const std::vector<Descriptor> &descriptors) {
  std::vector<cudnnBackendDescriptor_t> raws;
  raws.reserve(descriptors.size());
  for (const Descriptor &descriptor : descriptors)
    raws.push_back(descriptor.getRaw());
  return raws;
}

Descriptor::Descriptor(cudnnBackendDescriptorType_t type)
    : storage(std::make_shared<Storage>(type)) {}

cudnnBackendDescriptor_t Descriptor::getRaw() const { return storage->raw; }

Descriptor &Descriptor::set(Name name, const Descriptor &value) {
  return set(name, std::vector{value});
}

Descriptor &Descriptor::set(Name name, const std::vector<Descriptor> &values) {
  std::ranges::copy(values, std::back_inserter(storage->dependencies));
  return setRaw(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, std::ssize(values),
                static_cast<const void *>(unwrap(values).data()));
}

Descriptor &Descriptor::finalize() {
  TUNER_CUDNN(cudnnBackendFinalize, getRaw());
  return *this;
}

std::vector<Descriptor>
Descriptor::getDescriptors(Name name, cudnnBackendDescriptorType_t type,
                           int64_t limit) const {
  if (limit == 0)
    return {};
  // cuDNN fills in descriptors that the caller has created.
  std::vector<Descriptor> values;
  for (int64_t i = 0; i < limit; ++i)
    values.emplace_back(type).storage->dependencies.push_back(*this);
  const int64_t count = getRaw(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, limit,
                               static_cast<void *>(unwrap(values).data()));
  values.erase(values.begin() + std::min(count, limit), values.end());
  return values;
}

int64_t Descriptor::countDescriptors(Name name) const {
  return getRaw(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 0, nullptr);
}

Descriptor &Descriptor::setRaw(Name name, cudnnBackendAttributeType_t tag,
                               int64_t count, const void *values) {
  TUNER_CUDNN(cudnnBackendSetAttribute, getRaw(), name, tag, count, values);
  return *this;
}

int64_t Descriptor::getRaw(Name name, cudnnBackendAttributeType_t tag,
                           int64_t limit, void *values) const {
  int64_t count = 0;
  TUNER_CUDNN(cudnnBackendGetAttribute, getRaw(), name, tag, limit, &count,
              values);
  return count;
}

} // namespace tuner::runtime::cuda::dnn
