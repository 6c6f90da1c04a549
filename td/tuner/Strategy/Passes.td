#ifndef TUNER_STRATEGY_PASSES_TD
#define TUNER_STRATEGY_PASSES_TD

include "mlir/Pass/PassBase.td"

def StrategyPass : Pass<"strategy", "::mlir::ModuleOp"> {
  let summary = "Run the passes that a strategy file asks for, in a valid order";
  let description = [{
    Reads JSON, YAML or prototxt with the fields of Paddle's
    `DistributedStrategy`, builds a pass pipeline, and runs it on the module's
    `tuner.program`. It applies every method that the file turns on, or says
    which cannot apply, or which two conflict, and why.

    ```yaml
    amp: true
    amp_configs: {use_pure_bf16: true}
    pipeline_configs: {accumulate_steps: 4}
    hybrid_configs: {pp_degree: 2}
    ```

    runs

    ```
    builtin.module(amp-bf16{level=O2},pipeline-split{stages=2 micro-batches=4 schedule=1f1b})
    ```
  }];
  let options = [
    Option<"file", "file", "std::string", "",
           "A strategy in JSON, YAML or Paddle's prototxt">,
    Option<"ranks", "ranks", "int64_t", "0",
           "The job's ranks, of which a dp_degree of -1 takes what is left">,
    Option<"keepsCompatible", "keep-compatible", "bool", "false",
           "Keep the largest compatible set of methods, and report the rest">,
    Option<"shouldPrint", "print", "bool", "false",
           "Print the pipeline to standard error, as --pass-pipeline takes it">,
    Option<"isDryRun", "dry-run", "bool", "false",
           "Print the pipeline and do not run it">,
    Option<"save", "save", "std::string", "",
           "Write the strategy that is applied to this file, as JSON">
  ];
}

#endif // TUNER_STRATEGY_PASSES_TD
