#include "Driver/Step.h"

#include "Driver/Text.h"
#include "tuner/Storage/Files.h"

#include <algorithm>
#include <cmath>

using namespace tuner;
using storage::Error;

static std::vector<std::string>
listParameters(const runtime::Executable &executable) {
  std::vector<std::string> names;
  for (const runtime::Stage &stage : executable.stages)
    for (const runtime::PlacedTensor &parameter : stage.parameters)
      names.push_back(parameter.name);
  return names;
}

static void checkTarget(const std::string &path,
                        const runtime::Executable &executable,
                        const Flags &flags) {
  if (flags.backend && flags.backend != executable.backend)
    throw Error(concat(
        "'", path, "' was compiled for --backend=", getName(executable.backend),
        "; export it again with --backend=", getName(*flags.backend)));
  const runtime::InstructionSet needed = executable.machineCode.instructions;
  const runtime::InstructionSet present = runtime::findInstructionSet();
  const runtime::InstructionSet allowed =
      std::min(present, flags.isa.value_or(present));
  if (needed > allowed)
    throw Error(concat("'", path, "' was compiled for ", getName(needed),
                       needed > present ? ", which this CPU does not have"
                                        : ", which --isa rules out",
                       "; export it again with --isa=", getName(allowed)));
}

bool Step::read(const std::string &path, const Sources &sources) {
  const Flags &flags = sources.flags;
  Stopwatch stopwatch;
  if (runtime::looksLikeBundle(path)) {
    if (!flags.recordRanges.empty())
      throw Error("--record-ranges needs a program or plan, not a bundle");
    weights = storage::openSafetensors(path);
    bundle = runtime::readBundle(*weights);
    checkTarget(path, bundle.training, flags);
    if (!flags.weights.empty() || sources.checkpoint || bundle.lacksWeights)
      weights.reset();
  } else if (auto compiled = sources.frontend.compile(path, flags)) {
    bundle = std::move(*compiled);
  } else {
    return false;
  }
  compileSeconds = stopwatch.getSeconds();
  return true;
}

static void checkSourcesAreKept(const Sources &sources,
                                const runtime::Bundle &bundle) {
  const Flags &flags = sources.flags;
  const std::string &model = bundle.model;
  std::vector<std::string> outputs = listOutputs(flags);
  if (savesOnnx(flags))
    outputs.push_back(flags.save + ".data");
  storage::checkDistinct(outputs, {flags.weights, model});
  storage::checkDistinct(outputs, bundle.modelFiles);
  // This reads the model once more, so not without need.
  if (std::ranges::any_of(outputs, [](const std::string &output) {
        std::error_code error;
        return std::filesystem::exists(output, error);
      }))
    for (const std::string &source : {flags.weights, model})
      storage::checkDistinct(outputs, sources.frontend.listWeightFiles(source));
}

/// Finds what would fail later, and settles the trainer's options.
void Step::checkUse(const std::string &path, const Sources &sources) {
  const Flags &flags = sources.flags;
  const runtime::Mesh &mesh = bundle.training.mesh;
  if (!flags.recordRanges.empty() &&
      mesh.data * mesh.sharding * mesh.tensor > 1)
    throw Error("--record-ranges takes no plan with data, sharding or tensor "
                "parallelism; record on the program before it is parallelised");
  if (options.processes)
    options.processes->checkFit(bundle.training);
  if (bundle.model.empty() && flags.weights.empty() && !weights &&
      !sources.checkpoint)
    throw Error(path +
                " does not say where its weights are; give --weights=FILE");
  checkSourcesAreKept(sources, bundle);
  if (savesOnnx(flags)) {
    // The model may have moved.
    if (hasExtension(flags.weights, ".onnx") &&
        !std::filesystem::exists(bundle.model))
      bundle.model = flags.weights;
    if (bundle.model.empty())
      throw Error(path +
                  " was not imported, so it can be saved as .safetensors only");
    sources.frontend.checkOnnxTemplate(bundle.model,
                                       listParameters(bundle.training));
  }

  // On a GPU this costs the graph, so it must be asked for.
  options.timesLaunches = bundle.training.backend == runtime::Backend::CPU ||
                          flags.breakdown || !flags.profile.empty() ||
                          !flags.trace.empty();
  if (!sources.checkpoint)
    return;
  auto progress = runtime::Progress::read(*sources.checkpoint);
  if ((flags.seed && progress.seed != options.seed) ||
      (flags.noShuffle && progress.shuffle))
    throw Error(concat("the checkpoint is of a run with --seed=", progress.seed,
                       progress.shuffle ? " that shuffles" : " --no-shuffle"));
  options.seed = progress.seed;
  options.shuffle = progress.shuffle;
}

void Step::createTrainers(const Sources &sources) {
  const Flags &flags = sources.flags;
  Team &team = sources.team;
  team.together([&] {
    if (runtime::looksLikeBundle(flags.weights) && !sources.checkpoint)
      weights = storage::openSafetensors(flags.weights);
    else if (!weights && !sources.checkpoint)
      weights = sources.frontend.openWeights(
          flags.weights.empty() ? bundle.model : flags.weights);
  });
  team.together([&] {
    trainer = std::make_unique<runtime::Trainer>(
        bundle.training, weights ? *weights : *sources.checkpoint,
        sources.data.getShards(), options);
    if (sources.checkpoint)
      restoreCheckpoint(*trainer, bundle.training, *sources.checkpoint);
    if (team.isLeader() && !bundle.plainLabels.empty())
      sources.data.warnOfCopiedLabels(bundle.plainLabels, bundle.training);
  });
  weights.reset();
  for (const std::string &warning : trainer->getWarnings())
    printMessage("warning", warning);
  if (sources.checkpoint)
    team.requireSame("checkpoint",
                     concat("that of step ", trainer->getPosition().steps));
  if (!flags.evalData.empty())
    team.together([&] {
      evaluator = std::make_unique<runtime::Trainer>(
          bundle.evaluation, sources.evalData.getShards(), team.getProcesses());
    });
}

std::unique_ptr<Step> Step::load(const std::string &path,
                                 const Sources &sources) {
  Team &team = sources.team;
  auto step = std::make_unique<Step>();
  step->options = {.seed = sources.flags.seed.value_or(0),
                   .shuffle = !sources.flags.noShuffle,
                   .processes = team.getProcesses()};
  bool isRead = false;
  team.together([&] {
    isRead = step->read(path, sources);
    if (isRead)
      step->checkUse(path, sources);
    else if (team.hasSeveral())
      throw Error("cannot compile " + path);
  });
  if (!isRead)
    return nullptr;

  for (const Data *data : {&sources.data, &sources.evalData}) {
    std::string tensors;
    team.together([&] { tensors = data->describe(step->getExecutable()); });
    team.requireSame("data", tensors);
  }
  step->createTrainers(sources);
  return step;
}

Score Step::evaluate() {
  runtime::Evaluation result;
  try {
    result = evaluator->evaluate(*trainer);
  } catch (const Error &error) {
    throw Error(std::string("--eval-data: ") + error.what());
  }
  Score score{trainer->getPosition().steps, result.loss};
  double counted = std::round(result.totals[runtime::kCountedLabels]);
  if (counted > 0)
    score.accuracy =
        std::round(result.totals[runtime::kCorrectLabels]) / counted;
  return score;
}

runtime::Tensors Step::collectCheckpoint() {
  return runtime::collectCheckpoint(*trainer, bundle.training, options);
}
