#ifndef TUNER_PRECISION_PASSES_TD
#define TUNER_PRECISION_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar AmpOptions = [
  Option<"level", "level", "std::string", "\"O1\"",
         "OD: white ops alone; O1: gray ones too where that is safe; O2: all "
         "but extra-black ones">,
  ListOption<"allow", "allow", "std::string",
             "Ops, by our names or Paddle's, that join the white list">,
  ListOption<"deny", "deny", "std::string", "Ops that stay f32 at every level">,
  ListOption<"denyNames", "deny-names", "std::string",
             "Nodes, modules, inputs or parameters, by name or glob: the ops "
             "that read or write them stay f32">,
  Option<"ranges", "ranges", "std::string", "",
         "File from tuner-run --record-ranges: what would not fit stays f32">,
  Option<"policy", "policy", "std::string", "",
         "Rules for ops without the precision interface: a file, or stablehlo">,
  ListOption<"narrowSignatures", "narrow-signatures", "std::string",
             "Functions whose f32 arguments and results become narrow">,
  Option<"explain", "explain", "bool", "false",
         "Print each op's precision and the reason to standard error">
];

class AmpPass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def AmpBF16Pass : AmpPass<"amp-bf16"> {
  let summary = "Run contractions in bf16, with f32 weights and accumulation";
  let description = [{
    Rewrites every function, in any dialect, by what each op reports through
    `PrecisionOpInterface` or, failing that, by its rule in the `policy`. The
    lists, the attached device and an analysis of magnitudes fix the precision
    of some ops. A minimum cut gives the others the precision that casts and
    saves the fewest bytes.

    Parameters keep their types, so the weights that the optimizer updates stay
    f32. So do public signatures, but for those in `narrow-signatures`. The pass
    works before or after `--autodiff`, and must come before `--recompute` and
    `--pipeline-split`. A second run changes nothing.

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
  let options = AmpOptions;
}

def AmpFP16Pass : AmpPass<"amp-fp16"> {
  let summary = "Run contractions in fp16, with a scaled loss";
  let description = [{
    Like `--amp-bf16`, and declares a `loss_scaler` on each `tuner.program` that
    then computes in fp16. The scaler's options have Paddle's names and
    PyTorch's defaults. If none is given, a declared scaler stays.
  }];
  let options = !listconcat(AmpOptions, [
    Option<"initialScale", "init-loss-scaling", "double", "65536",
           "The loss scale of the first step">,
    Option<"isDynamic", "use-dynamic-loss-scaling", "bool", "true",
           "Adapt the scale; a constant scale of 1 means no scaler">,
    Option<"growthInterval", "incr-every-n-steps", "int64_t", "2000",
           "Steps in a row without an overflow after which the scale grows">,
    Option<"backoffInterval", "decr-every-n-nan-or-inf", "int64_t", "1",
           "Overflows in a row after which the scale shrinks">,
    Option<"growth", "incr-ratio", "double", "2", "The factor of growing">,
    Option<"backoff", "decr-ratio", "double", "0.5", "The factor of shrinking">
  ]);
}

#endif // TUNER_PRECISION_PASSES_TD
