#ifndef TUNER_IR_COLLECTIVEOPS_TD
#define TUNER_IR_COLLECTIVEOPS_TD

include "tuner/IR/OpBase.td"

def Tuner_MeshIndexOp : Tuner_ComputeOp<"mesh_index"> {
  let summary = "This rank's number within its group";
  let description = [{
    A group is the ranks of a stage that differ only along the given axes.

    Example: `%rank = tuner.mesh_index over tensor`
  }];
  let arguments = (ins Tuner_MeshAxesAttr:$axes);
  let results = (outs Tuner_Counter:$result);
  let assemblyFormat = "`over` `` $axes attr-dict";
}

def Tuner_ExchangeOp : Tuner_ComputeOp<"exchange", [AttrSizedOperandSegments]> {
  let summary = "One collective over a bucket of tensors, in row-major order";
  let description = [{
    | Kind | Each result is |
    |---|---|
    | `sum`, `max` | that of the group's operands |
    | `gather` | the group's operands in a row, less the padding at the end |
    | `scatter_sum` | the rank's even share of the sum, which is padded with zeros |

    Sums are made in f32 or wider, in order of rank, so that all ranks get the
    same bits. With `as_f16` the terms and the sum are rounded to f16, and travel
    so. The ranks must agree on `when`; if it is false, nothing travels and the
    results are zeros.

    Constraints: (C1) there is a result for each of one or more inputs, with its
    element type. (C2) Only a gather takes integers, and only sums of f32 travel
    as f16. (C3) A share has `ceil(n / ranks)` of the whole's `n` elements.

    Example: `%w = tuner.exchange gather %shard over sharding : (tensor<8xf32>) -> tensor<3x5xf32>`
  }];
  let arguments = (ins Tuner_ExchangeKindAttr:$kind, Variadic<Tuner_Tensor>:$inputs,
                       Tuner_MeshAxesAttr:$axes, UnitAttr:$as_f16,
                       Optional<Tuner_FixedTensor<"{}", "getI1Type()",
                                                  "tensor<i1>">>:$condition);
  let results = (outs Variadic<Tuner_Tensor>:$outputs);
  let assemblyFormat = [{
    `` $kind $inputs `over` `` $axes (`as_f16` $as_f16^)? (`when` $condition^)?
    attr-dict `:` functional-type($inputs, $outputs)
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Collectives with derivatives
//===----------------------------------------------------------------------===//

// A value is either the same on all ranks of a group, and so is its gradient, or
// each rank's own. These ops pass from one to the other.
class Tuner_CollectiveOp<string mnemonic, string arithmetic, list<Trait> traits>
    : Tuner_ComputeOp<mnemonic, !listconcat([Differentiable, Decomposable,
        HasPrecision<"Follow", [], arithmetic>], traits)> {
  let results = (outs Tuner_Tensor:$result);
}

class Tuner_WholeCollectiveOp<string mnemonic, string arithmetic, Type type>
    : Tuner_CollectiveOp<mnemonic, arithmetic, [SameOperandsAndResultType]> {
  let arguments = (ins type:$input, Tuner_MeshAxesAttr:$axes);
  let assemblyFormat = "$input `over` `` $axes attr-dict `:` type($result)";
}

class Tuner_AxisCollectiveOp<string mnemonic, string arithmetic, Type type,
                             dag flags = (ins), string format = "">
    : Tuner_CollectiveOp<mnemonic, arithmetic, [SameOperandsAndResultElementType]> {
  let arguments = !con((ins type:$input, Tuner_MeshAxesAttr:$axes,
                            Tuner_IntAttr:$axis), flags);
  let assemblyFormat = "$input `over` `` $axes `axis` `=` $axis " # format #
                       " attr-dict `:` type($input) `to` type($result)";
  let hasVerifier = 1;
}

def Tuner_AllReduceOp : Tuner_WholeCollectiveOp<"all_reduce", "Adds", Tuner_Floats> {
  let summary = "Gives each rank of a group the sum of their operands";
  let description = [{
    Its gradient passes through as it is.

    Example: `%y = tuner.all_reduce %partial over tensor : tensor<8x16xf32>`
  }];
}

def Tuner_FanOutOp : Tuner_WholeCollectiveOp<"fan_out", "Moves", Tuner_Floats> {
  let summary = "Hands a value that all ranks share to work that each does its own way";
  let description = [{
    It returns its operand, and its gradient is a `tuner.all_reduce`.

    Example: `%own = tuner.fan_out %x over tensor : tensor<8x16xf32>`
  }];
}

def Tuner_AllGatherOp : Tuner_AxisCollectiveOp<"all_gather", "Moves", Tuner_Tensor,
    (ins UnitAttr:$shared), "(`shared` $shared^)?"> {
  let summary = "Joins the operands of a group's ranks along an axis";
  let description = [{
    Its gradient is a `tuner.reduce_scatter`. With `shared`, all ranks use the
    result in the same way, and the gradient is a `tuner.own_part`.

    Constraints: (C1) `0 <= axis < rank(input)`. (C2) The other axes keep their
    size. (C3) The whole has that of a part for each rank.

    Example: `%y = tuner.all_gather %x over tensor axis = 1 : tensor<2x4xf32> to tensor<2x8xf32>`
  }];
}

def Tuner_ReduceScatterOp
    : Tuner_AxisCollectiveOp<"reduce_scatter", "Adds", Tuner_Floats> {
  let summary = "Gives each rank of a group its part of the sum of their operands";
  let description = [{
    The constraints are those of `tuner.all_gather`, which is its gradient.

    Example: `%y = tuner.reduce_scatter %x over tensor axis = 1 : tensor<2x8xf32> to tensor<2x4xf32>`
  }];
}

def Tuner_OwnPartOp : Tuner_AxisCollectiveOp<"own_part", "Moves", Tuner_Tensor> {
  let summary = "This rank's part of a value that all ranks of a group share";
  let description = [{
    The constraints are those of `tuner.all_gather`, which is its gradient.

    Example: `%y = tuner.own_part %x over tensor axis = 1 : tensor<2x8xf32> to tensor<2x4xf32>`
  }];
}

#endif // TUNER_IR_COLLECTIVEOPS_TD
