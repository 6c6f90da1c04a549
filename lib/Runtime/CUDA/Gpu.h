// One GPU, with the stream on which a step computes.

#ifndef TUNER_LIB_RUNTIME_CUDA_GPU_H
#define TUNER_LIB_RUNTIME_CUDA_GPU_H

#include "Runtime/CUDA/Driver.h"

#include <cstdint>
#include <map>

namespace tuner::runtime::cuda {

/// A launch along x alone.
struct Grid {
  int64_t blocks = 1, threads = 256;
};

/// Throws if there is no driver, or it finds no GPU.
int countGpus();

/// Makes the GPU's primary context, which NVIDIA's libraries use too, current
/// on this thread. All that it hands out must end before it does. Its work is
/// only enqueued, and may be captured into a graph.
class Gpu {
public:
  explicit Gpu(int ordinal);

  const std::string &getName() const { return name; }
  /// Differs between all GPUs.
  std::string getIdentity() const;
  /// 80 for sm_80.
  int getCapability() const { return capability; }
  CUstream getStream() const { return stream.get(); }

  /// Memory of the GPU that starts as zeros, and is aligned to 256 bytes.
  /// `purpose` completes the error "cannot allocate N bytes for ...".
  std::shared_ptr<std::byte> allocate(int64_t bytes,
                                      const std::string &purpose) const;
  /// Throws as `allocate` would, unless that many bytes are free.
  void checkRoom(int64_t bytes, const std::string &purpose) const;
  /// Memory of the host that the GPU can copy to and from on its own.
  std::shared_ptr<std::byte> allocatePinned(int64_t bytes) const;

  /// Loads each module once. The text must keep its address.
  CUfunction findKernel(const char *ptx, const std::string &kernel);

  /// `arguments` point to the kernel's. An empty grid does nothing.
  void launch(CUfunction kernel, Grid grid, void **arguments) const;

  /// For a kernel that takes one struct.
  template <typename Arguments>
  void launchWith(CUfunction kernel, Grid grid, Arguments arguments) const {
    void *first = &arguments;
    launch(kernel, grid, &first);
  }

  /// Either may be on the host. They may be the same, but not overlap.
  void copy(const void *source, void *destination, int64_t bytes) const;
  void zero(void *destination, int64_t bytes) const;

  /// Waits for the stream.
  void finish() const;

private:
  [[noreturn]] void failForRoom(int64_t bytes,
                                const std::string &purpose) const;

  CUdevice device = 0;
  /// Keeps the primary context.
  std::shared_ptr<void> context;
  std::string name;
  int capability = 0;
  Owned<CUstream> stream;
  std::map<const char *, Owned<CUmodule>> modules;
};

} // namespace tuner::runtime::cuda

#endif // TUNER_LIB_RUNTIME_CUDA_GPU_H
