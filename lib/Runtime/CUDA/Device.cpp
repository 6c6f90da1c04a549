#include "Runtime/Device.h"

#include "Runtime/CUDA/Agreement.h"
#include "Runtime/CUDA/Blas.h"
#include "Runtime/CUDA/DNN/Dnn.h"
#include "Runtime/CUDA/GpuMemory.h"
#include "Runtime/CUDA/NCCL/Transport.h"
#include "Runtime/CUDA/Stepper.h"
#include "Runtime/Faults.h"
#include "Runtime/Mesh.h"

#include <array>
#include <set>
#include <unistd.h>

namespace tuner::runtime::cuda {
namespace {

/// A generated kernel.
class KernelTask final : public Task {
public:
  KernelTask(Gpu &gpu, const GpuCode &code, size_t kernel, size_t operands)
      : gpu(gpu), scratchBytes(code.kernels[kernel].scratchBytes),
        values(operands + 1) {
    for (const auto &[name, blocks, threads] : code.kernels[kernel].phases)
      phases.emplace_back(gpu.findKernel(code.ptx.c_str(), name),
                          Grid{blocks, threads});
    for (void *&value : values)
      arguments.push_back(static_cast<void *>(&value));
  }

  int64_t getScratchBytes() const override { return scratchBytes; }

  void run(void *const *operands, std::byte *scratch) override {
    std::copy_n(operands, values.size() - 1, values.begin());
    values.back() = scratch;
    for (const auto &[function, grid] : phases)
      gpu.launch(function, grid, arguments.data());
  }

private:
  Gpu &gpu;
  int64_t scratchBytes;
  std::vector<std::pair<CUfunction, Grid>> phases;
  /// The driver takes the address of each value.
  std::vector<void *> values, arguments;
};

class CudaDevice final : public Device {
public:
  CudaDevice(const Executable &executable, Processes *processes, int ordinal)
      : executable(executable), processes(processes), gpu(ordinal), memory(gpu),
        faults(gpu) {
    checkRoom();
  }

  const Gpu &getGpu() const { return gpu; }

  Memory &getMemory() override { return memory; }

  std::unique_ptr<Task> prepare(const Launch &launch) override {
    return std::visit(
        [&](const auto &work) { return prepareWork(work, launch); },
        launch.work);
  }

  std::unique_ptr<Transport>
  connect(std::unique_ptr<Transport> hosts) override {
    if (processes->getCount() == 1)
      return createInProcessTransport(executable, memory);
#ifdef TUNER_ENABLE_NCCL
    return createNcclTransport(executable, *processes, gpu, memory,
                               std::move(hosts));
#else
    throw storage::Error("this build did not find NCCL's header, and so runs "
                         "all ranks on one GPU; run it without mpirun or srun");
#endif
  }

  std::unique_ptr<Stepper> createStepper(Transport &transport) override {
    return cuda::createStepper(gpu, transport, faults);
  }

  std::vector<std::string> getWarnings() const override {
    return {warnings.begin(), warnings.end()};
  }

private:
  /// Names what all ranks need, where an allocation would name that of one.
  void checkRoom() const {
    const auto [first, count] = getLocalRanks(executable, processes);
    int64_t needed = 0;
    for (size_t rank = first; rank < first + count; ++rank)
      needed +=
          executable.stages[locate(executable.mesh, rank).stage].arenaBytes;
    gpu.checkRoom(needed, count == 1
                              ? "the step's tensors"
                              : "the tensors of the " + std::to_string(count) +
                                    " ranks that share it");
  }

  std::unique_ptr<Task> prepareWork(const KernelCall &call,
                                    const Launch &launch) {
    return std::make_unique<KernelTask>(gpu, executable.gpuCode, call.kernel,
                                        launch.operands.size());
  }

  std::unique_ptr<Task> prepareWork(const Copy &copy, const Launch &) {
    return makeTask([this, copy](void *const *operands) {
      gpu.copy(operands[0], operands[1], copy.bytes);
    });
  }

  std::unique_ptr<Task> prepareWork(const Matmul &matmul, const Launch &) {
    if (!blas)
      blas.emplace(gpu);
    return blas->prepare(matmul);
  }

