// Each interface buys one of tuner's services, and any may be left out.

include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tuner/IR/Interfaces.td"
include "tuner/Precision/Interfaces.td"

def Mini_Dialect : Dialect {
  let name = "mini";
  let cppNamespace = "::mini";
  let dependentDialects = ["::tuner::TunerDialect"];
}

// An op that decomposes can be costed, exported and run by tuner.
class Mini_Op<string mnemonic, list<Trait> traits>
    : Op<Mini_Dialect, mnemonic,
         [Pure, DeclareOpInterfaceMethods<DecomposableOpInterface>] # traits>;

defvar Floats = StaticShapeTensorOf<[F32, BF16, F16]>;
defvar Differentiable = DeclareOpInterfaceMethods<DifferentiableOpInterface>;

def Mini_DenseOp : Mini_Op<"dense", [
    Differentiable,                                    // --autodiff
    HasPrecision<"Contraction">,                       // --amp-bf16, --amp-fp16
    DeclareOpInterfaceMethods<ContractionOpInterface>, // --pipeline-split's cuts
    AllElementTypesMatch<["input", "weight"]>]> {
  let summary = "`[rows, in]` times `[in, out]`, summed in f32";
  let arguments = (ins Floats:$input, Floats:$weight);
  let results = (outs Floats:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def Mini_SoftsignOp : Mini_Op<"softsign",
    [Differentiable, HasPrecision<"Follow">, SameOperandsAndResultType]> {
  let summary = "`x / (1 + |x|)`";
  let arguments = (ins Floats:$input);
  let results = (outs Floats:$result);
  let assemblyFormat = "$input attr-dict `:` type($result)";
}

def Mini_SquaredErrorOp : Mini_Op<"squared_error",
    [Differentiable, HasPrecision<"Follow", [], "Raises", "ExtraBlack">,
     SameOperandsAndResultType]> {
  let summary = "`(output - target)^2`";
  let arguments = (ins Floats:$output, Floats:$target);
  let results = (outs Floats:$result);
  let assemblyFormat = "operands attr-dict `:` type($result)";
}
