// `predict` and `fit`, which both read tables of runs.

#include "Search/Residuals.h"
#include "tuner-search/Calibration.h"
#include "tuner-search/Commands.h"
#include "llvm/Support/Format.h"

using namespace tuner;
using namespace tuner::search;
namespace cl = llvm::cl;

constexpr StringLiteral kPredictOverview =
    R"(Adds predicted_step_time_s, predicted_peak_memory_gib and predicted_status to a
table of layouts. It needs the columns layers, hidden, heads, seq_len, gpu and
global_batch, and reads micro_batch, dp, tp, pp and more where they are given.

Example:
  tuner-search predict layouts.csv --calibrate=measured.csv -o predicted.csv
)";

constexpr StringLiteral kFitOverview =
    R"(Fits the constants of the cost model to tables of measured runs: one for each
cluster or framework. --constants takes the result.

Example:
  tuner-search fit measured.csv -o constants.yaml
)";

namespace {
struct Flags {
  cl::opt<std::string> output{"o", cl::desc("Output file"),
                              cl::value_desc("FILE"), cl::init("-")};
  cl::opt<std::string> device{
      "device",
      cl::desc("A built-in device or a file, in place of the column gpu"),
      cl::value_desc("NAME")};
  cl::opt<Software> software{
      "software", cl::desc("What runs the layouts"),
      cl::init(Software::Framework),
      cl::values(clEnumValN(Software::Framework, "framework",
                            "Megatron, torchtitan and the like (default)"),
                 clEnumValN(Software::Tuner, "tuner", "tuner-run"))};
  CalibrationFlags calibration;

  LogicalResult configure(CaseReader &reader, MLIRContext &context) const {
    reader.setSoftware(software);
    if (device.empty())
      return success();
    FailureOr<Device> given = findDevice(device, context);
    if (succeeded(given))
      reader.setDevice(std::move(*given));
    return given;
  }
};
} // namespace

static void setColumn(storage::Table &table, StringRef name,
                      ArrayRef<std::string> cells) {
  size_t column = table.findColumn(name).value_or(table.columns.size());
  if (column == table.columns.size())
    table.columns.emplace_back(name);
  for (auto [row, cell] : llvm::zip_equal(table.rows, cells)) {
    row.cells.resize(table.columns.size());
    row.cells[column] = cell;
  }
}

static FailureOr<std::vector<Estimate>> estimateAll(ArrayRef<Case> cases,
                                                    std::vector<Case> runs,
                                                    const Constants &prior) {
  FailureOr<Constants> fitted = calibrate(runs, prior);
  if (failed(fitted))
    return failure();
  std::vector<Estimate> estimates;
  for (Case each : cases) {
    each.job.constants = &*fitted;
    FailureOr<Estimate> result = estimate(each.job, each.layout);
    if (failed(result))
      return failure();
    estimates.push_back(std::move(*result));
  }
  llvm::erase_if(runs, [](const Case &run) { return !run.stepSeconds; });
  if (runs.empty() || runs.size() > kMaxResiduals)
    return estimates;
  FailureOr<Vector> times = predictTimes(runs, cases, prior);
  if (failed(times))
    return failure();
  for (auto [result, seconds] : llvm::zip_equal(estimates, *times))
    result.stepSeconds = seconds;
  return estimates;
}

