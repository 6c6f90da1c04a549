// A GPU's memory, for the parts of the runtime that know no back end.

#ifndef TUNER_LIB_RUNTIME_CUDA_GPUMEMORY_H
#define TUNER_LIB_RUNTIME_CUDA_GPUMEMORY_H

#include "Runtime/CUDA/Builtins/Builtins.h"
#include "Runtime/Memory.h"

namespace tuner::runtime::cuda {

class GpuMemory final : public Memory {
public:
  explicit GpuMemory(Gpu &gpu) : gpu(gpu) {}

  std::shared_ptr<std::byte> allocate(int64_t bytes,
                                      const std::string &purpose) override {
    return gpu.allocate(bytes, purpose);
  }

  void copy(const std::byte *source, std::byte *destination,
            int64_t bytes) override {
    gpu.copy(source, destination, bytes);
  }

  void zero(std::byte *destination, int64_t bytes) override {
    gpu.zero(destination, bytes);
  }

  void reduce(const Reduction &reduction, Places terms, Places results,
              int64_t count) override {
    cuda::reduce(gpu, reduction, terms, results, count);
  }

  const std::byte *read(const std::byte *source, int64_t bytes) override {
    // Null would stand for a rank of another process.
    mirror.resize(std::max<int64_t>({std::ssize(mirror), bytes, 1}));
    gpu.copy(source, mirror.data(), bytes);
    gpu.finish();
    return mirror.data();
  }

  void modify(std::byte *destination, int64_t bytes,
              const std::function<void(std::byte *)> &change) override {
    read(destination, bytes);
    change(mirror.data());
    gpu.copy(mirror.data(), destination, bytes);
    gpu.finish();
  }

private:
  Gpu &gpu;
  std::vector<std::byte> mirror;
};

} // namespace tuner::runtime::cuda

#endif // TUNER_LIB_RUNTIME_CUDA_GPUMEMORY_H
