// The driver's functions that allocate, copy and fill memory.

#include "CUDA/Emulator/Api.h"
#include "CUDA/Emulator/Memory.h"

#include <bit>
#include <cstring>

using namespace tuner::emulator;

CUresult cuMemGetInfo(size_t *free, size_t *total) {
  return serve([&] {
    *total = getSetting("TUNER_EMULATOR_MEMORY", int64_t{4} << 30);
    *free = *total - getMemory().getUsedBytes(getCurrentDevice());
  });
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
  return serveInContext([&] {
    require(address && bytes > 0, CUDA_ERROR_INVALID_VALUE);
    forbidInAnyCapture();
    size_t free = 0;
    size_t total = 0;
    cuMemGetInfo(&free, &total);
    require(bytes <= free, CUDA_ERROR_OUT_OF_MEMORY);
    *address = getMemory().allocate(bytes, getCurrentDevice());
    require(*address, CUDA_ERROR_OUT_OF_MEMORY);
    count("allocations");
    count("leaked_allocations");
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return serveInContext([&] {
    if (!address)
      return;
    forbidInAnyCapture();
    waitForAll();
    require(getMemory().release(address), CUDA_ERROR_INVALID_VALUE);
    addToCounter("leaked_allocations", -1);
  });
}

CUresult cuMemHostAlloc(void **pointer, size_t bytes, unsigned flags) {
  return serveInContext([&] {
    require(pointer && bytes > 0 && flags < 8, CUDA_ERROR_INVALID_VALUE);
    forbidInAnyCapture();
    *pointer = getMemory().allocatePinned(bytes);
    require(*pointer, CUDA_ERROR_OUT_OF_MEMORY);
    count("leaked_allocations");
  });
}

CUresult cuMemFreeHost(void *pointer) {
  return serveInContext([&] {
    if (!pointer)
      return;
    forbidInAnyCapture();
    waitForAll();
    require(getMemory().releasePinned(pointer), CUDA_ERROR_INVALID_VALUE);
    addToCounter("leaked_allocations", -1);
  });
}

/// Refuses a range that leaves its allocation.
static bool isPageable(CUdeviceptr address, size_t bytes) {
  if (getMemory().find(address, bytes))
    return false;
  require(address && !Memory::isOnDevice(address) &&
              !getMemory().find(address, 1),
          CUDA_ERROR_INVALID_VALUE);
  return true;
}

/// Work looks its memory up when it runs, which may be after it was freed.
static std::byte *locate(CUdeviceptr address, size_t bytes) {
  return resolve(std::bit_cast<void *>(address), bytes, 1);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes,
                       CUstream stream) {
  return serveInContext([&] {
    if (bytes == 0)
      return;
    const bool isToPageable = isPageable(to, bytes);
    const bool isFromPageable = isPageable(from, bytes);
    if (to < from + bytes && from < to + bytes)
      fail("the source and the destination of a copy overlap");
    if (Memory::isOnDevice(to) != Memory::isOnDevice(from))
      count(Memory::isOnDevice(to) ? "copies_to_device" : "copies_to_host");

    const auto *source =
        isFromPageable ? std::bit_cast<std::byte *>(from) : locate(from, bytes);
    if (isToPageable || (isFromPageable && !Memory::isOnDevice(to))) {
      synchronize(stream);
      std::memcpy(std::bit_cast<void *>(to), source, bytes);
    } else if (isFromPageable) {
      forbidInCapture(stream);
      submit(stream, {[=, staged = std::vector(source, source + bytes)] {
               std::memcpy(locate(to, bytes), staged.data(), bytes);
               return true;
             }});
    } else {
      submit(stream, {[=] {
               std::memcpy(locate(to, bytes), locate(from, bytes), bytes);
               return true;
             }});
    }
  });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes,
                         CUstream stream) {
  return serveInContext([&] {
    if (bytes == 0)
      return;
    require(!isPageable(to, bytes), CUDA_ERROR_INVALID_VALUE);
    submit(stream, {[=] {
             std::memset(locate(to, bytes), value, bytes);
             return true;
           }});
  });
}
