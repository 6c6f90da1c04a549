#include "tuner-search/Commands.h"
#include "tuner/Storage/Tensors.h"
#include "llvm/Support/CommandLine.h"

using namespace tuner;

constexpr StringLiteral kOverview =
    R"(Finds the best parallel layout for a training job.

Commands, each with a --help of its own:
  plan     Rank all layouts by prediction, without a launch
  predict  Add predicted times and memory to a table of layouts
  fit      Fit the constants of the cost model to measured runs
  run      Search by running trials

Example:
  tuner-search plan config.json --device=h100 --gpus=64 --global-batch-size=256
)";

int main(int argc, char **argv) {
  return runTool("tuner-search", argc, argv, [&]() -> LogicalResult {
    dropLibraryFlags();
    for (auto [name, command] : {std::pair("plan", &planCommand),
                                 {"predict", predictCommand},
                                 {"fit", fitCommand},
                                 {"run", runCommand}}) {
      if (argc < 2 || StringRef(argv[1]) != name)
        continue;
      std::string program = std::string("tuner-search ") + name;
      SmallVector<const char *> arguments = {program.c_str()};
      arguments.append(argv + 2, argv + argc);
      return command(arguments);
    }
    if (argc == 2 && argv[1][0] == '-')
      llvm::cl::ParseCommandLineOptions(argc, argv, kOverview);
    throw storage::Error("give a command: plan, predict, fit or run");
  });
}
