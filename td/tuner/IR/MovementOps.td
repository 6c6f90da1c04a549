#ifndef TUNER_IR_MOVEMENTOPS_TD
#define TUNER_IR_MOVEMENTOPS_TD

include "tuner/IR/OpBase.td"

def Tuner_ConstantOp : Tuner_ComputeOp<"constant",
    [ConstantLike, BuildsParts, AllTypesMatch<["value", "result"]>]> {
  let summary = "A tensor that is known at compile time";
  let description = [{
    Example: `%half = tuner.constant dense<0.5> : tensor<8x16xf32>`
  }];
  let arguments = (ins ElementsAttrBase<
      CPred<"::llvm::isa<::mlir::DenseIntOrFPElementsAttr>($_self)">,
      "dense elements">:$value);
  let results = (outs Tuner_Tensor:$result);
  let assemblyFormat = "attr-dict $value";
  let hasFolder = 1;
}

def Tuner_IotaOp : Tuner_ComputeOp<"iota",
    [HasPrecision<"Follow", [], "Counts">]> {
  let summary = "Each element's position in row-major order";
  let description = [{
    Example: `%positions = tuner.iota : tensor<128xi64>`
  }];
  let results = (outs Tuner_I64s:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
  let hasFolder = 1;
}

// An op whose result is made of elements of its operands.
class Tuner_MovementOp<string mnemonic, list<Trait> traits,
                       string precisionList = "Gray">
    : Tuner_ComputeOp<mnemonic, !listconcat(
        [Tuner_FoldsConstants, Differentiable,
         HasPrecision<"Follow", [], "Moves", precisionList>], traits)> {
  let results = (outs Tuner_Tensor:$result);
  let hasVerifier = 1;
}

class Tuner_ViewOp<string mnemonic, dag attributes, string format,
                   Trait factors = HasFactors>
    : Tuner_MovementOp<mnemonic, [SameOperandsAndResultElementType, factors]> {
  let arguments = !con((ins Tuner_Tensor:$input), attributes);
  let assemblyFormat =
    "$input " # format # " attr-dict `:` type($input) `to` type($result)";
  let hasFolder = 1;
}

def Tuner_ReshapeOp : Tuner_ViewOp<"reshape", (ins), ""> {
  let summary = "The same elements, in row-major order, in another shape";
  let description = [{
    Constraints: (C1) input and result have as many elements.

    Example: `%y = tuner.reshape %x : tensor<8x16xf32> to tensor<8x4x4xf32>`
  }];
}

def Tuner_TransposeOp : Tuner_ViewOp<"transpose",
    (ins DenseI64ArrayAttr:$permutation), "$permutation"> {
  let summary = "Reorders the axes";
  let description = [{
    Axis `i` of the result is axis `permutation[i]` of the input.

    Constraints: (C1) `permutation` names each axis once. (C2) The result has
    the permuted shape.

    Example: `%y = tuner.transpose %x [1, 0] : tensor<8x16xf32> to tensor<16x8xf32>`
  }];
  let hasCanonicalizeMethod = 1;
  let extraClassDeclaration = [{
    /// Whether this exchanges the last two axes and no others.
    bool isMatrixTranspose();
  }];
}

def Tuner_BroadcastOp : Tuner_ViewOp<"broadcast",
    (ins DenseI64ArrayAttr:$dims), "`dims` `=` $dims"> {
  let summary = "Repeats a tensor along new axes and axes of size 1";
  let description = [{
    Axis `i` of the input becomes axis `dims[i]` of the result.

    Constraints: (C1) `dims` has one increasing axis of the result for each axis
    of the input. (C2) Each input axis has its result axis's size, or 1.

    Example: `%y = tuner.broadcast %bias dims = [1] : tensor<16xf32> to tensor<8x16xf32>`
  }];
}

def Tuner_SliceOp : Tuner_ViewOp<"slice",
    (ins Tuner_IntAttr:$axis, Tuner_IntAttr:$start),
    "`axis` `=` $axis `start` `=` $start", BuildsParts> {
  let summary = "A contiguous range of one axis";
  let description = [{
    Constraints: (C1) `0 <= axis < rank(input)`. (C2) The other axes keep their
    size. (C3) The range lies within the input.

    Example: `%y = tuner.slice %x axis = 1 start = 4 : tensor<8x16xf32> to tensor<8x2xf32>`
  }];
}

def Tuner_ConcatOp : Tuner_MovementOp<"concat",
    [SameOperandsAndResultElementType, HasFactors]> {
  let summary = "Joins tensors along one axis";
  let description = [{
    Constraints: (C1) `0 <= axis < rank(result)`. (C2) The inputs have the
    result's size on every other axis. (C3) Their sizes on `axis` add up to the
    result's.

    Example: `%y = tuner.concat %a, %b axis = 0 : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>`
  }];
  let arguments = (ins Variadic<Tuner_Tensor>:$inputs, Tuner_IntAttr:$axis);
  let assemblyFormat = [{
    $inputs `axis` `=` $axis attr-dict `:` functional-type(operands, results)
  }];
  let hasFolder = 1;
}

def Tuner_GatherOp : Tuner_MovementOp<"gather",
    [AllElementTypesMatch<["input", "result"]>, BuildsParts], "ExtraBlack"> {
  let summary = "Looks up slices by index, as an embedding does";
  let description = [{
    Replaces `axis` of the input by the axes of `indices`. A negative index
    counts from the end. An index out of range stops the run with an error.

    Constraints: (C1) `0 <= axis < rank(input)`. (C2) The result has that shape.

    Example: `%y = tuner.gather %table, %ids axis = 0 : (tensor<100x16xf32>, tensor<8xi64>) -> tensor<8x16xf32>`
  }];
  let arguments = (ins Tuner_Tensor:$input, Tuner_I64s:$indices,
                       Tuner_IntAttr:$axis);
  let assemblyFormat = [{
    $input `,` $indices `axis` `=` $axis attr-dict `:`
    functional-type(operands, results)
  }];
}

def Tuner_ScatterAddOp : Tuner_ComputeOp<"scatter_add",
    [Differentiable, AllElementTypesMatch<["updates", "result"]>,
     HasPrecision<"Follow", [], "Other", "ExtraBlack">]> {
  let summary = "Adds slices into zeros by index: the gradient of a gather";
  let description = [{
    Constraints: (C1) `0 <= axis < rank(result)`. (C2) `updates` has the shape
    that gathering `indices` from the result would give.

    Example: `%dt = tuner.scatter_add %dy, %ids axis = 0 : (tensor<8x16xf32>, tensor<8xi64>) -> tensor<100x16xf32>`
  }];
  let arguments = (ins Tuner_Floats:$updates, Tuner_I64s:$indices,
                       Tuner_IntAttr:$axis);
  let results = (outs Tuner_Floats:$result);
  let assemblyFormat = [{
    $updates `,` $indices `axis` `=` $axis attr-dict `:`
    functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

def Tuner_CheckLabelsOp : Tuner_ComputeOp<"check_labels",
    [SameOperandsAndResultType]> {
  let summary = "Passes labels on, or stops the run at one that is no class";
  let description = [{
    Each label must be in `[0, classes)` or equal `ignore_index`.

    Example: `%valid = tuner.check_labels %labels classes = 10 ignore_index = -100 : tensor<8xi64>`
  }];
  let arguments = (ins Tuner_I64s:$labels, Tuner_IndexAttr:$classes,
                       Tuner_IntAttr:$ignore_index);
  let results = (outs Tuner_I64s:$result);
  let assemblyFormat = [{
    $labels `classes` `=` $classes `ignore_index` `=` $ignore_index attr-dict
    `:` type($result)
  }];
}

class Tuner_ReductionOp<string mnemonic, list<Trait> traits>
    : Tuner_ComputeOp<mnemonic,
        !listconcat([Tuner_FoldsConstants, Differentiable, HasFactors], traits)> {
  let arguments = (ins Tuner_Numbers:$input, DenseI64ArrayAttr:$axes);
  let results = (outs Tuner_Numbers:$result);
  let assemblyFormat = [{
    $input `axes` `=` $axes attr-dict `:` type($input) `to` type($result)
  }];
  let hasVerifier = 1;
}

def Tuner_ReduceSumOp : Tuner_ReductionOp<"reduce_sum",
    [HasPrecision<"Tolerant", ["isResultNarrowable"], "Sums">]> {
  let summary = "Adds up along axes";
  let description = [{
    Floats accumulate in f32 or wider, in an unspecified order.

    Constraints: (C1) `axes` are increasing axes of the input. (C2) The result
    has the other axes. (C3) Both element types are floats, or they are equal.

    Example: `%s = tuner.reduce_sum %x axes = [0] : tensor<8x16xbf16> to tensor<16xf32>`
  }];
}

def Tuner_ReduceMaxOp : Tuner_ReductionOp<"reduce_max",
    [SameOperandsAndResultElementType, HasPrecision<"Follow", [], "Clamps">]> {
  let summary = "The largest element along axes";
  let description = [{
    Equal maxima share the gradient evenly.

    Constraints: (C1) `axes` are increasing axes of the input. (C2) The result
    has the other axes.

    Example: `%m = tuner.reduce_max %x axes = [1] : tensor<8x16xf32> to tensor<8xf32>`
  }];
}

def Tuner_CumSumOp : Tuner_ComputeOp<"cumsum",
    [SameOperandsAndResultType, Tuner_FoldsConstants, Differentiable, HasFactors,
     HasPrecision<"Follow", [], "Sums", "Black">]> {
  let summary = "Running sums along one axis";
  let description = [{
    With `reverse`, the sums run from the end.

    Constraints: (C1) `0 <= axis < rank(input)`.

    Example: `%y = tuner.cumsum %x axis = 1 : tensor<8x16xi64>`
  }];
  let arguments = (ins Tuner_Numbers:$input, Tuner_IntAttr:$axis,
                       UnitAttr:$reverse);
  let results = (outs Tuner_Numbers:$result);
  let assemblyFormat = [{
    $input `axis` `=` $axis (`reverse` $reverse^)? attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}

def Tuner_TopKOp : Tuner_ComputeOp<"top_k"> {
  let summary = "Where the largest elements along the last axis are";
  let description = [{
    From the largest down, and the first of equal ones first. A NaN is the
    largest.

    Constraints: (C1) the result has the input's shape, but for a last axis that
    is no longer.

    Example: `%where = tuner.top_k %x : tensor<8x16xf32> to tensor<8x3xi64>`
  }];
  let arguments = (ins Tuner_F32s:$input);
  let results = (outs Tuner_I64s:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `to` type($result)";
  let hasVerifier = 1;
}

def Tuner_BarrierOp : Tuner_ComputeOp<"barrier",
    [SameOperandsAndResultType, Decomposable, HasFixedPrecision]> {
  let summary = "Its operand, as a value that passes do not see through";
  let description = [{
    Recomputed ops take their inputs through one, so that common-subexpression
    elimination does not merge them with the forward ops that they repeat.

    Example: `%again = tuner.barrier %x : tensor<8x16xf32>`
  }];
  let arguments = (ins Tuner_Tensor:$input);
  let results = (outs Tuner_Tensor:$result);
  let assemblyFormat = "$input attr-dict `:` type($result)";
}

#endif // TUNER_IR_MOVEMENTOPS_TD
