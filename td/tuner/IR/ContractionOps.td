#ifndef TUNER_IR_CONTRACTIONOPS_TD
#define TUNER_IR_CONTRACTIONOPS_TD

include "tuner/IR/OpBase.td"

class Tuner_ContractionOp<string mnemonic, list<string> precisionOverrides,
                          list<Trait> traits>
    : Tuner_ComputeOp<mnemonic, !listconcat([
        DeclareOpInterfaceMethods<ContractionOpInterface>,
        HasPrecision<"Contraction", precisionOverrides>], traits)> {
  let hasVerifier = 1;
}

def Tuner_MatmulOp : Tuner_ContractionOp<"matmul", ["isOperandNarrowable"],
    [Differentiable, HasFactors, AllElementTypesMatch<["lhs", "rhs"]>]> {
  let summary = "Multiplies matrices, and adds an optional bias to each row";
  let description = [{
    Multiplies `[..., M, K]` by `[..., K, N]`, or every row of `[..., K]` by one
    `[K, N]` matrix. `transpose_lhs` and `transpose_rhs` say that the last two
    axes of that operand are stored the other way round. Products and the bias
    accumulate in f32, and round once, to the result type.

    Constraints: (C1) both operands have rank 2 or more. (C2) They have the same
    leading axes, or `rhs` has none and `lhs` is not transposed. (C3) Their
    contracted axes agree. (C4) The result is `[..., M, N]`. (C5) The bias is
    `[N]`.

    Example: `%y = tuner.matmul %x, %w bias %b transpose_rhs : (tensor<8x16xbf16>, tensor<4x16xbf16>, tensor<4xf32>) -> tensor<8x4xf32>`
  }];
  let arguments = (ins Tuner_Floats:$lhs, Tuner_Floats:$rhs,
                       Optional<Tuner_Floats>:$bias, UnitAttr:$transpose_lhs,
                       UnitAttr:$transpose_rhs);
  let results = (outs Tuner_Floats:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs (`bias` $bias^)? (`transpose_lhs` $transpose_lhs^)?
    (`transpose_rhs` $transpose_rhs^)? attr-dict `:`
    functional-type(operands, results)
  }];
  let hasCanonicalizer = 1;
  let extraClassDeclaration = [{
    /// The size of the contracted axis.
    int64_t getDepth();
  }];
}

defvar WindowAttrs = (ins DenseI64ArrayAttr:$strides,
                          DenseI64ArrayAttr:$dilations,
                          DenseI64ArrayAttr:$pads_before,
                          DenseI64ArrayAttr:$pads_after);
defvar WindowFormat = [{
  `strides` `=` $strides `dilations` `=` $dilations
  `pads` `=` $pads_before `,` $pads_after
}];
defvar WindowAccessor = [{
  Window getWindow() {
    return {getStrides(), getDilations(), getPadsBefore(), getPadsAfter()};
  }
}];

class Tuner_ConvolutionLikeOp<string mnemonic, dag tensors, string format,
                              list<string> precisionOverrides,
                              list<Trait> traits>
    : Tuner_ContractionOp<mnemonic, precisionOverrides, traits> {
  let arguments = !con(tensors, WindowAttrs,
                       (ins DefaultValuedAttr<Tuner_IntAttr, "1">:$groups));
  let results = (outs Tuner_Floats:$result);
  let assemblyFormat = !strconcat(format, WindowFormat) # [{
    (`groups` `=` $groups^)? attr-dict `:` functional-type(operands, results)
  }];
  let extraClassDeclaration = WindowAccessor;
}

def Tuner_ConvolutionOp : Tuner_ConvolutionLikeOp<"convolution",
    (ins Tuner_Floats:$input, Tuner_Floats:$filter,
         Optional<Tuner_Floats>:$bias),
    "$input `,` $filter (`bias` $bias^)?", ["isOperandNarrowable"],
    [Differentiable, HasFactors, AllElementTypesMatch<["input", "filter"]>]> {
  let summary = "Cross-correlates `[N, C, ...]` with `[F, C / groups, ...]`";
  let description = [{
    Pads with zeros, accumulates in f32 and adds the optional bias to each of
    the `F` channels of the result.

    Constraints: (C1) there are 1 to 3 spatial axes, and each list has an entry
    for each. (C2) Strides and dilations are positive, and pads not negative.
    (C3) `groups` divides `F`, and the filter has `C / groups` channels. (C4)
    The result has an element for each position of the window. (C5) The bias is
    `[F]`.

    Example: `%y = tuner.convolution %x, %w strides = [2] dilations = [1] pads = [1], [1] : (tensor<8x3x32xf32>, tensor<16x3x3xf32>) -> tensor<8x16x16xf32>`
  }];
  let hasFolder = 1;
}

let description = [{
  The attributes and constraints are those of `tuner.convolution`.
}] in {
def Tuner_ConvolutionInputGradOp : Tuner_ConvolutionLikeOp<
    "convolution_input_grad", (ins Tuner_Floats:$gradient, Tuner_Floats:$filter),
    "$gradient `,` $filter", [],
    [Differentiable, AllElementTypesMatch<["gradient", "filter"]>]> {
  let summary = "The gradient of a convolution's input: a transposed convolution";
}
def Tuner_ConvolutionFilterGradOp : Tuner_ConvolutionLikeOp<
    "convolution_filter_grad", (ins Tuner_Floats:$gradient, Tuner_Floats:$input),
    "$gradient `,` $input", [], [AllElementTypesMatch<["gradient", "input"]>]> {
  let summary = "The gradient of a convolution's filter";
}
}

