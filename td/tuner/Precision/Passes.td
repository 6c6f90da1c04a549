#ifndef TUNER_PRECISION_PASSES_TD
#define TUNER_PRECISION_PASSES_TD

include "mlir/Pass/PassBase.td"

def AmpBF16Pass : Pass<"amp-bf16", "::mlir::ModuleOp"> {
  let summary = "Run contractions in bf16, with f32 weights and accumulation";
  let description = [{
    Rewrites every function-like op, in any dialect, by the precision class
    that each op reports through `PrecisionOpInterface`:

    | Class | Examples | Operands | Result |
    |---|---|---|---|
    | Contraction | matmul, convolution, attention | bf16 | as its users need |
    | Tolerant | norms, softmax, losses, sums | as they arrive | as its users need |
    | Follow | add, relu, transpose | bf16 if all arrive so | as the operands |
    | none | exp, div, unknown ops | unchanged | unchanged |

    A constant counts as bf16 only if bf16 holds it exactly. Signatures and
    parameters keep their types, so the weights that the optimizer updates stay
    f32. The pass works before or after `--autodiff`, and must come before
    `--pipeline-split`.

    ```mlir
    %y = tuner.matmul %x, %w : (tensor<4x8xf32>, tensor<8x2xf32>) -> tensor<4x2xf32>
    ```

    becomes

    ```mlir
    %0 = tuner.cast %x : tensor<4x8xf32> to tensor<4x8xbf16>
    %1 = tuner.cast %w : tensor<8x2xf32> to tensor<8x2xbf16>
    %y = tuner.matmul %0, %1 : (tensor<4x8xbf16>, tensor<8x2xbf16>) -> tensor<4x2xf32>
    ```
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

#endif // TUNER_PRECISION_PASSES_TD
