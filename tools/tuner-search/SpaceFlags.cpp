#include "tuner-search/SpaceFlags.h"

#include "Common/Tool.h"
#include "Import/Model.h"
#include "Search/Layouts/Config.h"
#include "Support/Quantities.h"
#include "tuner/Planning/Schedule.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tuner;
using namespace tuner::search;
namespace cl = llvm::cl;

/// They keep the product of a layout's factors within 64 bits.
constexpr int64_t kMaxRanks = 1 << 20, kMaxRows = 1 << 24, kMaxChunks = 1 << 12;

namespace {
/// A modifier that gives a flag all of its text.
struct Named {
  void apply(cl::Option &flag) const {
    flag.setArgStr(name);
    flag.setValueStr(value);
    flag.setDescription(description);
    flag.addCategory(category);
    if (value == "list")
      flag.setMiscFlag(cl::CommaSeparated);
  }

  cl::OptionCategory &category;
  StringRef name, value, description;
};
} // namespace

SpaceFlags::SpaceFlags()
    : device(Named{job, "device", "name|file", "A built-in device, or a file"}),
      gpus(Named{job, "gpus", "N", "Devices in the cluster"}),
      gpusPerNode(Named{job, "gpus-per-node", "N", "Default: the device's"}),
      interNodeGbps(
          Named{job, "inter-node-gbps", "X",
                "Gigabits a second from each node (default: the device's)"}),
      memoryLimit(
          Named{job, "memory-limit", "size",
                "For each rank, such as 72GiB (default: the device's)"}),
      globalBatch(Named{job, "global-batch-size", "N", "Rows in a step"}),
      tokens(Named{job, "seq-len", "N",
                   "Tokens in a row (default: the config's most)"}),
      precision(
          Named{job, "precision", "type",
                "bf16, fp16, f32 or fp8 (default: the first that can run)"}),
      loss(Named{
          job, "loss", "name",
          "For a graph: cross-entropy (default), causal-lm, mse or graph"}),
      dims(Named{job, "dim", "NAME=N",
                 "For a graph: the size of a symbolic axis (repeatable)"}),
      data(Named{layout, "dp", "list", "Replicas, sharded or not"}),
      tensor(Named{layout, "tp", "list", "Tensor-parallel degree"}),
      pipeline(Named{layout, "pp", "list", "Pipeline stages"}),
      chunks(Named{layout, "chunks", "list", "Pieces of the model on a stage"}),
      shardingStage(
          Named{layout, "sharding-stage", "list", "0 for none, 1, 2 or 3"}),
      microBatch(
          Named{layout, "micro-batch-size", "list", "Rows in a micro-batch"}),
      recompute(Named{layout, "recompute", "list", "none, selective or full"}),
      sequenceParallel(Named{layout, "sequence-parallel", "list", "off or on"}),
      schedule(Named{layout, "schedule", "list", "Such as 1f1b, vpp or zb-v"}),
      split(Named{layout, "split", "list", "even, balanced or anywhere"}) {}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

[[noreturn]] static void refuse(const cl::Option &flag, const Twine &demand,
                                StringRef text) {
  throw storage::Error(
      llvm::formatv("--{0} must be {1}, got '{2}'", flag.ArgStr, demand, text));
}

static bool isGiven(const cl::Option &flag) {
  return flag.getNumOccurrences() > 0;
}

static int64_t parseCount(const cl::Option &flag, StringRef text, int64_t most,
                          int64_t least = 1) {
  int64_t count = 0;
  if (text.trim().getAsInteger(10, count) || count < least || count > most)
    refuse(flag, llvm::formatv("a whole number from {0} to {1}", least, most),
           text);
  return count;
}

static std::optional<int64_t> readCount(const SpaceFlags::Text &flag,
                                        int64_t most) {
  return isGiven(flag) ? std::optional(parseCount(flag, flag, most))
                       : std::nullopt;
}

std::optional<int64_t> tuner::readRanks(const SpaceFlags::Text &flag) {
  return readCount(flag, kMaxRanks);
}

