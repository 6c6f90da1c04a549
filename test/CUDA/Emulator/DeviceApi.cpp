// The driver's functions for errors, devices and contexts.

#include "CUDA/Emulator/Api.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <vector>

using namespace tuner::emulator;

namespace {
struct Context {
  int device = 0;
  int references = 0;
};

struct Status {
  CUresult code;
  const char *name, *meaning;
};
} // namespace

#define STATUS(code, meaning)                                                  \
  Status { code, #code, meaning }
constexpr std::array kStatuses = {
    STATUS(CUDA_SUCCESS, "no error"),
    STATUS(CUDA_ERROR_INVALID_VALUE, "invalid argument"),
    STATUS(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
    STATUS(CUDA_ERROR_NOT_INITIALIZED, "initialization error"),
    STATUS(CUDA_ERROR_NO_DEVICE, "no CUDA-capable device is detected"),
    STATUS(CUDA_ERROR_INVALID_DEVICE, "invalid device ordinal"),
    STATUS(CUDA_ERROR_INVALID_CONTEXT, "invalid device context"),
    STATUS(CUDA_ERROR_INVALID_PTX, "a PTX JIT compilation failed"),
    STATUS(CUDA_ERROR_INVALID_HANDLE, "invalid resource handle"),
    STATUS(CUDA_ERROR_ILLEGAL_STATE, "not possible in the present state"),
    STATUS(CUDA_ERROR_NOT_FOUND, "named symbol not found"),
    STATUS(CUDA_ERROR_NOT_READY, "device not ready"),
    STATUS(CUDA_ERROR_CONTEXT_IS_DESTROYED, "context is destroyed"),
    STATUS(CUDA_ERROR_NOT_SUPPORTED, "operation not supported"),
    STATUS(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "not allowed in a capture"),
    STATUS(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "the capture had an error"),
    STATUS(CUDA_ERROR_STREAM_CAPTURE_MERGE, "it would merge two captures"),
    STATUS(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED,
           "the capture began in another stream"),
    STATUS(CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "a forked stream is not joined"),
    STATUS(CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
           "a capture depends on work outside of it"),
    STATUS(CUDA_ERROR_CAPTURED_EVENT, "the event was recorded in a capture"),
    STATUS(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD,
           "the capture began in another thread")};
#undef STATUS

static thread_local Context *current = nullptr;

/// One for each GPU, after `cuInit`.
static std::vector<Context> &getContexts() {
  auto &contexts = getSingleton<std::vector<Context>>();
  require(!contexts.empty(), CUDA_ERROR_NOT_INITIALIZED);
  return contexts;
}

static Context &getContext(CUdevice device) {
  require(static_cast<size_t>(device) < getContexts().size(),
          CUDA_ERROR_INVALID_DEVICE);
  return getContexts()[device];
}

int tuner::emulator::getCurrentDevice() {
  getContexts();
  require(current, CUDA_ERROR_INVALID_CONTEXT);
  require(current->references > 0, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return current->device;
}

static CUresult describe(CUresult code, const char *Status::*part,
                         const char **text) {
  const auto *found = std::ranges::find(kStatuses, code, &Status::code);
  *text = found == kStatuses.end() ? nullptr : found->*part;
  return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult status, const char **text) {
  return describe(status, &Status::name, text);
}

CUresult cuGetErrorString(CUresult status, const char **text) {
  return describe(status, &Status::meaning, text);
}

CUresult cuInit(unsigned flags) {
  return serve([&] {
    require(flags == 0, CUDA_ERROR_INVALID_VALUE);
    auto &contexts = getSingleton<std::vector<Context>>();
    if (contexts.empty())
      for (int i = 0; i < getSetting("TUNER_EMULATOR_GPUS", 1); ++i)
        contexts.push_back({i});
    require(!contexts.empty(), CUDA_ERROR_NO_DEVICE);
  });
}

CUresult cuDeviceGetCount(int *count) {
  return serve([&] { *count = static_cast<int>(getContexts().size()); });
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  return serve([&] { *device = getContext(ordinal).device; });
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
  return serve([&] {
    getContext(device);
    require(name && length > 0, CUDA_ERROR_INVALID_VALUE);
    std::snprintf(name, length, "emulated GPU");
  });
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) {
  return serve([&] {
    // A real one is no text either, and may hold zeros.
    *uuid = {{'\xe9', 0, '\n'}};
    uuid->bytes[15] = static_cast<char>(getContext(device).device);
  });
}

static int getAttribute(CUdevice_attribute attribute) {
  const auto capability =
      static_cast<int>(getSetting("TUNER_EMULATOR_CAPABILITY", 90));
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
    return capability / 10;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
    return capability % 10;
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    return 1024;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
    return 4;
  case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
    return 32;
  default:
    fail("device attribute " + std::to_string(attribute) + " is not emulated");
  }
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute,
                              CUdevice device) {
  return serve([&] {
    getContext(device);
    *value = getAttribute(attribute);
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *handle, CUdevice device) {
  return serve([&] {
    Context &context = getContext(device);
    ++context.references;
    *handle = reinterpret_cast<CUcontext>(&context);
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return serve([&] {
    Context &context = getContext(device);
    require(context.references > 0, CUDA_ERROR_INVALID_CONTEXT);
    if (--context.references == 0)
      waitForAll();
  });
}

CUresult cuCtxSetCurrent(CUcontext handle) {
  return serve([&] {
    auto *context = reinterpret_cast<Context *>(handle);
    const auto isIt = [&](const Context &other) { return &other == context; };
    require(std::ranges::any_of(getContexts(), isIt) || !context,
            CUDA_ERROR_INVALID_CONTEXT);
    current = context;
  });
}
