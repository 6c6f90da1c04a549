#ifndef TUNER_PIPELINE_PASSES_TD
#define TUNER_PIPELINE_PASSES_TD

include "mlir/Pass/PassBase.td"

def PipelineSplitPass : Pass<"pipeline-split", "::mlir::ModuleOp"> {
  let summary = "Cut a program into sub-programs and a plan of jobs";
  let description = [{
    Replaces the module's `tuner.program`, which it differentiates first if need
    be, by `tuner.subprogram`s and one `tuner.plan`.

    If forward ops carry `tuner.stage = N`, the cuts follow them: an op without
    one stays in the stage of the annotated op before it, or of its operands if
    that is later. Otherwise the cuts make the largest stage's forward and
    backward FLOPs as small as can be and, among such cuts, send the fewest
    bytes. Every stage then holds a contraction, so a program cannot have more
    stages than contractions. `stages=1` ignores annotations.

    A value goes straight from the stage that makes it to each stage that uses
    it. A trainable parameter that several stages use belongs to the first,
    which sends it out at the start of a step and collects its gradients at the
    end. What the program declares, such as replicas or clipping, becomes jobs.

    With `stages=2 micro-batches=2`, the last stage's jobs are

    ```mlir
    tuner.job %count micro_batch 0
    tuner.job %count micro_batch 1
    tuner.receive %activation from 0 channel 0 micro_batch 0
    tuner.job %forward micro_batch 0
    tuner.job %backward micro_batch 0
    tuner.send %activation_0 to 0 channel 1 micro_batch 0
    // The same four for micro-batch 1.
    tuner.job %optimizer
    ```
  }];
  let options = [
    Option<"stages", "stages", "int64_t", "0",
           "Pipeline stages (0, the default: as annotated, else 1)">,
    Option<"microBatches", "micro-batches", "int64_t", "0",
           "Micro-batches in a step (0, the default: as many as stages)">,
    Option<"schedule", "schedule", "std::string", "\"1f1b\"",
           "Order of the jobs: 1f1b, or fthenb (also called gpipe)">
  ];
}

def RecomputePass : Pass<"recompute", "::mlir::ModuleOp"> {
  let summary = "Repeat forward ops in the backward pass, in place of saving values";
  let description = [{
    Differentiates the program if need be, and cuts its forward ops into
    segments. What passes from one segment to another is saved. The rest is made
    again, by copies with the same precision and random keys and without effects.

    By default the segments are the model's repeated blocks. `checkpoints` ends
    one after each named node or module. What follows the last is not repeated,
    since backward starts there.

    `memory-limit` only declares `#tuner.recompute`. When the plan is built, each
    stage then repeats as little as lets it fit: first the ops that free the most
    bytes for their time, in the earliest blocks.

    ```mlir
    %h = tuner.tanh %x : tensor<4xf32>
    %dw = tuner.mul %dy, %h : tensor<4xf32>
    ```

    has, if `%h` is within a segment and `%x` comes from outside,

    ```mlir
    %0 = tuner.barrier %x {tuner.role = #tuner.role<recompute>} : tensor<4xf32>
    %1 = tuner.tanh %0 {tuner.origin = 0, tuner.role = #tuner.role<recompute>} : tensor<4xf32>
    %dw = tuner.mul %dy, %1 : tensor<4xf32>
    ```
  }];
  let options = [
    ListOption<"checkpoints", "checkpoints", "std::string",
               "Nodes or modules, by name or glob, whose outputs are saved">,
    Option<"memoryLimit", "memory-limit", "std::string", "",
           "The most memory that a rank may need, such as 80GiB">
  ];
}

#endif // TUNER_PIPELINE_PASSES_TD
