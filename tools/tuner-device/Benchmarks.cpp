#include "tuner-device/Benchmarks.h"

#include "Analysis/Timeline.h"
#include "mlir/Parser/Parser.h"
#include "tuner/Codegen/Compile.h"
#include "tuner/Pipeline/Passes.h"
#include "tuner/Precision/Passes.h"
#include "tuner/Runtime/Trainer.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

#include <random>

using namespace tuner;

//===----------------------------------------------------------------------===//
// Programs
//===----------------------------------------------------------------------===//

namespace {
struct Benchmark {
  std::string text;
  bool isNarrow = false;
};
} // namespace

static std::string spell(ArrayRef<int64_t> shape) {
  return llvm::formatv("tensor<{0:$[x]}xf32>",
                       llvm::make_range(shape.begin(), shape.end()));
}

/// `body` makes `%y`, of the type `!Y`, from the parameters `%x` and `%w`. Both
/// train, so that the step has every gradient of the ops.
static std::string wrap(ArrayRef<int64_t> x, ArrayRef<int64_t> w,
                        ArrayRef<int64_t> y, StringRef body) {
  return llvm::formatv(R"(
    !X = {0}
    !W = {1}
    !Y = {2}
    tuner.parameter @x : !X
    tuner.parameter @w : !W
    tuner.program @step(%target: !Y) optimizer <adamw, lr = 1.0e-6> {{
      %x = tuner.read @x : !X
      %w = tuner.read @w : !W
      {3}
      %loss = tuner.mul %y, %target : !Y
      tuner.minimize %loss : !Y
    })",
                       spell(x), spell(w), spell(y), body);
}

static std::string multiply(int64_t rows, int64_t depth, int64_t columns) {
  return wrap({rows, depth}, {depth, columns}, {rows, columns},
              "%y = tuner.matmul %x, %w : (!X, !W) -> !Y");
}

static std::string attend(int64_t rows, int64_t tokens, StringRef options) {
  constexpr int64_t kHeads = 8;
  constexpr int64_t kHeadSize = 64;
  Shape shape = {rows, tokens, kHeads, kHeadSize};
  return wrap(shape, shape, shape,
              llvm::formatv("%y, %sums = tuner.attention %x, %w, %w scale = "
                            "0.125 {0} : (!X, !W, !W) -> (!Y, {1})",
                            options, spell({rows, kHeads, tokens}))
                  .str());
}

static std::string convolve(int64_t channels, int64_t side, int64_t stride) {
  constexpr int64_t kImages = 8;
  int64_t features = channels * stride;
  return wrap(
      {kImages, channels, side, side}, {features, channels, 3, 3},
      {kImages, features, side / stride, side / stride},
      llvm::formatv("%y = tuner.convolution %x, %w strides = [{0}, {0}] "
                    "dilations = [1, 1] pads = [1, 1], [1, 1] groups = 1 "
                    ": (!X, !W) -> !Y",
                    stride)
          .str());
}

static std::string apply(int64_t rows, int64_t columns, StringRef function) {
  Shape shape = {rows, columns};
  return wrap(shape, shape, shape,
              ("%a = tuner.mul %x, %w : !X\n%y = tuner." + function).str());
}

static std::vector<Benchmark> listBenchmarks() {
  std::vector<Benchmark> list;
  for (bool isNarrow : {false, true})
    for (const std::string &text :
         {multiply(2048, 256, 1024), multiply(1024, 512, 512),
          multiply(1024, 2048, 512), multiply(512, 768, 3072)})
      list.push_back({text, isNarrow});
  for (const std::string &text :
       {attend(4, 128, ""), attend(1, 512, ""), attend(4, 192, "causal"),
        attend(2, 384, "causal"), convolve(48, 64, 1), convolve(96, 32, 2),
        convolve(192, 16, 1), convolve(384, 8, 1),
        apply(1024, 1024, "gelu %a : !Y"),
        apply(1024, 1024, "gelu %a approximate : !Y"),
        apply(1024, 1024, "silu %a : !Y"),
        apply(512, 4096, "softmax %a axis = 1 : !X to !Y"),
        // Larger than the caches.
        apply(2048, 4096, "relu %a : !Y")})
    list.push_back({text});
  return list;
}

