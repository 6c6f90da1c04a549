// Runs steps on a GPU: launch by launch at first, and then as a graph.

#ifndef TUNER_LIB_RUNTIME_CUDA_STEPPER_H
#define TUNER_LIB_RUNTIME_CUDA_STEPPER_H

#include "Runtime/CUDA/Builtins/Builtins.h"
#include "Runtime/Device.h"

namespace tuner::runtime::cuda {

/// Where kernels note a bad index or label, and what to say of it.
class FaultLog {
public:
  using Describer = std::function<std::string(int64_t value)>;

  explicit FaultLog(Gpu &gpu)
      : record(gpu.allocate(sizeof(Fault), "the record of faults")) {}

  FaultSite addSite(Describer describe) {
    sites.push_back(std::move(describe));
    return {reinterpret_cast<Fault *>(record.get()), std::ssize(sites)};
  }

  std::byte *getRecord() const { return record.get(); }

  /// Throws if a copy of the record holds a fault.
  void check(const Fault &fault) const {
    if (fault.site != 0)
      throw storage::Error(sites.at(fault.site - 1)(fault.value));
  }

private:
  std::shared_ptr<std::byte> record;
  std::vector<Describer> sites;
};

std::unique_ptr<Stepper> createStepper(Gpu &gpu, Transport &transport,
                                       const FaultLog &faults);

} // namespace tuner::runtime::cuda

#endif // TUNER_LIB_RUNTIME_CUDA_STEPPER_H
