#include "tuner-c/Runtime.h"

#include "CAPI/Guard.h"
#include "mlir/CAPI/IR.h"
#include "tuner/Codegen/Compile.h"
#include "tuner/Import/Onnx.h"
#include "tuner/Pipeline/Passes.h"
#include "tuner/Runtime/Trainer.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace tuner;

namespace {

/// Tensors in memory, in front of those of a file if there is one.
class Tensors final : public storage::TensorSource {
public:
  explicit Tensors(std::unique_ptr<storage::TensorSource> file = nullptr)
      : file(std::move(file)) {}

  const std::filesystem::path &getPath() const final {
    static const std::filesystem::path kMemory = "the tensors in memory";
    return file ? file->getPath() : kMemory;
  }

  std::vector<std::string> getNames() const final {
    std::set<std::string> names;
    if (file)
      llvm::copy(file->getNames(), std::inserter(names, names.end()));
    for (const auto &[name, tensor] : added)
      names.insert(name);
    return {names.begin(), names.end()};
  }

  std::optional<storage::TensorView> find(const std::string &name) final {
    if (auto found = added.find(name); found != added.end())
      return storage::TensorView{found->second.type, found->second.bytes};
    return file ? file->find(name) : std::nullopt;
  }

  void release() final {
    if (file)
      file->release();
  }

  /// Replacing one would free what a trainer reads.
  void add(const std::string &name, runtime::Tensor tensor) {
    if (!added.emplace(name, std::move(tensor)).second)
      throw storage::Error("'" + name + "' has been added already");
  }

private:
  std::unique_ptr<storage::TensorSource> file;
  std::map<std::string, runtime::Tensor> added;
};

} // namespace

struct TunerTensors {
  std::shared_ptr<Tensors> source;
};

struct TunerTrainer {
  runtime::Executable executable;
  std::shared_ptr<Tensors> data;
  std::unique_ptr<runtime::Trainer> trainer;
};

TunerTensors *tunerTensorsCreate() {
  return new TunerTensors{std::make_shared<Tensors>()};
}

TunerError *tunerTensorsOpen(const char *path, TunerTensors **tensors) {
  return guard([&] {
    auto source = std::make_shared<Tensors>(openWeights(path));
    *tensors = new TunerTensors{std::move(source)};
  });
}

TunerError *tunerTensorsAdd(TunerTensors *tensors, const char *name,
                            const char *element, intptr_t rank,
                            const int64_t *shape, const void *values) {
  using enum storage::ElementType;
  return guard([&] {
    auto known =
        llvm::StringSwitch<std::optional<storage::ElementType>>(element)
            .Case("f32", F32)
            .Case("f64", F64)
            .Case("bf16", BF16)
            .Case("f16", F16)
            .Case("i32", I32)
            .Case("i64", I64)
            .Case("i1", Bool)
            .Default(std::nullopt);
    if (!known)
      throw storage::Error(
          llvm::formatv("'{0}' has the type '{1}', which is none of f32, f64, "
                        "bf16, f16, i32, i64 and i1",
                        name, element));
    if (rank < 0 || !isSupportedShape(ArrayRef(shape, rank)))
      throw storage::Error(llvm::formatv(
          "'{0}' has a negative size, or too many axes or elements", name));
    storage::TensorType type{*known, {shape, shape + rank}};
    const auto *bytes = static_cast<const std::byte *>(values);
    tensors->source->add(name, {type, {bytes, bytes + type.countBytes()}});
  });
}

void tunerTensorsDestroy(TunerTensors *tensors) { delete tensors; }

TunerError *tunerTrainerCreate(MlirModule module, TunerTensors *weights,
                               TunerTensors *data, uint64_t seed, bool shuffle,
                               TunerTrainer **trainer) {
  MLIRContext *context = unwrap(module).getContext();
  return guard(context, [&]() -> LogicalResult {
    context->loadDialect<TunerDialect>();
    OwningOpRef<ModuleOp> copy = unwrap(module).clone();
    FailureOr<PlanOp> plan = getOrBuildPlan(*copy, "a trainer");
    if (failed(plan))
      return failure();
    FailureOr<runtime::Executable> executable = compile(*plan);
    if (failed(executable))
      return failure();
    auto made =
        std::make_unique<TunerTrainer>(std::move(*executable), data->source);
    made->trainer = std::make_unique<runtime::Trainer>(
        made->executable, *weights->source, *made->data,
        runtime::TrainerOptions{.seed = seed, .shuffle = shuffle});
    *trainer = made.release();
    return success();
  });
}

void tunerTrainerDestroy(TunerTrainer *trainer) { delete trainer; }

TunerError *tunerTrainerStep(TunerTrainer *trainer, double *loss,
                             bool *isSkipped) {
  return guard([&] {
    runtime::StepResult result = trainer->trainer->step();
    if (loss)
      *loss = result.loss;
    if (isSkipped)
      *isSkipped = result.isSkipped;
  });
}

TunerError *tunerTrainerGetParameter(TunerTrainer *trainer, const char *name,
                                     void *values, size_t bytes) {
  return guard([&] {
    for (auto [index, stage] : llvm::enumerate(trainer->executable.stages)) {
      auto found = std::ranges::find(stage.parameters, name,
                                     &runtime::PlacedTensor::name);
      if (found == stage.parameters.end())
        continue;
      runtime::Tensor tensor =
          trainer->trainer->collectParameter(index, *found);
      if (tensor.bytes.size() != bytes)
        throw storage::Error(
            llvm::formatv("'{0}' is {1}, which has {2} bytes and not {3}", name,
                          tensor.type.str(), tensor.bytes.size(), bytes));
      llvm::copy(tensor.bytes, static_cast<std::byte *>(values));
      return;
    }
    throw storage::Error(llvm::formatv("there is no parameter '{0}'", name));
  });
}
