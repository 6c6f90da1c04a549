// The generated kernels of a step that runs on NVIDIA's GPUs.

#ifndef TUNER_RUNTIME_GPUCODE_H
#define TUNER_RUNTIME_GPUCODE_H

#include <cstdint>
#include <string>
#include <vector>

namespace tuner::runtime {

struct GpuCode {
  /// An entry of the module. It takes the kernel's operands, and then scratch.
  struct Phase {
    std::string name;
    int64_t blocks = 1, threads = 1;
  };

  /// Blocks cannot wait for each other, so a kernel that shares a reduction out
  /// among them is a sequence of launches.
  struct Kernel {
    std::vector<Phase> phases;
    int64_t scratchBytes = 0;
  };

  /// For sm_80. The driver compiles it for the GPU that it finds.
  std::string ptx;
  std::vector<Kernel> kernels;
};

} // namespace tuner::runtime

#endif // TUNER_RUNTIME_GPUCODE_H
