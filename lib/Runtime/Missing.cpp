// Refuses the back ends that this build has left out.

#include "Runtime/Device.h"
#include "tuner/Runtime/Trainer.h"

namespace tuner::runtime {

#ifndef TUNER_ENABLE_CPU
void restrictToAVX2() {}

std::unique_ptr<Device> createCpuDevice(const Executable & /*executable*/) {
  throw storage::Error("this runner was built without oneDNN, and so runs only "
                       "bundles that were exported with --backend=cuda");
}
#endif

#ifndef TUNER_ENABLE_CUDA
std::unique_ptr<Device> createCudaDevice(const Executable & /*executable*/,
                                         Processes * /*processes*/) {
  throw storage::Error("tuner was built without CUDA; install the toolkit, and "
                       "build it with -DTUNER_ENABLE_CUDA=ON");
}
#endif

} // namespace tuner::runtime
