#ifndef TUNER_PIPELINE_PASSES_TD
#define TUNER_PIPELINE_PASSES_TD

include "mlir/Pass/PassBase.td"

def PipelineSplitPass : Pass<"pipeline-split", "::mlir::ModuleOp"> {
  let summary = "Cut a program into sub-programs and a plan of jobs";
  let description = [{
    Replaces the module's `tuner.program`, which it differentiates first if need
    be, by `tuner.subprogram`s and one `tuner.plan`. A plain function will do if
    it is marked as `--adopt-function` says.

    The model is cut into `stages` times `chunks` chunks, and the schedule says
    which stage runs which, and in what order. Where it splits a backward pass, the
    contractions that only make gradients of weights become a job of their own.

    If forward ops carry `tuner.stage = N`, the cuts follow them: an op without
    one stays in the chunk of the annotated op before it, or of its operands if
    that is later. A single chunk ignores annotations. Otherwise a named schedule
    makes the largest chunk's forward and backward FLOPs as small as can be and,
    among such cuts, sends the fewest bytes. `schedule=auto` chooses cuts,
    placement, order and recompute together, by the predicted time of a step.

    A backward op goes with the forward op that it was derived from. One that
    was given goes by its annotation, or else to the last chunk that has all of
    its operands.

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
  let dependentDialects = ["::tuner::TunerDialect"];
  let options = [
    Option<"stages", "stages", "int64_t", "0",
           "Pipeline stages (0, the default: as annotated, else 1)">,
    Option<"microBatches", "micro-batches", "int64_t", "0",
           "Micro-batches in a step (0, the default: as many as stages)">,
    Option<"chunks", "chunks", "int64_t", "0",
           "Pieces of the model on each stage, and under auto the most "
           "(0, the default: the schedule's own)">,
    Option<"schedule", "schedule", "std::string", "",
           "1f1b (the default), fthenb, eager-1f1b, vpp, zb-h1, zb-v or auto">,
    Option<"scheduleFile", "schedule-file", "std::string", "",
           "A schedule in PyTorch's CSV format">,
    Option<"cuts", "cuts", "std::string", "\"any\"",
           "any; blocks, for a framework; or even, for as many blocks in each chunk">,
    Option<"memoryLimit", "memory-limit", "std::string", "",
           "The most memory that a rank may need (default: the device's)">,
    Option<"looped", "looped", "bool", "false",
           "Keep auto to chunks that go round the stages, as Megatron's do">,
    Option<"effort", "effort", "double", "1", "Multiplies the work of auto's search">
  ];
}

def CheckPlanPass : Pass<"check-plan", "::mlir::ModuleOp"> {
  let summary = "Check that each rank of a plan fits its memory";
  let description = [{
    The verifier refuses any plan that is incomplete, uses a slot too early or
    deadlocks. This pass adds the check that needs the memory plan, and changes
    nothing. For a rank that does not fit it says

    ```
    error: a rank of stage 0 needs 91.2 GiB, which is 16.7 GiB more than the limit of 74.5 GiB
    ```
  }];
  let options = [
    Option<"memoryLimit", "memory-limit", "std::string", "",
           "The most memory that a rank may need (default: the plan's, or else the device's)">
  ];
}

def AttachProfilePass : Pass<"attach-profile", "::mlir::ModuleOp"> {
  let summary = "Have predictions use the times that tuner-run measured";
  let description = [{
    Puts the file that `tuner-run --profile` wrote on the module, as
    `tuner.profile = {"matmul 5c1e..." = array<f64: seconds, FLOPs, bytes>}`.
    A launch that is not in it is estimated at the rates of those that are.
  }];
  let options = [Option<"file", "file", "std::string", "", "The profile">];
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
  let dependentDialects = ["::tuner::TunerDialect"];
  let options = [
    ListOption<"checkpoints", "checkpoints", "std::string",
               "Nodes or modules, by name or glob, whose outputs are saved">,
    Option<"memoryLimit", "memory-limit", "std::string", "",
           "The most memory that a rank may need, such as 80GiB">
  ];
}

#endif // TUNER_PIPELINE_PASSES_TD
