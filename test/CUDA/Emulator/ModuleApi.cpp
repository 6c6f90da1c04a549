// The driver's functions that load and launch kernels.

#include "CUDA/Emulator/Api.h"
#include "CUDA/Emulator/PTX/Module.h"

#include <bit>
#include <cstdio>
#include <cstring>

using namespace tuner::emulator;

namespace {
struct LoadedModule {
  ptx::Module module;
  std::map<std::string, CUfunction> functions;

  explicit LoadedModule(const char *text) : module(text) {}
};

using Modules = Handles<LoadedModule, CUmodule>;
using Functions = Handles<ptx::Kernel, CUfunction>;
} // namespace

static void writeErrorLog(const std::string &message, unsigned optionCount,
                          const CUjit_option *options, void *const *values) {
  char *log = nullptr;
  size_t capacity = 0;
  for (unsigned i = 0; i < optionCount; ++i)
    if (options[i] == CU_JIT_ERROR_LOG_BUFFER)
      log = static_cast<char *>(values[i]);
    else if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
      capacity = std::bit_cast<size_t>(values[i]);
  if (log)
    std::snprintf(log, capacity, "%s", message.c_str());
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image,
                            unsigned optionCount, CUjit_option *options,
                            void **values) {
  return serveInContext([&] {
    require(module && image, CUDA_ERROR_INVALID_VALUE);
    try {
      *module = Modules::add(
          std::make_shared<LoadedModule>(static_cast<const char *>(image)));
    } catch (const ptx::SyntaxError &error) {
      writeErrorLog(error.what(), optionCount, options, values);
      throw Refusal{CUDA_ERROR_INVALID_PTX};
    }
    count("module_loads");
  });
}

CUresult cuModuleUnload(CUmodule handle) {
  return serveInContext([&] {
    const auto loaded = Modules::find(handle);
    require(loaded, CUDA_ERROR_INVALID_HANDLE);
    waitForAll();
    for (const auto &[name, function] : loaded->functions)
      Functions::remove(function);
    Modules::remove(handle);
  });
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule handle,
                             const char *name) {
  return serveInContext([&] {
    const auto loaded = Modules::find(handle);
    require(loaded, CUDA_ERROR_INVALID_HANDLE);
    const auto found = loaded->module.functions.find(name);
    require(found != loaded->module.functions.end() && found->second.isKernel,
            CUDA_ERROR_NOT_FOUND);
    CUfunction &cached = loaded->functions[name];
    // This may as well be a gap in the emulator, so it is not just a status.
    try {
      if (!cached)
        cached = Functions::add(std::make_shared<ptx::Kernel>(
            ptx::parseKernel(loaded->module, name)));
    } catch (const ptx::SyntaxError &error) {
      fail(std::string("kernel ") + name + ", " + error.what());
    }
    *function = cached;
  });
}

static bool isValid(const ptx::Launch &launch, const ptx::Kernel &kernel) {
  const uint64_t threads = ptx::getVolume(launch.block);
  return ptx::getVolume(launch.grid) > 0 && launch.grid[0] <= INT32_MAX &&
         launch.grid[1] <= 65535 && launch.grid[2] <= 65535 && threads > 0 &&
         threads <= kernel.maxThreads && launch.block[2] <= 64 &&
         kernel.requiredBlock.value_or(launch.block) == launch.block &&
         kernel.sharedBytes + launch.sharedBytes <= ptx::kMaxSharedBytes;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY,
                        unsigned gridZ, unsigned blockX, unsigned blockY,
                        unsigned blockZ, unsigned sharedBytes, CUstream stream,
                        void **arguments, void **extra) {
  return serveInContext([&] {
    const auto kernel = Functions::find(function);
    require(kernel, CUDA_ERROR_INVALID_HANDLE);
    require(!extra, CUDA_ERROR_NOT_SUPPORTED);
    ptx::Launch launch{{gridX, gridY, gridZ},
                       {blockX, blockY, blockZ},
                       sharedBytes,
                       std::vector<std::byte>(kernel->parameterBytes)};
    require(isValid(launch, *kernel), CUDA_ERROR_INVALID_VALUE);
    for (const ptx::Variable &variable : kernel->variables)
      if (variable.space == ptx::Space::Parameter) {
        require(arguments && *arguments, CUDA_ERROR_INVALID_VALUE);
        std::memcpy(&launch.parameters[variable.offset], *arguments++,
                    variable.bytes);
      }
    submit(stream, {[weak = std::weak_ptr(kernel), launch = std::move(launch)] {
             const auto kernel = weak.lock();
             if (!kernel)
               fail("a graph runs a kernel whose module was unloaded");
             ptx::run(*kernel, launch);
             return true;
           }});
    count("kernel_launches");
  });
}
