#ifndef TUNER_TRANSFORMS_PASSES_TD
#define TUNER_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def AdoptFunctionPass : Pass<"adopt-function", "::mlir::ModuleOp"> {
  let summary = "Turn a marked function of any dialect into a program";
  let description = [{
    Every pass that needs a program does this first. The function describes one
    micro-batch, has one block, and carries these attributes.

    | Attribute | On | Meaning |
    |---|---|---|
    | `tuner.parameter = "name"` | an argument | A weight, by its name in the weights file. |
    | `tuner.frozen`, `tuner.no_decay` | such an argument | As on a `tuner.parameter`. |
    | `tuner.input = "name"` | an argument | Rows of the data. An unmarked argument is the input `argN`. |
    | `tuner.seed` | an argument | A `tensor<f32>` by which the function multiplies all gradients. A loss scaler needs one. |
    | `tuner.loss` | a result | What `tuner.minimize` takes. |
    | `tuner.count` | a result | The count that goes with it. |
    | `tuner.gradient = "name"` | a result | That parameter's gradient, of the sum of the loss's elements. |
    | `tuner.assign = "name"` | a result | That frozen parameter's next value. |
    | `tuner.optimizer`, `tuner.loss_scaler` | the function | As on a program. |

    With no gradient among the results, the ops need derivatives. With them, an
    op that has no `tuner.role` is backward if only gradients depend on it.

    ```mlir
    func.func @step(%w: tensor<4xf32> {tuner.parameter = "w"}, %x: tensor<4xf32>)
        -> (tensor<4xf32> {tuner.loss}, tensor<4xf32> {tuner.gradient = "w"}) {
      %y = arith.mulf %w, %x : tensor<4xf32>
      return %y, %x : tensor<4xf32>, tensor<4xf32>
    }
    ```

    becomes

    ```mlir
    tuner.parameter @w : tensor<4xf32>
    tuner.program @step(%arg1: tensor<4xf32>) optimizer <adamw> {
      %0 = tuner.read @w : tensor<4xf32>
      %1 = tuner.seed
      %2 = arith.mulf %0, %arg1 : tensor<4xf32>
      %3 = tuner.broadcast %1 dims = [] : tensor<f32> to tensor<4xf32>
      %4 = tuner.mul %arg1, %3 : tensor<4xf32>
      tuner.gradient @w, %4 : tensor<4xf32>
      tuner.minimize %2 : tensor<4xf32>
    }
    ```
  }];
  let dependentDialects = ["::tuner::TunerDialect"];
}

def AutodiffPass : Pass<"autodiff", "::mlir::ModuleOp"> {
  let summary = "Append the backward pass to a program";
  let description = [{
    Differentiates the loss of the module's `tuner.program` in reverse mode.
    Each op supplies its rule through `DifferentiableOpInterface`. Only ops on a
    path from a trainable parameter to the loss get backward work, and such an
    op without a rule is an error. A differentiated program is left as it is.

    New ops have the backward role, and share a `tuner.origin` number with the
    forward op that they derive from. Each use of a parameter ends in its own
    `tuner.gradient`.

    ```mlir
    %w = tuner.read @w : tensor<4xf32>
    %y = tuner.mul %x, %w : tensor<4xf32>
    tuner.minimize %y : tensor<4xf32>
    ```

    gains, before its terminator and without showing the attributes,

    ```mlir
    %seed = tuner.seed
    %dy = tuner.broadcast %seed dims = [] : tensor<f32> to tensor<4xf32>
    %dw = tuner.mul %dy, %x : tensor<4xf32>
    tuner.gradient @w, %dw : tensor<4xf32>
    ```
  }];
  let dependentDialects = ["::tuner::TunerDialect"];
}

def RaisePass : Pass<"raise-composites", "::mlir::ModuleOp"> {
  let summary = "Recognise norms, activations and attention in primitive ops";
  let description = [{
    Replaces the spelled-out forms that exporters write by `tuner.layer_norm`,
    `tuner.rms_norm`, `tuner.batch_norm`, `tuner.gelu`, `tuner.silu` and
    `tuner.attention`, and moves biases into contractions. What it does not
    recognise stays as it is. The importer runs it on every model.

    ```mlir
    %s = tuner.sigmoid %x : tensor<4xf32>
    %y = tuner.mul %x, %s : tensor<4xf32>
    ```

    becomes

    ```mlir
    %y = tuner.silu %x : tensor<4xf32>
    ```
  }];
}

