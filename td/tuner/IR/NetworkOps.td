#ifndef TUNER_IR_NETWORKOPS_TD
#define TUNER_IR_NETWORKOPS_TD

include "tuner/IR/OpBase.td"

class Tuner_CompositeOp<string mnemonic, list<Trait> traits>
    : Tuner_ComputeOp<mnemonic, !listconcat([Decomposable], traits)>;

//===----------------------------------------------------------------------===//
// Activations
//===----------------------------------------------------------------------===//

class Tuner_ActivationOp<string mnemonic, list<Trait> traits = []>
    : Tuner_CompositeOp<mnemonic, !listconcat(
        [SameOperandsAndResultType, HasPrecision<"Follow">], traits)> {
  let results = (outs Tuner_Floats:$result);
}

def Tuner_GeluOp : Tuner_ActivationOp<"gelu", [Differentiable, HasFactors]> {
  let summary = "`x` times the standard normal distribution function of `x`";
  let description = [{
    With `approximate`, that function is
    `(1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))) / 2`.

    Example: `%y = tuner.gelu %x approximate : tensor<8x16xf32>`
  }];
  let arguments = (ins Tuner_Floats:$input, UnitAttr:$approximate);
  let assemblyFormat = [{
    $input (`approximate` $approximate^)? attr-dict `:` type($result)
  }];
}

def Tuner_GeluGradOp : Tuner_ActivationOp<"gelu_grad"> {
  let summary = "`gradient` times the slope of `tuner.gelu` at `input`";
  let arguments = (ins Tuner_Floats:$gradient, Tuner_Floats:$input,
                       UnitAttr:$approximate);
  let assemblyFormat = [{
    $gradient `,` $input (`approximate` $approximate^)? attr-dict `:`
    type($result)
  }];
}

def Tuner_SiluOp : Tuner_ActivationOp<"silu", [Differentiable, HasFactors]> {
  let summary = "`x * sigmoid(x)`";
  let arguments = (ins Tuner_Floats:$input);
  let assemblyFormat = "$input attr-dict `:` type($result)";
}

def Tuner_SiluGradOp : Tuner_ActivationOp<"silu_grad"> {
  let summary = "`gradient` times the slope of `tuner.silu` at `input`";
  let arguments = (ins Tuner_Floats:$gradient, Tuner_Floats:$input);
  let assemblyFormat = "$gradient `,` $input attr-dict `:` type($result)";
}

