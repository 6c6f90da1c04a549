// mlir-opt with tuner's dialect and passes.

#include "Common/Tool.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "tuner/IR/Dialect.h"
#include "tuner/Registration.h"
#include "llvm/Support/CommandLine.h"

using namespace tuner;

constexpr StringLiteral kOverview =
    R"(tuner-opt: runs passes on a training step.

Example:
  tuner-opt step.mlir --amp-bf16 --pipeline-split="stages=4" -o plan.mlir

The passes of tuner, in the order in which to run them. Spaces separate a pass's
options, and commas the items of a list. The rest below is mlir-opt's.
  --adopt-function
  --raise-composites
  --attach-device   name= or file=
  --attach-profile  file=
  --amp-bf16        level= allow= deny= deny-names= ranges= explain
                    policy= narrow-signatures=
  --amp-fp16        the same, and the loss scaler's settings
  --tensor-parallel degree= sequence-parallel
  --autodiff
  --data-parallel   degree= bucket-size=
  --zero-sharding   degree= stage= bucket-size=
  --gradient-merge  steps= average=
  --clip-gradients  norm=
  --lr-schedule     warmup-steps= decay= total-steps= final-ratio=
  --lars, --lamb, --local-sgd, --dgc, --fp16-allreduce
  --recompute       checkpoints= or memory-limit=
  --pipeline-split  stages= micro-batches= chunks= schedule= schedule-file=
                    cuts= memory-limit= effort= looped
  --check-plan      memory-limit=
Or let a strategy file choose and order them:
  --strategy        file= ranks= keep-compatible print dry-run save=
)";

/// Locations name the nodes of the user's model, so they are printed if the
/// input is bytecode or has them, unless a flag says otherwise.
static void keepLocations(llvm::MemoryBufferRef input) {
  llvm::cl::Option *flag =
      llvm::cl::getRegisteredOptions().lookup("mlir-print-debuginfo");
  if (flag->getNumOccurrences() == 0 &&
      (isBytecode(input) || input.getBuffer().contains("\n#loc")))
    flag->addOccurrence(0, flag->ArgStr, "true");
}

int main(int argc, char **argv) {
  return runTool("tuner-opt", argc, argv, [&] {
    DialectRegistry registry;
    registerAllDialects(registry);
    registerAllExtensions(registry);
    registerTunerDialect(registry);
    registry.addExtension(+[](MLIRContext *context, TunerDialect *) {
      printModelLocations(*context);
    });
    registerAllPasses();
    registerTunerPasses();

    auto [inputPath, outputPath] =
        registerAndParseCLIOptions(argc, argv, kOverview, registry);
    auto config = MlirOptMainConfig::createFromCLOptions();
    // Upstream's entry point answers these without reading anything.
    if (config.shouldShowDialects() || config.shouldListPasses())
      return MlirOptMain(argc, argv, inputPath, outputPath, registry);

    std::unique_ptr<llvm::MemoryBuffer> input = readInput(inputPath);
    keepLocations(*input);
    std::string output;
    llvm::raw_string_ostream stream(output);
    if (failed(MlirOptMain(stream, std::move(input), registry, config)))
      return failure();
    writeOutput(outputPath, output);
    return success();
  });
}