def TensorParallelPass : Pass<"tensor-parallel", "::mlir::ModuleOp"> {
  let summary = "Divide layers among ranks, by the ops' factor maps";
  let description = [{
    Turns a forward program into that of one of `degree` ranks. It follows each
    index that a weight is summed over through the ops' factor maps. If one
    contraction makes that index, another sums it away and no op between them
    needs it whole, the ranks divide it: attention heads, the width of an MLP,
    the channels between two convolutions. The vocabulary of the embedding and
    the classes of a cross entropy are divided too. An index that `degree` does
    not divide is padded. A remark (`--remarks-filter=tensor-parallel`) shows each.

    With `sequence-parallel`, the ranks divide the tokens for the norms and
    residual sums between those parts, and keep only their own for backward.

    ```mlir
    %h = tuner.matmul %x, %up : (tensor<4x8xf32>, tensor<8x32xf32>) -> tensor<4x32xf32>
    %y = tuner.matmul %h, %down : (tensor<4x32xf32>, tensor<32x8xf32>) -> tensor<4x8xf32>
    ```

    becomes, with `degree=2` and an `%x` that earlier layers make,

    ```mlir
    %0 = tuner.fan_out %x over tensor : tensor<4x8xf32>
    %h = tuner.matmul %0, %up : (tensor<4x8xf32>, tensor<8x16xf32>) -> tensor<4x16xf32>
    %1 = tuner.matmul %h, %down : (tensor<4x16xf32>, tensor<16x8xf32>) -> tensor<4x8xf32>
    %y = tuner.all_reduce %1 over tensor : tensor<4x8xf32>
    ```
  }];
  let dependentDialects = ["::tuner::TunerDialect"];
  let options = [
    Option<"degree", "degree", "int64_t", "0", "Ranks that divide the layers">,
    Option<"sequenceParallel", "sequence-parallel", "bool", "false",
           "Divide the tokens between the divided layers">
  ];
}

//===----------------------------------------------------------------------===//
// Declarations
//===----------------------------------------------------------------------===//

// A pass that only changes what the program declares, as `example` shows.
class DeclarationPass<string name, string text, string example, string result>
    : Pass<name, "::mlir::ModuleOp"> {
  let description = text # [{
    With `--}] # name # example # "` the program has `" # result # [{`,
    which takes effect when the plan is built.
  }];
  let dependentDialects = ["::tuner::TunerDialect"];
}

defvar BucketSize = Option<"bucketSize", "bucket-size", "std::string", "\"32MiB\"",
                           "The most that one collective carries, unless one "
                           "tensor is larger">;

def DataParallelPass : DeclarationPass<"data-parallel", [{
    Each of `degree` replicas takes its own rows. They add up their gradients in
    buckets, each of which starts as soon as the last backward job has finished
    its gradients.
  }], "=degree=4", "#tuner.data_parallel<degree = 4>"> {
  let summary = "Run replicas that add up their gradients";
  let options = [Option<"degree", "degree", "int64_t", "0", "Replicas">, BucketSize];
}

def ZeroShardingPass : DeclarationPass<"zero-sharding", [{
    Each of `degree` replicas takes its own rows, and keeps and updates an even,
    flat share of every parameter and of its optimizer state.

    | Stage | Weights are gathered | Gradients are scattered |
    |---|---|---|
    | 1 | once a step | once a step |
    | 2 | once a step | in each backward job, block by block |
    | 3 | in each job, block by block | as in stage 2 |
  }], "=\"degree=4 stage=2\"", "#tuner.sharding<degree = 4, stage = 2>"> {
  let summary = "Run replicas that divide optimizer state, gradients and weights";
  let options = [
    Option<"degree", "degree", "int64_t", "0", "Replicas">,
    Option<"stage", "stage", "int64_t", "1", "How much they divide: 1, 2 or 3">,
    BucketSize
  ];
}

def FP16AllReducePass : DeclarationPass<"fp16-allreduce", [{
    Replicas round their gradients to f16 to exchange them, add them up in f32,
    and round the sum.
  }], "", "#tuner.fp16_allreduce"> {
  let summary = "Halve the bytes of the gradients that replicas exchange";
}

def GradientMergePass : DeclarationPass<"gradient-merge", [{
    A step runs the pipeline's schedule `steps` times, on different rows, before
    its one update. Replicas synchronize once. Without `average` the gradient is
    `steps` times that of the step's mean loss.
  }], "=steps=4", "#tuner.gradient_merge<steps = 4>"> {
  let summary = "Add up the gradients of several rounds before an update";
  let options = [
    Option<"steps", "steps", "int64_t", "0", "Rounds in a step">,
    Option<"average", "average", "bool", "true", "Divide by the number of rounds">
  ];
}

