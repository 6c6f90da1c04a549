// Finds, checks and draws pipeline schedules from profiled costs.

#include "Common/Tool.h"
#include "Input.h"
#include "Presentation.h"
#include "Torchtitan.h"
#include "tuner/Storage/Files.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Process.h"

#include <cmath>
#include <sstream>

using namespace tuner;
namespace cl = llvm::cl;

constexpr StringLiteral kOverview =
    R"(tuner-schedule: orders the work of a pipeline whose costs you have profiled.

Examples:
  tuner-schedule case.json -o schedule.csv --html=schedule.html
  tuner-schedule case.json -o schedule.csv --placement=torchtitan
  tuner-schedule case.json -o schedule.csv --schedule=1f1b
  tuner-schedule case.json --check=edited.csv

A case has whole numbers in units of your choice, and the same number of slices
for each rank, in the model's order:
  {"ranks": 1, "microbatches": 8, "transfer": 2, "memory_limit": 400,
   "slices": [{"forward": 10, "backward_input": 11, "backward_weight": 9,
               "activation": 100, "weight_grad_stash": 60}]}
)";

constexpr int kMaxEffort = 1000;

namespace {
struct Flags {
  cl::opt<std::string> input{cl::Positional, cl::Required,
                             cl::desc("<case.json>")};
  cl::opt<std::string> output{
      "o",
      cl::desc("The schedule as PyTorch's CSV (default: standard output, but "
               "none with --check)"),
      cl::value_desc("file")};
  cl::opt<double> effort{
      "effort", cl::desc("Multiplies the work of the search (default 1)"),
      cl::init(1)};
  cl::opt<std::string> placement{
      "placement",
      cl::desc("any (default), or torchtitan to keep to looped and V"),
      cl::init("any")};
  cl::opt<std::string> schedule{
      "schedule",
      cl::desc(
          "A named schedule, such as 1f1b or zb-v, in place of the search"),
      cl::value_desc("name")};
  cl::opt<std::string> check{
      "check", cl::desc("Check and time this CSV, in place of the search"),
      cl::value_desc("file")};
  cl::opt<std::string> page{
      "html", cl::desc("A page with the timeline, the memory and the balance"),
      cl::value_desc("file")};
  cl::opt<std::string> trace{"trace", cl::desc("A trace for Perfetto"),
                             cl::value_desc("file")};
  cl::opt<bool> quiet{"quiet", cl::desc("Print no figures and no timeline")};
};
} // namespace

static void checkFlags(const Flags &flags) {
  for (const cl::opt<std::string> *flag :
       {&flags.output, &flags.schedule, &flags.check, &flags.page,
        &flags.trace})
    if (flag->getNumOccurrences() > 0 && flag->empty())
      refuse("{0}{1} needs a {2}", flag->ArgStr.size() > 1 ? "--" : "-",
             flag->ArgStr, flag->ValueStr);
  if (std::isnan(flags.effort) || flags.effort < 0 || flags.effort > kMaxEffort)
    refuse("--effort must be from 0 to {0}, got {1}", kMaxEffort,
           flags.effort.getValue());
  if (flags.placement != "any" && flags.placement != "torchtitan")
    refuse("--placement must be any or torchtitan, got '{0}'",
           excerpt(flags.placement));
  if (!flags.check.empty() && !flags.schedule.empty())
    refuse("give either --check or --schedule");
  if (flags.effort.getNumOccurrences() > 0 &&
      (!flags.check.empty() || !flags.schedule.empty()))
    refuse("--effort is for the search, which --check and --schedule replace");
  if (flags.input == "-" && flags.check == "-")
    refuse("only one of the case and --check can be standard input");
}

static void checkOutputs(const Flags &flags) {
  std::array<std::string, 3> outputs = {flags.output, flags.page, flags.trace};
  if (llvm::count(outputs, "-") > 1)
    refuse("only one of the schedule, --html and --trace can go to standard "
           "output; name a file with -o");
  checkDistinct(outputs, {flags.input, flags.check});
  for (const std::string &output : outputs)
    if (!output.empty() && output != "-")
      storage::checkWritable(output);
}

static planning::SolverOptions getOptions(const Flags &flags,
                                          const Case &input) {
  planning::SolverOptions options{.effort = flags.effort};
  if (flags.placement == "torchtitan")
    for (const TorchtitanPlacement &placement :
         listTorchtitanPlacements(input.getRanks(), input.getSlicesPerRank()))
      options.placements.push_back(placement.ranks);
  return options;
}

static Outcome findOutcome(const Flags &flags, const Case &input) {
  if (!flags.check.empty())
    return readSchedule(input, flags.check);
  if (!flags.schedule.empty())
    return generateSchedule(input, flags.schedule);
  return searchSchedule(input, getOptions(flags, input));
}

static int64_t findBound(const Flags &flags, const Case &input,
                         const Outcome &outcome) {
  // Summed slices are in no placement that the search would be held to.
  planning::SolverOptions options;
  if (outcome.problem.chunks.size() == input.problem.chunks.size())
    options = getOptions(flags, input);
  return planning::findLowerBound(input.problem, options.placements);
}

static void printTimeline(const charts::Chart &chart) {
  auto columns = static_cast<int>(llvm::sys::Process::StandardErrColumns());
  std::ostringstream stream;
  charts::writeText(chart, columns > 0 ? std::min(columns, 1000) : 80, stream);
  llvm::errs() << '\n' << stream.view();
}

static void writeChart(StringRef path, const charts::Chart &chart,
                       void (*write)(const charts::Chart &, std::ostream &)) {
  if (path.empty())
    return;
  std::ostringstream stream;
  write(chart, stream);
  writeOutput(path, stream.view());
}

static void run(const Flags &flags) {
  Case input = readCase(flags.input);
  Outcome outcome = findOutcome(flags, input);
  if (flags.placement == "torchtitan" &&
      !findTorchtitanPlacement(outcome.schedule))
    refuse("{0}: torchtitan cannot build this placement, which is neither "
           "looped nor a V",
           outcome.source);

  int64_t lowerBound = findBound(flags, input, outcome);
  charts::Chart chart = makeChart(input, outcome, lowerBound);
  if (!flags.quiet) {
    printFigures(input, outcome, lowerBound, llvm::errs());
    printTimeline(chart);
  }
  checkMemory(input, outcome);

  if (!flags.output.empty())
    writeOutput(flags.output, planning::printScheduleCsv(outcome.schedule));
  writeChart(flags.page, chart, charts::writePage);
  writeChart(flags.trace, chart, charts::writeTrace);
}

int main(int argc, char **argv) {
  return runTool("tuner-schedule", argc, argv, [&] {
    dropLibraryFlags();
    Flags flags;
    cl::ParseCommandLineOptions(argc, argv, kOverview);
    checkFlags(flags);
    if (flags.output.empty() && flags.check.empty())
      flags.output = "-";
    checkOutputs(flags);
    run(flags);
    return success();
  });
}