def Tuner_DropoutOp : Tuner_CompositeOp<"dropout", [Differentiable, BuildsParts,
    AllTypesMatch<["input", "result"]>, HasPrecision<"Follow">]> {
  let summary = "Zeroes a random share of the elements, and scales up the rest";
  let description = [{
    The mask is a function of `key` (see `tuner.random_key`) and of the
    element's position among all rows of the step. So backward draws it again
    instead of saving it, and it does not depend on how rows are grouped into
    micro-batches, provided that they lie along the leading axis. With `split`
    the input is a rank's part of a tensor, and gets its part of that one's mask.

    Constraints: (C1) `0 <= ratio < 1`. (C2) The input is a part by `split`.

    Example: `%y = tuner.dropout %x, %key ratio = 0.1 : tensor<8x16xf32>`
  }];
  let arguments = (ins Tuner_Floats:$input, Tuner_Key:$key,
                       Tuner_RealAttr:$ratio, OptionalAttr<Tuner_SplitAttr>:$split);
  let results = (outs Tuner_Floats:$result);
  let assemblyFormat = [{
    $input `,` $key `ratio` `=` $ratio (`split` $split^)? attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Norms
//===----------------------------------------------------------------------===//

class Tuner_NormLikeOp<string mnemonic, string format, list<Trait> traits,
                       list<string> precisionOverrides = []>
    : Tuner_CompositeOp<mnemonic, !listconcat([HasPrecision<"Tolerant",
        ["isOperandNarrowable"] # precisionOverrides>], traits)> {
  let assemblyFormat = format # [{
    `epsilon` `=` $epsilon attr-dict `:` functional-type(operands, results)
  }];
  let extraClassDeclaration = "NormLayout getLayout();";
  let hasVerifier = 1;
}

def Tuner_LayerNormOp : Tuner_NormLikeOp<"layer_norm",
    "$input `,` $scale (`bias` $bias^)?", [Differentiable, HasFactors]> {
  let summary = "Standardises the last axis, then scales and shifts it";
  let description = [{
    Computes `(x - mean) / sqrt(variance + epsilon) * scale + bias`.

    Constraints: (C1) the result has the input's shape. (C2) `scale` and `bias`
    have an element for each feature. (C3) The statistics have the axes that are
    not normalised.

    Example: `%y, %mean, %var = tuner.layer_norm %x, %g bias %b epsilon = 1.0e-5 : (tensor<8x16xf32>, tensor<16xf32>, tensor<16xf32>) -> (tensor<8x16xf32>, tensor<8xf32>, tensor<8xf32>)`
  }];
  let arguments = (ins Tuner_Floats:$input, Tuner_Floats:$scale,
                       Optional<Tuner_Floats>:$bias, Tuner_RealAttr:$epsilon);
  let results = (outs Tuner_Floats:$result, Tuner_F32s:$mean,
                      Tuner_F32s:$variance);
}

def Tuner_RmsNormOp : Tuner_NormLikeOp<"rms_norm", "$input `,` $scale",
                                       [Differentiable, HasFactors]> {
  let summary = "Divides the last axis by its root mean square, then scales it";
  let description = [{
    Computes `x / sqrt(mean_square + epsilon) * scale`. The constraints are
    those of `tuner.layer_norm`.

    Example: `%y, %ms = tuner.rms_norm %x, %g epsilon = 1.0e-6 : (tensor<8x16xf32>, tensor<16xf32>) -> (tensor<8x16xf32>, tensor<8xf32>)`
  }];
  let arguments = (ins Tuner_Floats:$input, Tuner_Floats:$scale,
                       Tuner_RealAttr:$epsilon);
  let results = (outs Tuner_Floats:$result, Tuner_F32s:$mean_square);
}

def Tuner_BatchNormOp : Tuner_NormLikeOp<"batch_norm",
    "$input `,` $scale `bias` $bias", [Differentiable, HasFactors]> {
  let summary = "Standardises each channel of `[N, C, ...]` over the batch";
  let description = [{
    Like `tuner.layer_norm`, with the statistics taken over every axis but 1.
    The variance is the biased one. Rows affect each other, so cutting a step
    into micro-batches changes the result.
  }];
  let arguments = (ins Tuner_Floats:$input, Tuner_Floats:$scale,
                       Tuner_Floats:$bias, Tuner_RealAttr:$epsilon);
  let results = (outs Tuner_Floats:$result, Tuner_F32s:$mean,
                      Tuner_F32s:$variance);
}

def Tuner_FrozenNormOp : Tuner_NormLikeOp<"frozen_norm",
    "$input `,` $scale `bias` $bias `mean` $mean `variance` $variance",
    [Differentiable, HasFactors]> {
  let summary = "A batch norm whose statistics are given";
  let arguments = (ins Tuner_Floats:$input, Tuner_Floats:$scale,
                       Tuner_Floats:$bias, Tuner_F32s:$mean,
                       Tuner_F32s:$variance, Tuner_RealAttr:$epsilon);
  let results = (outs Tuner_Floats:$result);
}

defvar NormGradAttrs = (ins UnitAttr:$over_batch, Tuner_RealAttr:$epsilon);
defvar NormGradFormat = [{
  (`mean` $mean^)? `variance` $variance (`over_batch` $over_batch^)?
}];

let results = (outs Tuner_Floats:$result), description = [{
  Serves `tuner.batch_norm` with `over_batch`, `tuner.rms_norm` without a
  `mean`, and otherwise `tuner.layer_norm`, whose constraints it has.
}] in {
def Tuner_NormInputGradOp : Tuner_NormLikeOp<"norm_input_grad",
    !strconcat("$gradient `,` $input `,` $scale", NormGradFormat), []> {
  let summary = "The gradient of a norm's input";
  let arguments = !con((ins Tuner_Floats:$gradient, Tuner_Floats:$input,
                            Tuner_Floats:$scale, Optional<Tuner_F32s>:$mean,
                            Tuner_F32s:$variance), NormGradAttrs);
}
def Tuner_NormScaleGradOp : Tuner_NormLikeOp<"norm_scale_grad",
    !strconcat("$gradient `,` $input", NormGradFormat), [],
    ["isResultNarrowable"]> {
  let summary = "The gradient of a norm's scale";
  let arguments = !con((ins Tuner_Floats:$gradient, Tuner_Floats:$input,
                            Optional<Tuner_F32s>:$mean, Tuner_F32s:$variance),
                       NormGradAttrs);
}
}

//===----------------------------------------------------------------------===//
// Softmax and cross entropy
//===----------------------------------------------------------------------===//

def Tuner_SoftmaxOp : Tuner_CompositeOp<"softmax",
    [SameOperandsAndResultShape, Differentiable, HasFactors,
     HasPrecision<"Tolerant">]> {
  let summary = "Turns one axis into a probability distribution";
  let description = [{
    Constraints: (C1) `0 <= axis < rank(input)`.

    Example: `%p = tuner.softmax %x axis = 1 : tensor<8x16xf32> to tensor<8x16xf32>`
  }];
  let arguments = (ins Tuner_Floats:$input, Tuner_IntAttr:$axis);
  let results = (outs Tuner_Floats:$result);
  let assemblyFormat = [{
    $input `axis` `=` $axis attr-dict `:` type($input) `to` type($result)
  }];
  let hasVerifier = 1;
}

def Tuner_SoftmaxGradOp : Tuner_CompositeOp<"softmax_grad",
    [SameOperandsAndResultShape, HasPrecision<"Tolerant">]> {
  let summary = "The gradient of a softmax's input, from its output";
  let arguments = (ins Tuner_Floats:$gradient, Tuner_Floats:$output,
                       Tuner_IntAttr:$axis);
  let results = (outs Tuner_Floats:$result);
  let assemblyFormat = [{
    $gradient `,` $output `axis` `=` $axis attr-dict `:`
    functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

defvar ClassAttrs = (ins DefaultValuedAttr<Tuner_IntAttr, "-100">:$ignore_index,
                         OptionalAttr<Tuner_SplitAttr>:$split);
defvar ClassFormat = [{
  (`ignore_index` `=` $ignore_index^)? (`split` $split^)? attr-dict `:`
  functional-type(operands, results)
}];

def Tuner_CrossEntropyOp : Tuner_CompositeOp<"cross_entropy",
    [Differentiable, BuildsParts,
     HasPrecision<"Tolerant", ["isResultNarrowable"]>]> {
  let summary = "Minus the log-probability that logits give to each label";
  let description = [{
    The last axis of `logits` runs over the classes. A label that equals
    `ignore_index` has no loss; any other that is no class stops the run with an
    error. With `split`, each rank has a part of the classes, and the ranks
    exchange three numbers a row to give all of them the whole result.

    Constraints: (C1) labels and results have the other axes of `logits`. (C2)
    `logits` is a part by `split`, which cuts its last axis.

    Example: `%losses, %lse = tuner.cross_entropy %logits, %labels : (tensor<8x10xf32>, tensor<8xi64>) -> (tensor<8xf32>, tensor<8xf32>)`
  }];
  let arguments = !con((ins Tuner_Floats:$logits, Tuner_I64s:$labels),
                       ClassAttrs);
  let results = (outs Tuner_F32s:$losses, Tuner_F32s:$logsumexp);
  let assemblyFormat = !strconcat("$logits `,` $labels", ClassFormat);
  let hasVerifier = 1;
}

def Tuner_CrossEntropyGradOp : Tuner_CompositeOp<"cross_entropy_grad",
    [AllShapesMatch<["logits", "result"]>,
     HasPrecision<"Tolerant", ["isOperandNarrowable"]>]> {
  let summary = "The gradient of a cross entropy's logits";
  let arguments = !con((ins Tuner_Floats:$logits, Tuner_I64s:$labels,
                            Tuner_F32s:$logsumexp, Tuner_F32s:$gradient),
                       ClassAttrs);
  let results = (outs Tuner_Floats:$result);
  let assemblyFormat = !strconcat(
    "$logits `,` $labels `,` $logsumexp `,` $gradient", ClassFormat);
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Optimizer
//===----------------------------------------------------------------------===//

def Tuner_ApplyUpdateOp : Tuner_CompositeOp<"apply_update",
    [AllTypesMatch<["weight", "gradient", "new_weight"]>,
     AttrSizedOperandSegments]> {
  let summary = "One optimizer update of one parameter";
  let description = [{
    `step` numbers the update, from 1. The state is empty for `sgd`, the
    velocity for `momentum` and `lars`, and otherwise the two moments. `rate`
    multiplies the learning rate. `over` names the axes along which other ranks
    hold the rest of the parameter, for the rules that take its norm.

    Constraints: (C1) there is as much state, old and new, as the rule keeps,
    all of the weight's type.

    Example: `%w1, %v1 = tuner.apply_update <momentum> %w, %g step %t state(%v) : tensor<4xf32>`
  }];
  let arguments = (ins Tuner_OptimizerAttr:$optimizer, Tuner_F32s:$weight,
                       Tuner_F32s:$gradient, Tuner_Counter:$step,
                       Optional<Tuner_Scalar>:$rate, Variadic<Tuner_F32s>:$state,
                       OptionalAttr<Tuner_MeshAxesAttr>:$axes);
  let results = (outs Tuner_F32s:$new_weight, Variadic<Tuner_F32s>:$new_state);
  let assemblyFormat = [{
    $optimizer $weight `,` $gradient `step` $step (`rate` $rate^)?
    (`state` `(` $state^ `)`)? (`over` `` $axes^)? attr-dict `:` type($weight) ``
    custom<StateTypes>(ref($state), ref(type($weight)), type($state),
                       type($new_state))
  }];
  let hasVerifier = 1;
}

#endif // TUNER_IR_NETWORKOPS_TD