def ClipGradientsPass : DeclarationPass<"clip-gradients", [{
    Multiplies all gradients by `min(1, norm / (n + 1e-6))`, as PyTorch does,
    where `n` is the norm of the unscaled gradients of the whole model.
  }], "=norm=1", "#tuner.gradient_clip<norm = 1.000000e+00>"> {
  let summary = "Limit the norm of all gradients together";
  let options = [Option<"norm", "norm", "double", "0", "The largest norm">];
}

def LRSchedulePass : DeclarationPass<"lr-schedule", [{
    Update `t`, counted from 1, multiplies the learning rate by `t / warmup-steps`
    during the warm-up. Then the factor falls from 1 to `final-ratio`: until
    `total-steps` along a line or half a cosine, or as
    `sqrt(max(warmup-steps, 1) / t)`.
    A step that the loss scaler skips does not count.
  }], "=warmup-steps=100", "#tuner.lr_schedule<decay = constant, warmup_steps = 100>"> {
  let summary = "Warm the learning rate up, and let it decay";
  let options = [
    Option<"warmupSteps", "warmup-steps", "int64_t", "0", "Updates of warm-up">,
    Option<"decay", "decay", "std::string", "\"constant\"",
           "constant, linear, cosine or inverse-sqrt">,
    Option<"totalSteps", "total-steps", "int64_t", "0",
           "The update at which a linear or cosine decay ends">,
    Option<"finalRatio", "final-ratio", "double", "0",
           "The share of the learning rate at which the decay ends">
  ];
}

defvar Exclude = ListOption<"exclude", "exclude", "std::string",
    "Parameters without weight decay, by the end of their name or by glob">;

def LarsPass : DeclarationPass<"lars", [{
    Replaces `momentum`. Each tensor has the rate
    `lr * coefficient * |w| / (|g| + decay * |w| + epsilon)`, or `lr` unless the
    decay and both norms are positive, and `v = momentum * v + rate * (g + decay * w)`
    is taken from `w`.
  }], "", "optimizer <lars, ...>"> {
  let summary = "Scale each tensor's momentum update by its norms";
  let options = [
    Option<"coefficient", "coefficient", "double", "0.001", "The trust coefficient">,
    Option<"weightDecay", "weight-decay", "double", "0.0005", "The weight decay">,
    Option<"epsilon", "epsilon", "double", "0", "Guards the division">,
    Exclude
  ];
}

def LambPass : DeclarationPass<"lamb", [{
    Replaces `adam` or `adamw`. With `r` Adam's direction plus `decay * w`, each
    tensor moves by `lr * r * |w| / |r|`, or by `lr * r` if a norm is 0.
  }], "", "optimizer <lamb, ...>"> {
  let summary = "Scale each tensor's Adam update by its norms";
  let options = [
    Option<"weightDecay", "weight-decay", "double", "0.01", "The weight decay">,
    Exclude
  ];
}

def LocalSGDPass : DeclarationPass<"local-sgd", [{
    Each data-parallel replica trains on its own rows. They average their weights,
    but not their optimizer state, after each update up to `begin-step` and then
    after every `steps`. With `adaptive`, each later average sets the interval to
    `ceil(sqrt(steps * (lr1 / lr) * (L / L1)))`, within [1, 16], where `L` is the
    replicas' mean loss, and `lr1` and `L1` are those of the first update.
  }], "=steps=4", "#tuner.localsgd<steps = 4>"> {
  let summary = "Average the replicas' weights now and then, and no gradients";
  let options = [
    Option<"steps", "steps", "int64_t", "1", "Updates between two averages">,
    Option<"beginStep", "begin-step", "int64_t", "1",
           "Average after every update up to this one">,
    Option<"adaptive", "adaptive", "bool", "false",
           "Adapt the interval to the loss and the learning rate">
  ];
}

def DGCPass : DeclarationPass<"dgc", [{
    Deep gradient compression, for `momentum` and data-parallel replicas. Each
    keeps `u = momentum * u + g` and `v += u`, exchanges the largest
    `1 - sparsity` share of `v` by magnitude, and clears those entries in both.
    The first `rampup-begin-step` updates, and small parameters, are dense. The
    list of sparsities is then walked over `rampup-steps` updates.
  }], "", "#tuner.dgc<...>"> {
  let summary = "Exchange only the largest entries of the gradients";
  let options = [
    Option<"beginStep", "rampup-begin-step", "int64_t", "0", "Dense updates at first">,
    Option<"rampupSteps", "rampup-steps", "int64_t", "1",
           "Updates over which to walk the sparsities">,
    ListOption<"sparsity", "sparsity", "double",
               "The shares of entries to hold back (default: 0.999)">,
    Option<"minElements", "min-elements", "int64_t", "16384",
           "Smaller parameters stay dense">
  ];
}

#endif // TUNER_TRANSFORMS_PASSES_TD
