#ifndef TUNER_TRANSFORMS_PASSES_TD
#define TUNER_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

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

#endif // TUNER_TRANSFORMS_PASSES_TD