static std::vector<int64_t> readCounts(const SpaceFlags::List &flag,
                                       int64_t most, int64_t least = 1) {
  std::vector<int64_t> counts;
  for (StringRef text : flag)
    counts.push_back(parseCount(flag, text, most, least));
  return counts;
}

/// The place of `text` among the names.
static size_t parseName(const cl::Option &flag, StringRef text,
                        ArrayRef<const char *> names) {
  for (auto [index, name] : llvm::enumerate(names))
    if (text.trim().equals_insensitive(name))
      return index;
  refuse(flag, "one of " + llvm::join(names, ", "), text);
}

template <typename Enum>
static std::vector<Enum> readNames(const SpaceFlags::List &flag) {
  std::vector<Enum> values;
  for (StringRef text : flag)
    values.push_back(Enum(parseName(flag, text, listNames(Enum()))));
  return values;
}

static std::string parseSchedule(const cl::Option &flag, StringRef text) {
  if (auto schedule = planning::findSchedule(text.trim()))
    return schedule->name;
  SmallVector<std::string> names;
  for (const planning::NamedSchedule &schedule : planning::listSchedules())
    names.push_back(schedule.name);
  refuse(flag, "one of " + llvm::join(names, ", "), text);
}

static Space readSpace(const SpaceFlags &flags) {
  Space space{.tensor = readCounts(flags.tensor, kMaxRanks),
              .pipeline = readCounts(flags.pipeline, kMaxRanks),
              .data = readCounts(flags.data, kMaxRanks),
              .shardingStages = readCounts(flags.shardingStage, 3, 0),
              .recomputes = readNames<Recompute>(flags.recompute),
              .chunks = readCounts(flags.chunks, kMaxChunks),
              .splits = readNames<Split>(flags.split),
              .microBatches = readCounts(flags.microBatch, kMaxRows)};
  for (StringRef text : flags.sequenceParallel)
    space.sequenceParallel.push_back(
        parseName(flags.sequenceParallel, text,
                  {"off", "on", "0", "1", "false", "true"}) %
            2 ==
        1);
  for (StringRef text : flags.schedule)
    space.schedules.push_back(parseSchedule(flags.schedule, text));
  if (isGiven(flags.precision))
    space.precision = Precision(
        parseName(flags.precision, flags.precision, listNames(Precision())));
  return space;
}

//===----------------------------------------------------------------------===//
// The cluster and the model
//===----------------------------------------------------------------------===//

static FailureOr<Device> readDevice(const SpaceFlags &flags,
                                    MLIRContext &context) {
  FailureOr<Device> device = findDevice(flags.device, context);
  if (failed(device))
    return failure();
  if (isGiven(flags.gpusPerNode))
    device->nodeSize = readCount(flags.gpusPerNode, kMaxRanks);
  if (isGiven(flags.interNodeGbps)) {
    double gbps = 0;
    if (!llvm::to_float(flags.interNodeGbps, gbps) || !std::isfinite(gbps) ||
        gbps < 1e-3)
      refuse(flags.interNodeGbps, "a number from 0.001 on",
             flags.interNodeGbps);
    if (!device->nodeSize)
      throw storage::Error("--inter-node-gbps needs --gpus-per-node");
    device->networkBandwidth =
        gbps * 1e9 / 8 / static_cast<double>(*device->nodeSize);
  }
  if (isGiven(flags.memoryLimit)) {
    device->memory = parseQuantity(flags.memoryLimit, "B");
    if (!device->memory)
      refuse(flags.memoryLimit, "a size with its unit, such as 72GiB",
             flags.memoryLimit);
  }
  return device;
}

/// The tokens are the second axis of the inputs, unless `--dim` has sized it.
static void bindTokens(StringRef path, int64_t tokens, ImportOptions &options) {
  importer::Model model = importer::readOnnx(path.str());
  bool isUsed = false;
  for (const importer::InputRecord &input : model.inputs) {
    if (input.axes.size() < 2)
      continue;
    std::optional<int64_t> size = input.axes[1].size;
    if (StringRef symbol = input.axes[1].symbol; !symbol.empty())
      size = options.dims.try_emplace(symbol.str(), tokens).first->second;
    isUsed = isUsed || size == tokens;
  }
  if (!isUsed)
    throw storage::Error(llvm::formatv(
        "{0}: --seq-len={1} needs an input whose second axis has that size, or "
        "a name that no --dim binds",
        path, tokens));
}

