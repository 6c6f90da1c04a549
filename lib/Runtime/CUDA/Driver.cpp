#include "Runtime/CUDA/Driver.h"

#include "tuner/Storage/Tensors.h"

namespace tuner::runtime::cuda {

const Driver &getDriver() {
  static const Driver driver;
  return driver;
}

void check(CUresult status, const char *function) {
  if (status == CUDA_SUCCESS)
    return;
  const char *name = nullptr;
  const char *meaning = nullptr;
  std::string cause = "error " + std::to_string(status);
  if (getDriver().cuGetErrorName(status, &name) == CUDA_SUCCESS &&
      getDriver().cuGetErrorString(status, &meaning) == CUDA_SUCCESS)
    cause = std::string(meaning) + " (" + name + ')';
  throw storage::Error(std::string(function) + " failed: " + cause);
}

void Release::operator()(CUevent event) const {
  getDriver().cuEventDestroy(event);
}

void Release::operator()(CUgraph graph) const {
  getDriver().cuGraphDestroy(graph);
}

void Release::operator()(CUgraphExec graph) const {
  getDriver().cuGraphExecDestroy(graph);
}

void Release::operator()(CUmodule module) const {
  getDriver().cuModuleUnload(module);
}

void Release::operator()(CUstream stream) const {
  getDriver().cuStreamDestroy(stream);
}

Owned<CUstream> createStream() {
  CUstream stream = nullptr;
  TUNER_CUDA(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  return Owned<CUstream>(stream);
}

Owned<CUevent> createEvent(bool isTimed) {
  CUevent event = nullptr;
  TUNER_CUDA(cuEventCreate, &event,
             isTimed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
  return Owned<CUevent>(event);
}

} // namespace tuner::runtime::cuda
