// cuDNN's backend API, in which every object is a descriptor with attributes.

#ifndef TUNER_LIB_RUNTIME_CUDA_DNN_BACKEND_H
#define TUNER_LIB_RUNTIME_CUDA_DNN_BACKEND_H

#include "Runtime/CUDA/Library.h"
#include "tuner/Storage/Tensors.h"

#include <cudnn.h>

namespace tuner::runtime::cuda::dnn {

// NOLINTBEGIN(readability-identifier-naming)
struct Backend : Library {
  Backend() : Library("libcudnn.so.9", "cuDNN") {}

  TUNER_IMPORT(cudnnBackendCreateDescriptor);
  TUNER_IMPORT(cudnnBackendDestroyDescriptor);
  TUNER_IMPORT(cudnnBackendExecute);
  TUNER_IMPORT(cudnnBackendFinalize);
  TUNER_IMPORT(cudnnBackendGetAttribute);
  TUNER_IMPORT(cudnnBackendSetAttribute);
  TUNER_IMPORT(cudnnCreate);
  TUNER_IMPORT(cudnnDestroy);
  TUNER_IMPORT(cudnnGetErrorString);
  TUNER_IMPORT(cudnnGetLastErrorString);
  TUNER_IMPORT(cudnnGetVersion);
  TUNER_IMPORT(cudnnSetStream);
};
// NOLINTEND(readability-identifier-naming)

/// Loads the library the first time, or throws.
const Backend &getBackend();

/// Work that cuDNN cannot do, although nothing is wrong with it.
class Unsupported : public storage::Error {
public:
  using Error::Error;
};

/// Throws `Unsupported` or an `Error` for any status but success.
void check(cudnnStatus_t status, const char *function);

/// The tag with which cuDNN passes values of a type. Only these have one.
template <typename T>
extern const cudnnBackendAttributeType_t kTag;

#define TUNER_TAG(Type, tag)                                                   \
  template <>                                                                  \
  inline constexpr cudnnBackendAttributeType_t kTag<Type> = CUDNN_TYPE_##tag
TUNER_TAG(bool, BOOLEAN);
TUNER_TAG(char, CHAR);
TUNER_TAG(float, FLOAT);
TUNER_TAG(int64_t, INT64);
TUNER_TAG(void *, VOID_PTR);
TUNER_TAG(cudnnBackendBehaviorNote_t, BEHAVIOR_NOTE);
TUNER_TAG(cudnnBackendHeurMode_t, HEUR_MODE);
TUNER_TAG(cudnnBackendNumericalNote_t, NUMERICAL_NOTE);
TUNER_TAG(cudnnConvolutionMode_t, CONVOLUTION_MODE);
TUNER_TAG(cudnnDataType_t, DATA_TYPE);
TUNER_TAG(cudnnHandle_t, HANDLE);
TUNER_TAG(cudnnPointwiseMode_t, POINTWISE_MODE);
TUNER_TAG(cudnnReduceTensorOp_t, REDUCTION_OPERATOR_TYPE);
#undef TUNER_TAG

/// A shared reference to a descriptor, which keeps alive those that it was
/// given or read from.
class Descriptor {
public:
  using Name = cudnnBackendAttributeName_t;

  explicit Descriptor(cudnnBackendDescriptorType_t type);

  cudnnBackendDescriptor_t getRaw() const;

  template <typename T>
  Descriptor &set(Name name, const T &value) {
    return setRaw(name, kTag<T>, 1, static_cast<const void *>(&value));
  }
  template <typename T>
  Descriptor &set(Name name, const std::vector<T> &values) {
    return setRaw(name, kTag<T>, std::ssize(values),
                  static_cast<const void *>(values.data()));
  }
  Descriptor &set(Name name, const Descriptor &value);
  Descriptor &set(Name name, const std::vector<Descriptor> &values);

  /// After this, attributes can be read but no longer set.
  Descriptor &finalize();

  /// Returns up to `limit` values.
  template <typename T>
  std::vector<T> get(Name name, int64_t limit = 1) const {
    std::vector<T> values(limit);
    values.resize(std::min(limit, getRaw(name, kTag<T>, limit, values.data())));
    return values;
  }
  std::vector<Descriptor> getDescriptors(Name name,
                                         cudnnBackendDescriptorType_t type,
                                         int64_t limit = 1) const;
  int64_t countDescriptors(Name name) const;

private:
  Descriptor &setRaw(Name name, cudnnBackendAttributeType_t tag, int64_t count,
                     const void *values);
  int64_t getRaw(Name name, cudnnBackendAttributeType_t tag, int64_t limit,
                 void *values) const;

  struct Storage;
  std::shared_ptr<Storage> storage;
};

} // namespace tuner::runtime::cuda::dnn

#define TUNER_CUDNN(function, ...)                                             \
  ::tuner::runtime::cuda::dnn::check(                                          \
      ::tuner::runtime::cuda::dnn::getBackend().function(__VA_ARGS__),         \
      #function)

#endif // TUNER_LIB_RUNTIME_CUDA_DNN_BACKEND_H