ImportOptions tuner::readImportOptions(const SpaceFlags &flags,
                                       StringRef path) {
  ImportOptions options;
  if (isGiven(flags.loss))
    options.loss =
        Loss(parseName(flags.loss, flags.loss,
                       {"cross-entropy", "causal-lm", "mse", "graph"}));
  for (StringRef binding : flags.dims) {
    auto [name, digits] = binding.rsplit('=');
    int64_t size = 0;
    if (name.empty() || digits.getAsInteger(10, size) || size < 0 ||
        options.dims.try_emplace(name.str(), size).first->second != size)
      refuse(flags.dims, "NAME=N, with one size for a name", binding);
  }
  if (std::optional<int64_t> tokens = readCount(flags.tokens, kMaxRows))
    bindTokens(path, *tokens, options);
  return options;
}

static ModelShape readShape(const SpaceFlags &flags, StringRef path,
                            MLIRContext &context) {
  if (isGiven(flags.loss) || isGiven(flags.dims))
    throw storage::Error("--loss and --dim need a model that ends in .onnx");
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    throw storage::Error(
        llvm::formatv("cannot read {0}: {1}", path, file.getError().message()));
  Config config = parseConfig((*file)->getBuffer(), path,
                              readCount(flags.tokens, kMaxRows));
  for (const std::string &warning : config.warnings)
    emitWarning(FileLineColLoc::get(&context, path, 0, 0), warning);
  return config.shape;
}

const Target &tuner::findTarget(StringRef name) {
  for (const Target *target : {&getTunerTarget(), &getMegatronTarget(),
                               &getTorchtitanTarget(), &getPaddleTarget()})
    if (name.equals_insensitive(target->name))
      return *target;
  throw storage::Error("--target must be one of tuner, megatron, torchtitan, "
                       "paddle, got '" +
                       name.str() + "'");
}

/// The measured runs are of this cluster, whatever the limit on memory, and for
/// a graph of this model.
static FailureOr<Constants> calibrateFor(const SpaceFlags &flags,
                                         const CalibrationFlags &calibration,
                                         const Problem &problem,
                                         MLIRContext &context) {
  FailureOr<Device> unlimited = findDevice(flags.device, context);
  if (failed(unlimited))
    return failure();
  Device device = problem.job.device;
  device.memory = unlimited->memory;

  CaseReader reader(context);
  reader.setSoftware(problem.job.software);
  reader.setDevice(std::move(device));
  if (!problem.shape)
    reader.setModel(problem.job.model);
  return calibration.apply(reader);
}

FailureOr<Request> SpaceFlags::read(StringRef path, const Target &target,
                                    const CalibrationFlags &calibration,
                                    MLIRContext &context) const {
  for (const Text *flag : {&device, &gpus, &globalBatch})
    if (!isGiven(*flag))
      throw storage::Error(llvm::formatv("give --{0}", flag->ArgStr));
  Request request{.space = readSpace(*this)};
  Problem &problem = request.problem;
  problem.target = &target;
  problem.ranks = *readCount(gpus, kMaxRanks);
  problem.job.globalBatch = *readCount(globalBatch, kMaxRows);
  problem.job.software = target.software;
  FailureOr<Device> described = readDevice(*this, context);
  if (failed(described))
    return failure();
  problem.job.device = std::move(*described);

  if (!path.ends_with_insensitive(".onnx"))
    problem.shape = readShape(*this, path, context);
  FailureOr<std::unique_ptr<Model>> model =
      problem.shape ? Model::fromShape(*problem.shape, context)
                    : Model::fromOnnx(path.str(),
                                      readImportOptions(*this, path), context);
  if (failed(model))
    return failure();
  request.model = std::move(*model);
  problem.job.model = request.model.get();
  FailureOr<Constants> constants =
      calibrateFor(*this, calibration, problem, context);
  if (failed(constants))
    return failure();
  request.constants = std::make_unique<Constants>(*constants);
  problem.job.constants = request.constants.get();
  return request;
}
