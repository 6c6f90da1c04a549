// Ranks all layouts of a job by prediction, and writes the best for a
// framework.

#include "tuner-search/Commands.h"
#include "tuner-search/PlanReport.h"
#include "tuner-search/SpaceFlags.h"
#include "tuner/Storage/Files.h"

using namespace tuner;
using namespace tuner::search;
namespace cl = llvm::cl;

constexpr StringLiteral kOverview =
    R"(Ranks the layouts of a training job by their predicted step time.

The model is an ONNX file, which needs no weights, or a Hugging Face config.json.

Examples:
  tuner-search plan model.onnx --device=a100 --gpus=8 --global-batch-size=64 \
      -o strategy.yaml
  tuner-search plan config.json --device=h100 --gpus=1024 --seq-len=8192 \
      --global-batch-size=2048 --target=megatron --tp=4,8 --html=layouts.html
)";

namespace {
struct Flags {
  cl::OptionCategory general{"Results"};
  cl::opt<std::string> model{cl::Positional, cl::Required, cl::desc("<model>"),
                             cl::cat(general)};
  cl::opt<std::string> target{
      "target", cl::init("tuner"), cl::value_desc("name"), cl::cat(general),
      cl::desc("What is to run the job: tuner (default), megatron, torchtitan "
               "or paddle")};
  cl::opt<unsigned> top{"top", cl::desc("Layouts to show (default: 10)"),
                        cl::init(10), cl::value_desc("N"), cl::cat(general)};
  cl::opt<std::string> output{
      "o", cl::desc("The best layout, in the target's terms"),
      cl::value_desc("file"), cl::cat(general)};
  cl::opt<std::string> csv{"csv", cl::desc("All layouts that fit, ranked"),
                           cl::value_desc("file"), cl::cat(general)};
  cl::opt<std::string> html{"html",
                            cl::desc("A page that plots time against memory"),
                            cl::value_desc("file"), cl::cat(general)};
  SpaceFlags space;
  CalibrationFlags calibration;
};
} // namespace

/// Every Hugging Face model has the same file name, but a folder of its own.
static std::string nameModel(const std::filesystem::path &path) {
  if (path == "-")
    return "stdin";
  std::filesystem::path folder = path.parent_path().filename();
  bool isTelling = !folder.empty() && folder != "." && folder != "..";
  return isTelling && path.filename() == "config.json" ? folder : path.stem();
}

static void checkOutputs(const Flags &flags, ArrayRef<std::string> outputs) {
  checkDistinct(outputs,
                {flags.model, flags.space.device, flags.calibration.measured,
                 flags.calibration.constants});
  if (llvm::count(outputs, "-") > 1)
    throw storage::Error("only one of -o, --csv and --html can be '-'");
  for (const std::string &path : outputs)
    if (!path.empty() && path != "-")
      storage::checkWritable(path);
}

LogicalResult tuner::planCommand(ArrayRef<const char *> arguments) {
  Flags flags;
  cl::ParseCommandLineOptions(static_cast<int>(arguments.size()),
                              arguments.data(), kOverview);
  if (flags.top == 0)
    throw storage::Error("--top must be 1 or more");
  std::array<std::string, 3> outputs = {flags.output, flags.csv, flags.html};
  checkOutputs(flags, outputs);

  Workspace workspace;
  FailureOr<Request> request =
      flags.space.read(flags.model, findTarget(flags.target), flags.calibration,
                       workspace.getContext());
  if (failed(request))
    return failure();
  Problem &problem = request->problem;
  Ranking ranking =
      rankLayouts(problem, request->space, workspace.getContext());

  PlanReport report{nameModel(flags.model.getValue()), problem, ranking};
  if (llvm::is_contained(outputs, "-"))
    llvm::errs() << report.printText(flags.top);
  else
    writeOutput("-", report.printText(flags.top));
  if (ranking.fitting.empty())
    throw storage::Error(ranking.explainEmptiness(problem));

  if (!flags.output.empty()) {
    std::string settings;
    llvm::raw_string_ostream stream(settings);
    problem.target->write(problem, ranking.fitting.front(), stream);
    writeOutput(flags.output, settings);
  }
  if (!flags.csv.empty())
    writeOutput(flags.csv, storage::printTable(report.tabulate()));
  if (!flags.html.empty())
    writeOutput(flags.html, report.printPage());
  return success();
}