  std::unique_ptr<Task> prepareWork(const Convolution &work, const Launch &) {
    return preferDnn(work, "a convolution");
  }
  std::unique_ptr<Task> prepareWork(const Attention &work, const Launch &) {
    return preferDnn(work, "attention");
  }
  std::unique_ptr<Task> prepareWork(const AttentionGradient &work,
                                    const Launch &) {
    return preferDnn(work, "attention");
  }

  std::unique_ptr<Task> prepareWork(const Gather &work, const Launch &launch) {
    return cuda::prepare(gpu, work, addSite(work.lookup, launch));
  }
  std::unique_ptr<Task> prepareWork(const ScatterAdd &work,
                                    const Launch &launch) {
    return cuda::prepare(gpu, work, addSite(work.lookup, launch));
  }
  std::unique_ptr<Task> prepareWork(const CheckLabels &work,
                                    const Launch &launch) {
    return cuda::prepare(gpu, work, addSite(work, launch));
  }

  template <typename Work>
  std::unique_ptr<Task> prepareWork(const Work &work, const Launch &) {
    return cuda::prepare(gpu, work);
  }

  template <typename Range>
  FaultSite addSite(const Range &range, const Launch &launch) {
    return faults.addSite([&range, &launch](int64_t value) {
      return withOrigin(launch, describeFault(range, value));
    });
  }

  template <typename Work>
  std::unique_ptr<Task> preferDnn(const Work &work, const std::string &what) {
    Offer offer = askDnn(work);
    if (auto *task = std::get_if<std::unique_ptr<Task>>(&offer))
      return std::move(*task);
    warnings.insert(what + " runs without cuDNN, and so slowly: " +
                    std::get<std::string>(offer));
    return cuda::prepare(gpu, work);
  }

#ifdef TUNER_ENABLE_CUDNN
  template <typename Work>
  Offer askDnn(const Work &work) {
    try {
      if (!dnn)
        dnn.emplace(gpu);
    } catch (const storage::Error &error) {
      return error.what();
    }
    return dnn->prepare(work);
  }
#else
  template <typename Work>
  Offer askDnn(const Work &) {
    return "this build did not find its headers";
  }
#endif

  const Executable &executable;
  Processes *processes;
  Gpu gpu;
  GpuMemory memory;
  FaultLog faults;
  std::optional<Blas> blas;
#ifdef TUNER_ENABLE_CUDNN
  std::optional<Dnn> dnn;
#endif
  std::set<std::string> warnings;
};

} // namespace

/// Each process takes the GPU with its number among those of its host. A
/// launcher that shows each process one GPU makes that the first.
static std::unique_ptr<Device> shareOutGpus(const Executable &executable,
                                            Processes &processes) {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  const std::vector<std::string> hosts = processes.exchange(host.data());
  const auto before = std::ranges::count(
      std::span(hosts).first(processes.getRank()), host.data());

  std::unique_ptr<CudaDevice> device;
  const std::vector<std::string> gpus = agree(processes, [&] {
    device = std::make_unique<CudaDevice>(executable, &processes,
                                          before % countGpus());
    return device->getGpu().getIdentity();
  });
  std::map<std::string_view, size_t> owners;
  for (size_t rank = 0; rank < gpus.size(); ++rank)
    if (const auto [owner, isNew] = owners.emplace(gpus[rank], rank); !isNew)
      throw storage::Error(
          "ranks " + std::to_string(owner->second) + " and " +
          std::to_string(rank) + " would share a GPU of '" + hosts[rank] +
          "', which NCCL does not allow; start a process for each GPU, or run "
          "all ranks in one process, without mpirun or srun");
  return device;
}

} // namespace tuner::runtime::cuda

std::unique_ptr<tuner::runtime::Device>
tuner::runtime::createCudaDevice(const Executable &executable,
                                 Processes *processes) {
  if (processes)
    return cuda::shareOutGpus(executable, *processes);
  return std::make_unique<cuda::CudaDevice>(executable, nullptr, 0);
}
