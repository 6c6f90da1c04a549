#include "Runtime/CUDA/Gpu.h"

#include "tuner/Storage/Tensors.h"

#include <array>
#include <bit>
#include <limits>
#include <utility>

namespace tuner::runtime::cuda {

using storage::Error;

int countGpus() {
  int count = 0;
  const CUresult status = getDriver().cuInit(0);
  if (status == CUDA_ERROR_STUB_LIBRARY)
    throw Error("the libcuda.so.1 on the loader's path is the toolkit's stub, "
                "and not NVIDIA's driver");
  if (status != CUDA_ERROR_NO_DEVICE) {
    check(status, "cuInit");
    TUNER_CUDA(cuDeviceGetCount, &count);
  }
  if (count == 0)
    throw Error("NVIDIA's driver finds no GPU; see nvidia-smi, and "
                "CUDA_VISIBLE_DEVICES");
  return count;
}

Gpu::Gpu(int ordinal) {
  countGpus();
  TUNER_CUDA(cuDeviceGet, &device, ordinal);
  std::array<char, 256> text{};
  TUNER_CUDA(cuDeviceGetName, text.data(), text.size() - 1, device);
  name = text.data();
  for (const CUdevice_attribute digit :
       {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR}) {
    int value = 0;
    TUNER_CUDA(cuDeviceGetAttribute, &value, digit, device);
    capability = (10 * capability) + value;
  }
  if (capability < 80)
    throw Error("the " + name + " is sm_" + std::to_string(capability) +
                ", and tuner's kernels need sm_80 or later");

  CUcontext primary = nullptr;
  TUNER_CUDA(cuDevicePrimaryCtxRetain, &primary, device);
  context = {primary, [device = device](void *) {
               getDriver().cuDevicePrimaryCtxRelease(device);
             }};
  TUNER_CUDA(cuCtxSetCurrent, primary);
  stream = createStream();
}

std::string Gpu::getIdentity() const {
  CUuuid identity;
  TUNER_CUDA(cuDeviceGetUuid, &identity, device);
  return {identity.bytes, sizeof(identity.bytes)};
}

/// Returns the bytes that are free, and all that there are.
static std::pair<size_t, size_t> measureMemory() {
  std::pair<size_t, size_t> bytes;
  TUNER_CUDA(cuMemGetInfo, &bytes.first, &bytes.second);
  return bytes;
}

void Gpu::failForRoom(int64_t bytes, const std::string &purpose) const {
  const auto [free, total] = measureMemory();
  throw Error("out of memory on the " + name + ": cannot allocate " +
              std::to_string(bytes) + " bytes for " + purpose + "; " +
              std::to_string(free) + " of its " + std::to_string(total) +
              " are free");
}

void Gpu::checkRoom(int64_t bytes, const std::string &purpose) const {
  if (std::cmp_greater(bytes, measureMemory().first))
    failForRoom(bytes, purpose);
}

std::shared_ptr<std::byte> Gpu::allocate(int64_t bytes,
                                         const std::string &purpose) const {
  // The driver refuses an empty buffer.
  CUdeviceptr address = 0;
  const CUresult status =
      getDriver().cuMemAlloc(&address, std::max<size_t>(bytes, 1));
  if (status == CUDA_ERROR_OUT_OF_MEMORY)
    failForRoom(bytes, purpose);
  check(status, "cuMemAlloc");
  const std::shared_ptr<std::byte> memory(
      std::bit_cast<std::byte *>(address),
      [address](std::byte *) { getDriver().cuMemFree(address); });
  zero(memory.get(), bytes);
  return memory;
}

std::shared_ptr<std::byte> Gpu::allocatePinned(int64_t bytes) const {
  void *memory = nullptr;
  TUNER_CUDA(cuMemHostAlloc, &memory, std::max<size_t>(bytes, 1), 0);
  return {static_cast<std::byte *>(memory),
          [](std::byte *owned) { getDriver().cuMemFreeHost(owned); }};
}

static Owned<CUmodule> loadModule(const char *ptx) {
  std::array<char, 2048> log{};
  std::array options = {CU_JIT_ERROR_LOG_BUFFER,
                        CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  // The driver takes a number in the place of a pointer.
  std::array<void *, 2> values = {log.data(),
                                  std::bit_cast<void *>(log.size() - 1)};
  CUmodule module = nullptr;
  try {
    TUNER_CUDA(cuModuleLoadDataEx, &module, ptx, options.size(), options.data(),
               values.data());
  } catch (const Error &error) {
    throw Error(error.what() + std::string(log[0] ? ": " : "") + log.data());
  }
  return Owned<CUmodule>(module);
}

CUfunction Gpu::findKernel(const char *ptx, const std::string &kernel) {
  Owned<CUmodule> &module = modules[ptx];
  if (!module)
    module = loadModule(ptx);
  CUfunction function = nullptr;
  TUNER_CUDA(cuModuleGetFunction, &function, module.get(), kernel.c_str());
  return function;
}

void Gpu::launch(CUfunction kernel, Grid grid, void **arguments) const {
  if (grid.blocks > std::numeric_limits<int32_t>::max())
    throw Error("a kernel needs " + std::to_string(grid.blocks) +
                " blocks, which is more than a GPU takes");
  if (grid.blocks > 0)
    TUNER_CUDA(cuLaunchKernel, kernel, grid.blocks, 1, 1, grid.threads, 1, 1,
               /*sharedMemBytes=*/0, getStream(), arguments,
               /*extra=*/nullptr);
}

void Gpu::copy(const void *source, void *destination, int64_t bytes) const {
  if (bytes > 0 && source != destination)
    TUNER_CUDA(cuMemcpyAsync, toAddress(destination), toAddress(source), bytes,
               getStream());
}

void Gpu::zero(void *destination, int64_t bytes) const {
  if (bytes > 0)
    TUNER_CUDA(cuMemsetD8Async, toAddress(destination), 0, bytes, getStream());
}

void Gpu::finish() const { TUNER_CUDA(cuStreamSynchronize, getStream()); }

} // namespace tuner::runtime::cuda