LogicalResult tuner::predictCommand(ArrayRef<const char *> arguments) {
  Flags flags;
  cl::opt<std::string> input{cl::Positional, cl::Required,
                             cl::desc("<layouts.csv>")};
  cl::ParseCommandLineOptions(static_cast<int>(arguments.size()),
                              arguments.data(), kPredictOverview);
  checkDistinct(flags.output.getValue(),
                {input, flags.device, flags.calibration.measured,
                 flags.calibration.constants});

  Workspace workspace;
  CaseReader reader(workspace.getContext());
  if (failed(flags.configure(reader, workspace.getContext())))
    return failure();
  storage::Table table = readRuns(input);
  if (!flags.software.getNumOccurrences())
    reader.setSoftware(readSoftware(table).value_or(flags.software));
  FailureOr<std::vector<Case>> cases = reader.read(table);
  if (failed(cases))
    return failure();
  FailureOr<Constants> prior = flags.calibration.readPrior(reader);
  FailureOr<std::vector<Case>> runs = std::vector<Case>();
  if (!flags.calibration.measured.empty())
    runs = readMeasured(flags.calibration.measured, reader);
  if (failed(prior) || failed(runs))
    return failure();
  FailureOr<std::vector<Estimate>> estimates =
      estimateAll(*cases, std::move(*runs), *prior);
  if (failed(estimates))
    return failure();

  std::vector<std::string> times;
  std::vector<std::string> sizes;
  std::vector<std::string> verdicts;
  std::vector<std::string> settings;
  for (auto [each, result] : llvm::zip_equal(*cases, *estimates)) {
    double room = each.job.device.memory.value_or(result.getPeakBytes());
    double bytes = result.fits ? result.getPeakBytes() : result.leanBytes;
    llvm::raw_string_ostream(times.emplace_back())
        << llvm::format("%.5g", result.stepSeconds);
    llvm::raw_string_ostream(sizes.emplace_back())
        << llvm::format("%.4g", bytes / 0x1p30);
    verdicts.emplace_back(bytes <= room ? "ok" : "oom");
    settings.emplace_back(result.fits ? "32" : "16");
  }
  setColumn(table, "predicted_step_time_s", times);
  setColumn(table, "predicted_peak_memory_gib", sizes);
  setColumn(table, "predicted_status", verdicts);
  setColumn(table, "predicted_gradient_bits", settings);
  writeOutput(flags.output, storage::printTable(table));
  return success();
}

LogicalResult tuner::fitCommand(ArrayRef<const char *> arguments) {
  constexpr double kMaxLooseness = 100;
  Flags flags;
  cl::list<std::string> inputs{cl::Positional, cl::OneOrMore,
                               cl::desc("<measured.csv>...")};
  cl::opt<double> looseness{
      "looseness", cl::init(1),
      cl::desc("Multiplies how far the constants may move (default: 1)")};
  cl::list<std::string> held{"hold", cl::CommaSeparated,
                             cl::value_desc("KEY,..."),
                             cl::desc("Constants that stay as they are")};
  flags.calibration.measured.removeArgument();
  cl::ParseCommandLineOptions(static_cast<int>(arguments.size()),
                              arguments.data(), kFitOverview);
  std::vector<std::string> sources(inputs.begin(), inputs.end());
  sources.insert(sources.end(), {flags.device, flags.calibration.constants});
  checkDistinct(flags.output.getValue(), sources);
  if (std::isnan(looseness) || looseness <= 0 || looseness > kMaxLooseness)
    throw storage::Error("--looseness must be above 0 and at most 100");
  for (StringRef key : held)
    if (llvm::none_of(listConstants(), [&](const ConstantInfo &info) {
          return info.key == key;
        }))
      throw storage::Error(
          ("--hold: there is no constant '" + key + "'").str());

  Workspace workspace;
  CaseReader reader(workspace.getContext());
  if (failed(flags.configure(reader, workspace.getContext())))
    return failure();
  if (!flags.software.getNumOccurrences() && inputs.front() != "-")
    reader.setSoftware(
        readSoftware(readRuns(inputs.front())).value_or(flags.software));
  FailureOr<Constants> constants = flags.calibration.readPrior(reader);
  std::vector<std::vector<Case>> groups;
  for (StringRef path : inputs) {
    FailureOr<std::vector<Case>> runs = readMeasured(path, reader);
    if (failed(constants) || failed(runs))
      return failure();
    groups.push_back(std::move(*runs));
  }
  constants =
      fitConstants(groups, *constants, {looseness, {held.begin(), held.end()}});
  if (failed(constants))
    return failure();
  std::string text;
  llvm::raw_string_ostream stream(text);
  printConstants(*constants, stream);
  writeOutput(flags.output, text);
  return success();
}