// Pools are white for fp16 alone: bf16's rounding makes ties that misdirect the
// gradient, which is worth it only if the input is narrow anyway.
class Tuner_PoolLikeOp<string mnemonic, dag tensors, string format,
                       list<Trait> traits = []>
    : Tuner_ComputeOp<mnemonic, !listconcat(
        [SameOperandsAndResultElementType,
         HasPrecision<"Follow", [], "Clamps", fp16 = "White">], traits)> {
  let arguments = !con(tensors, (ins DenseI64ArrayAttr:$size), WindowAttrs);
  let results = (outs Tuner_Floats:$result);
  let assemblyFormat = !strconcat(format, " `size` `=` $size ", WindowFormat,
    "attr-dict `:` functional-type(operands, results)");
  let extraClassDeclaration = WindowAccessor;
  let hasVerifier = 1;
}

def Tuner_MaxPoolOp : Tuner_PoolLikeOp<"max_pool", (ins Tuner_Floats:$input),
                                       "$input", [Differentiable, HasFactors]> {
  let summary = "The largest element in each window of `[N, C, ...]`";
  let description = [{
    Padding never wins. Constraints: (C1), (C2) and (C4) of `tuner.convolution`.

    Example: `%y = tuner.max_pool %x size = [2] strides = [2] dilations = [1] pads = [0], [0] : (tensor<8x3x32xf32>) -> tensor<8x3x16xf32>`
  }];
}

def Tuner_MaxPoolGradOp : Tuner_PoolLikeOp<"max_pool_grad",
    (ins Tuner_Floats:$gradient, Tuner_Floats:$input), "$gradient `,` $input",
    [AllTypesMatch<["input", "result"]>]> {
  let summary = "Sends each window's gradient to its first maximum";
  let description = [{
    The attributes and constraints are those of `tuner.max_pool`.
  }];
}

defvar AttentionOptions = (ins Optional<Tuner_Floats>:$bias,
                               Optional<Tuner_Booleans>:$mask,
                               Tuner_RealAttr:$scale, UnitAttr:$causal);
defvar AttentionFormat = [{
  (`bias` $bias^)? (`mask` $mask^)? `scale` `=` $scale (`causal` $causal^)?
  attr-dict `:` functional-type(operands, results)
}];

def Tuner_AttentionOp : Tuner_ContractionOp<"attention",
    ["isOperandNarrowable"], [Differentiable, HasFactors, AttrSizedOperandSegments,
     AllElementTypesMatch<["query", "key", "value"]>]> {
  let summary = "`softmax(scale * query key' + bias) value`, for each head";
  let description = [{
    The query is `[B, S, H, D]`, the key `[B, T, G, D]` and the value
    `[B, T, G, E]`; each run of `H / G` query heads shares one of the `G` heads.
    Query `s` sees key `t` where `mask` is true and, with `causal`, `t <= s`. A
    query that sees nothing gives zeros. Scores and softmax are f32.

    Constraints: (C1) the operands have those shapes, and `G` divides `H`. (C2)
    `bias` and `mask` are `[B, H, S, T]`, or of size 1 on any of these axes.
    (C3) The result is `[B, S, H, E]` and `logsumexp` is `[B, H, S]`.

    Example: `%y, %lse = tuner.attention %q, %k, %v scale = 0.25 causal : (tensor<2x8x4x16xf32>, tensor<2x8x2x16xf32>, tensor<2x8x2x16xf32>) -> (tensor<2x8x4x16xf32>, tensor<2x4x8xf32>)`
  }];
  let arguments = !con((ins Tuner_Floats:$query, Tuner_Floats:$key,
                            Tuner_Floats:$value), AttentionOptions);
  let results = (outs Tuner_Floats:$result, Tuner_F32s:$logsumexp);
  let assemblyFormat =
    !strconcat("$query `,` $key `,` $value", AttentionFormat);
}

def Tuner_AttentionGradOp : Tuner_ContractionOp<"attention_grad",
    ["isOperandNarrowable", "isResultNarrowable"], [AttrSizedOperandSegments,
     AllElementTypesMatch<["gradient", "query", "key", "value"]>]> {
  let summary = "The gradients of an attention's operands";
  let description = [{
    Recomputes the probabilities from `logsumexp`. The optional fourth result is
    the gradient of the `[B, H, S, T]` scores, from which the bias's follows.
    The attributes and constraints are those of `tuner.attention`.
  }];
  let arguments = !con((ins Tuner_Floats:$gradient, Tuner_Floats:$query,
                            Tuner_Floats:$key, Tuner_Floats:$value,
                            Tuner_F32s:$logsumexp),
                       AttentionOptions);
  let results = (outs Tuner_Floats:$query_grad, Tuner_Floats:$key_grad,
                      Tuner_Floats:$value_grad, Optional<Tuner_F32s>:$score_grad);
  let assemblyFormat = !strconcat(
    "$gradient `,` $query `,` $key `,` $value `,` $logsumexp", AttentionFormat);
}

#endif // TUNER_IR_CONTRACTIONOPS_TD
