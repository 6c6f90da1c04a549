// Feeds libFuzzer's input to the reader that $TUNER_FUZZ names. A reader may
// refuse it, with a diagnostic or a `storage::Error`, and nothing else.

#include "Precision/Policy.h"
#include "Search/Cases.h"
#include "Search/Layouts/Config.h"
#include "Trials/Paddle/Config.h"
#include "tuner-schedule/Case.h"
#include "tuner/Device/Device.h"
#include "tuner/Import/Onnx.h"
#include "tuner/Precision/Ranges.h"
#include "tuner/Runtime/Checkpoint.h"
#include "tuner/Strategy/Builder.h"
#include "tuner/Trials/Job.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/xxhash.h"

#include <fstream>

using namespace tuner;

/// In the working folder.
static std::string write(StringRef name, StringRef content) {
  std::ofstream(name.str(), std::ios::binary) << std::string_view(content);
  return name.str();
}

/// Touches all that the views cover.
static void readAll(storage::TensorSource &source) {
  for (const std::string &name : source.getNames())
    if (std::optional<storage::TensorView> view = source.find(name)) {
      assert(std::ssize(view->bytes) == view->type.countBytes());
      llvm::xxh3_64bits({reinterpret_cast<const uint8_t *>(view->bytes.data()),
                         view->bytes.size()});
    }
}

static ImportOptions getOptions(Loss loss) {
  ImportOptions options;
  options.microBatchSize = 1;
  options.loss = loss;
  return options;
}

static void readOnnx(StringRef input, MLIRContext &context) {
  std::string path = write("model.onnx", input);
  for (Loss loss : {Loss::Graph, Loss::CrossEntropy})
    if (importOnnx(path, getOptions(loss), context))
      return saveOnnx(path, {}, "/dev/null", INT64_MAX);
  readAll(*openWeights(path));
}

/// A null character parts the two files.
static void readPaddle(StringRef input, MLIRContext &context) {
  auto [program, values] = input.split('\0');
  write("model.pdiparams", values);
  importPaddle(write("model.json", program), getOptions(Loss::CrossEntropy),
               context);
}

/// Into two replicas that have `w`, its velocity and a count of steps.
static void readCheckpoint(StringRef input, MLIRContext &) {
  using storage::ElementType;
  runtime::Layout own{.isPerReplica = true};
  runtime::Executable executable{
      .mesh = {.data = 2},
      .stages = {{.arenaBytes = 192,
                  .parameters = {{{"w", {ElementType::F32, {3}}}, 0, own}},
                  .state = {{{"w.velocity", {ElementType::F32, {3}}}, 64, own},
                            {{"step", {ElementType::I64}}, 128}}}}};
  auto file = storage::openSafetensors(write("checkpoint.safetensors", input));
  runtime::Trainer trainer(executable, *file, {}, {});
  restoreCheckpoint(trainer, executable, *file);
  collectCheckpoint(trainer, executable, {});
}

static void readStrategy(StringRef input, MLIRContext &context) {
  static const MetaOptimizerRegistry kMethods =
      MetaOptimizerRegistry::withBuiltins();
  FailureOr<Strategy> strategy = Strategy::readFile(
      write("strategy", input), kMethods.getKeys(), &context);
  if (succeeded(strategy))
    (void)buildStrategyPipeline(kMethods, *strategy, {},
                                {.keepsCompatible = true});
}

static void readLayouts(StringRef input, MLIRContext &context) {
  (void)search::CaseReader(context).read(
      trials::readCandidates(write("layouts.csv", input)), /*isMeasured=*/true);
}

using Reader = void (*)(StringRef input, MLIRContext &context);

static Reader findReader() {
  const char *name = std::getenv("TUNER_FUZZ");
  const llvm::StringMap<Reader> readers = {
      {"onnx", readOnnx},
      {"paddle", readPaddle},
      {"safetensors",
       [](StringRef input, MLIRContext &) {
         readAll(*storage::openSafetensors(write("data.safetensors", input)));
       }},
      {"npz",
       [](StringRef input, MLIRContext &) {
         readAll(*storage::openNpz(write("data.npz", input)));
       }},
      {"checkpoint", readCheckpoint},
      {"strategy", readStrategy},
      {"device",
       [](StringRef input, MLIRContext &context) {
         (void)Device::readFile(write("device", input), &context);
       }},
      {"policy",
       [](StringRef input, MLIRContext &context) {
         (void)Policy::read(write("policy", input), UnknownLoc::get(&context));
       }},
      {"ranges",
       [](StringRef input, MLIRContext &context) {
         (void)readRanges(write("ranges", input), &context);
       }},
      {"case", [](StringRef input,
                  MLIRContext &) { readCase(write("case.json", input)); }},
      {"schedule",
       [](StringRef input, MLIRContext &) {
         planning::checkSchedule(planning::parseScheduleCsv(input, "schedule"),
                                 2);
       }},
      {"layouts", readLayouts},
      {"config",
       [](StringRef input, MLIRContext &) {
         search::parseConfig(input, "config", std::nullopt);
       }},
      {"tuner-config",
       [](StringRef input, MLIRContext &) {
         trials::paddle::readConfig(write("config.json", input));
       }},
      {"trial",
       [](StringRef input, MLIRContext &) {
         trials::Trial::loadState(input, "trial");
       }},
  };
  Reader reader = readers.lookup(name ? name : "");
  if (!reader)
    llvm::reportFatalUsageError("set TUNER_FUZZ to the name of a reader");
  return reader;
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const Reader kReader = findReader();
  // A context never frees its attributes.
  constexpr int kInputsForEachContext = 500;
  static std::unique_ptr<MLIRContext> context;
  static int64_t inputs = 0;
  if (inputs % kInputsForEachContext == 0) {
    context = std::make_unique<MLIRContext>(MLIRContext::Threading::DISABLED);
    context->loadDialect<TunerDialect>();
    context->getDiagEngine().registerHandler([](Diagnostic &) {});
  }
  ++inputs;
  try {
    kReader(std::string(data, data + size), *context);
  } catch (const storage::Error &) {
    return 0;
  }
  return 0;
}
