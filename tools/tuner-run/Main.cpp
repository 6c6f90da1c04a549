// Compiles a program or plan for this CPU or for GPUs, and trains with it.

#include "Common/Bundling.h"
#include "Common/Tool.h"
#include "Driver/Driver.h"
#include "tuner/Import/Onnx.h"
#include "tuner/Pipeline/Passes.h"
#include "tuner/Transforms/RangeProbes.h"
#include "llvm/Config/llvm-config.h"

using namespace tuner;

constexpr const char *kOverview =
    R"(OVERVIEW: tuner-run: trains with a program, a plan or a bundle. It runs all ranks in
this process, or under mpirun or srun one rank a process.

Example:
  tuner-run plan.mlir --data=batch.safetensors --steps=10 --report=run.json
  tuner-run plan.mlir --data=shards --eval-data=held_out.npz --epochs=3 \
      --checkpoint=run --resume --save=tuned.onnx
  mpirun -n 4 tuner-run plan.mlir --data=batch.safetensors --backend=cuda

USAGE: tuner-run [options] <program, plan or bundle>
)";

namespace {

class Compiler final : public Frontend {
public:
  std::optional<runtime::Bundle> compile(const std::string &path,
                                         const Flags &flags) override {
    Workspace workspace;
    OwningOpRef<ModuleOp> module = workspace.parse(path);
    if (!module)
      return std::nullopt;
    FailureOr<PlanOp> plan = getOrBuildPlan(*module, "tuner-run");
    if (failed(plan))
      return std::nullopt;
    CompileOptions options{.backend =
                               flags.backend.value_or(runtime::Backend::CPU)};
    options.instructions = std::min(options.instructions,
                                    flags.isa.value_or(options.instructions));
    return compileBundle(*plan, path, options, !flags.evalData.empty(), [&] {
      if (!flags.recordRanges.empty())
        probes = addRangeProbes(*plan);
    });
  }

  std::unique_ptr<storage::TensorSource>
  openWeights(const std::string &path) override {
    return tuner::openWeights(path);
  }
  std::vector<std::string> listWeightFiles(const std::string &path) override {
    return tuner::listWeightFiles(path);
  }
  void checkOnnxTemplate(const std::string &model,
                         const std::vector<std::string> &weights) override {
    tuner::checkOnnxTemplate(model, weights);
  }
  void saveOnnx(const std::string &model, const storage::TensorViews &weights,
                const std::string &output) override {
    tuner::saveOnnx(model, weights, output);
  }

  std::string takeRanges(runtime::Trainer &trainer,
                         const runtime::Executable &executable,
                         runtime::Tensors &state) override {
    std::map<std::pair<int64_t, StringRef>, const runtime::PlacedTensor *>
        slots;
    for (auto [index, stage] : llvm::enumerate(executable.stages))
      for (const runtime::PlacedTensor &slot : stage.state)
        slots[{index, slot.name}] = &slot;

    Ranges ranges;
    for (const RangeProbe &probe : probes) {
      auto take = [&](const std::string &label) {
        double number = 0;
        const runtime::PlacedTensor &slot = *slots.at({probe.stage, label});
        llvm::copy(trainer.collectState(probe.stage, slot).bytes,
                   reinterpret_cast<std::byte *>(&number));
        state.erase("state." + label);
        return number;
      };
      // Of several values with one key, the extremes count.
      Range &range = ranges[probe.key];
      range.largest = std::max(range.largest, take(probe.largest));
      double sum = take(probe.sum);
      double typical = sum / take(probe.count);
      if (typical > 0 && (range.typical == 0 || typical < range.typical))
        range.typical = std::min(typical, range.largest);
    }
    return encodeRanges(ranges);
  }

private:
  std::vector<RangeProbe> probes;
};

} // namespace

int main(int argc, char **argv) {
  int status = EXIT_FAILURE;
  runTool("tuner-run", argc, argv, [&] {
    Compiler compiler;
    status = drive({argv + 1, argv + argc},
                   {kOverview, "tuner-run " TUNER_VERSION
                               " (MLIR " LLVM_VERSION_STRING ")"},
                   compiler);
    return success();
  });
  return status;
}