//===----------------------------------------------------------------------===//
// Running them
//===----------------------------------------------------------------------===//

namespace {

/// Has the f32 tensors that it is told of, all with the same random numbers.
class RandomTensors final : public storage::TensorSource {
public:
  explicit RandomTensors(const runtime::Executable &executable) {
    for (const runtime::NamedTensor &tensor :
         llvm::concat<const runtime::NamedTensor>(executable.inputs,
                                                  executable.trainable)) {
      types[tensor.name] = tensor.type;
      values.resize(
          std::max<size_t>(values.size(), tensor.type.countElements()));
    }
    std::minstd_rand engine(values.size());
    std::uniform_real_distribution<float> draw(-1, 1);
    for (float &value : values)
      value = draw(engine);
  }

  const std::filesystem::path &getPath() const override { return path; }
  std::vector<std::string> getNames() const override {
    return {types.keys().begin(), types.keys().end()};
  }
  std::optional<storage::TensorView> find(const std::string &name) override {
    const storage::TensorType &type = types.at(name);
    return {{type, std::as_bytes(std::span(values)).first(type.countBytes())}};
  }

private:
  std::filesystem::path path;
  llvm::StringMap<storage::TensorType> types;
  std::vector<float> values;
};

} // namespace

/// The work of each launch, in the order in which they run.
static FailureOr<std::vector<Measurement>> listLaunches(PlanOp plan) {
  FailureOr<Timeline> timeline = Timeline::build(
      *plan.getOps<StageOp>().begin(), SymbolTable(plan.getParentOp()));
  if (failed(timeline))
    return failure();
  std::vector<Measurement> launches;
  for (const Timeline::Event &event : timeline->events)
    if (const auto *run = std::get_if<Timeline::Launches>(&event))
      for (size_t launch : llvm::seq(run->begin, run->end))
        launches.push_back(
            {LaunchWork(*timeline->jobs[run->job].routine, launch)});
  return launches;
}

static FailureOr<std::vector<Measurement>> run(const Benchmark &benchmark,
                                               MLIRContext &context) {
  constexpr size_t kSteps = 9;
  auto module = parseSourceString<ModuleOp>(benchmark.text, &context);
  if (!module ||
      (benchmark.isNarrow && failed(assignMixedPrecision(*module, {}))))
    return failure();
  FailureOr<PlanOp> plan = getOrBuildPlan(*module, "tuner-device");
  if (failed(plan))
    return failure();
  FailureOr<runtime::Executable> executable = compile(*plan);
  FailureOr<std::vector<Measurement>> launches = listLaunches(*plan);
  if (failed(executable) || failed(launches))
    return failure();

  RandomTensors tensors(*executable);
  runtime::Trainer trainer(*executable, tensors, tensors,
                           {.timesLaunches = true});
  std::vector<std::array<double, kSteps>> samples(launches->size());
  for (size_t step : llvm::seq(kSteps)) {
    trainer.step();
    auto times = trainer.collectLaunchTimes();
    for (auto [sample, time] : llvm::zip_equal(samples, times.front()))
      sample[step] = time[1] - time[0];
  }
  for (auto [launch, sample] : llvm::zip_equal(*launches, samples)) {
    llvm::sort(sample);
    launch.seconds = sample[kSteps / 2];
  }
  return launches;
}

FailureOr<std::vector<Measurement>> tuner::runBenchmarks(MLIRContext &context) {
  std::vector<Measurement> all;
  for (const Benchmark &benchmark : listBenchmarks()) {
    FailureOr<std::vector<Measurement>> launches = run(benchmark, context);
    if (failed(launches))
      return failure();
    llvm::append_range(all, *launches);
  }
  return all;
}
