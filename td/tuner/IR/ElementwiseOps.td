#ifndef TUNER_IR_ELEMENTWISEOPS_TD
#define TUNER_IR_ELEMENTWISEOPS_TD

include "tuner/IR/OpBase.td"

// An op that back ends compute directly, each element on its own.
class Tuner_PointwiseOp<string mnemonic, list<Trait> traits>
    : Tuner_ComputeOp<mnemonic,
        !listconcat([Tuner_Pointwise, Tuner_FoldsConstants], traits)>;

class Tuner_UnaryOp<string mnemonic, string meaning, Type type,
                    list<Trait> traits = []>
    : Tuner_PointwiseOp<mnemonic,
        !listconcat([SameOperandsAndResultType], traits)> {
  let summary = meaning;
  let arguments = (ins type:$input);
  let results = (outs type:$result);
  let assemblyFormat = "$input attr-dict `:` type($result)";
}

class Tuner_BinaryOp<string mnemonic, string meaning, Type type,
                     list<Trait> traits = []>
    : Tuner_PointwiseOp<mnemonic,
        !listconcat([SameOperandsAndResultType], traits)> {
  let summary = meaning;
  let arguments = (ins type:$lhs, type:$rhs);
  let results = (outs type:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($result)";
}

// A differentiable op that has one type for all of its floats.
class Follows<string arithmetic = "Other", string bf16 = "Gray",
              string fp16 = bf16>
    : TraitList<[Differentiable,
                 HasPrecision<"Follow", [], arithmetic, bf16, fp16>]>;

class Tuner_FunctionOp<string mnemonic, string meaning, Trait precision>
    : Tuner_UnaryOp<mnemonic, meaning, Tuner_Floats, [precision]>;

def Tuner_NegOp : Tuner_UnaryOp<"neg", "`-x`", Tuner_Numbers, [Follows<"Moves">]>;
def Tuner_AbsOp : Tuner_UnaryOp<"abs", "The magnitude, with slope 0 at 0",
                                Tuner_Numbers, [Follows<"Moves">]>;
def Tuner_ReluOp : Tuner_UnaryOp<"relu", "`max(x, 0)`, with slope 0 at 0",
                                 Tuner_Numbers, [Follows<"Moves">]>;
def Tuner_TanhOp : Tuner_FunctionOp<"tanh", "The hyperbolic tangent", Follows<>>;
def Tuner_SigmoidOp : Tuner_FunctionOp<"sigmoid", "`1 / (1 + exp(-x))`",
                                       Follows<>>;
def Tuner_ErfOp : Tuner_FunctionOp<"erf", "Gauss's error function", Follows<>>;
// What is black for fp16 alone can leave its range, which bf16 shares with f32.
def Tuner_ExpOp : Tuner_FunctionOp<"exp", "`e` to the power `x`",
                                   Follows<"Raises", fp16 = "Black">>;
def Tuner_SqrtOp : Tuner_FunctionOp<"sqrt", "The square root",
                                    Follows<fp16 = "Black">>;
def Tuner_LogOp : Tuner_FunctionOp<"log", "The natural logarithm",
                                   Follows<"Other", "Black">>;
def Tuner_SinOp : Tuner_FunctionOp<"sin", "The sine of an angle in radians",
                                   Follows<"Periodic", "Black">>;
def Tuner_CosOp : Tuner_FunctionOp<"cos", "The cosine of an angle in radians",
                                   Follows<"Periodic", "Black">>;
def Tuner_FloorOp : Tuner_FunctionOp<"floor", "Rounds toward minus infinity",
                                     Follows<"Periodic", "Black">>;
def Tuner_NotOp : Tuner_UnaryOp<"not", "Logical negation", Tuner_Booleans>;

let hasFolder = 1 in {
def Tuner_AddOp : Tuner_BinaryOp<"add", "`lhs + rhs`", Tuner_Numbers,
                                 [Follows<"Adds">, Commutative]>;
def Tuner_SubOp : Tuner_BinaryOp<"sub", "`lhs - rhs`", Tuner_Numbers,
                                 [Follows<"Adds">]>;
def Tuner_MulOp : Tuner_BinaryOp<"mul", "`lhs * rhs`", Tuner_Numbers,
                                 [Follows<"Multiplies">, Commutative]>;
def Tuner_DivOp : Tuner_BinaryOp<"div", "`lhs / rhs`", Tuner_Numbers,
                                 [Follows<"Divides", fp16 = "Black">]> {
  let description = [{
    Integer division rounds toward zero, and gives 0 for a divisor of 0.
  }];
}
def Tuner_PowOp : Tuner_BinaryOp<"pow", "`lhs` to the power `rhs`", Tuner_Floats,
                                 [Follows<"Raises", fp16 = "Black">]>;
def Tuner_AndOp : Tuner_BinaryOp<"and", "Logical conjunction", Tuner_Booleans,
                                 [Commutative]>;
def Tuner_OrOp : Tuner_BinaryOp<"or", "Logical disjunction", Tuner_Booleans,
                                [Commutative]>;
}

let description = [{
  A NaN in either operand gives NaN. Equal operands share the gradient evenly.
}] in {
def Tuner_MaxOp : Tuner_BinaryOp<"max", "The larger operand", Tuner_Numbers,
                                 [Follows<"Clamps">, Commutative]>;
def Tuner_MinOp : Tuner_BinaryOp<"min", "The smaller operand", Tuner_Numbers,
                                 [Follows<"Clamps">, Commutative]>;
}

class BooleansLike<string model, string booleans>
    : TypesMatchWith<booleans # " is i1 in the shape of " # model, model,
        booleans, "::llvm::cast<::mlir::ShapedType>($_self).clone("
                  "::mlir::IntegerType::get($_self.getContext(), 1))">;

def Tuner_CompareOp : Tuner_PointwiseOp<"compare",
    [SameTypeOperands, BooleansLike<"lhs", "result">, HasPrecision<"Follow">]> {
  let summary = "Tests two tensors for equality or order";
  let description = [{
    With a NaN operand, only `ne` holds. Integers are signed, and false is less
    than true.

    Example: `%negative = tuner.compare lt %x, %zero : tensor<8xf32>`
  }];
  let arguments = (ins Tuner_PredicateAttr:$predicate, Tuner_Tensor:$lhs,
                       Tuner_Tensor:$rhs);
  let results = (outs Tuner_Booleans:$result);
  let assemblyFormat = "`` $predicate $lhs `,` $rhs attr-dict `:` type($lhs)";
}

def Tuner_SelectOp : Tuner_PointwiseOp<"select", [Follows<"Moves">,
    AllTypesMatch<["on_true", "on_false", "result"]>,
    BooleansLike<"result", "condition">]> {
  let summary = "Takes each element from one of two tensors";
  let description = [{
    Example: `%y = tuner.select %negative, %zero, %x : tensor<8xf32>`
  }];
  let arguments = (ins Tuner_Booleans:$condition, Tuner_Tensor:$on_true,
                       Tuner_Tensor:$on_false);
  let results = (outs Tuner_Tensor:$result);
  let assemblyFormat = [{
    $condition `,` $on_true `,` $on_false attr-dict `:` type($result)
  }];
  let hasFolder = 1;
}

def Tuner_CastOp : Tuner_PointwiseOp<"cast",
    [SameOperandsAndResultShape, Differentiable,
     HasPrecision<"Cast", [], "Moves">]> {
  let summary = "Converts to another element type";
  let description = [{
    A float rounds to the nearest float, ties to even, and toward zero to an
    integer, saturating. Anything but zero converts to true.

    Example: `%narrow = tuner.cast %x : tensor<8xf32> to tensor<8xbf16>`
  }];
  let arguments = (ins Tuner_Tensor:$input);
  let results = (outs Tuner_Tensor:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `to` type($result)";
  let hasFolder = 1;
  let extraClassDeclaration = [{
    /// Whether this converts a float to a float of more bits.
    bool isWidening();
    /// Whether this converts a float to a float of fewer bits.
    bool isNarrowing();
  }];
}

def Tuner_UniformOp : Tuner_ComputeOp<"uniform",
    [Tuner_Pointwise, SameTypeOperands, SameOperandsAndResultShape]> {
  let summary = "Counter-based random numbers in [0, 1)";
  let description = [{
    The top 24 bits of SplitMix64's output number `counter` from the state
    `key`, as a fraction.

    Example: `%u = tuner.uniform %key, %counter : tensor<8xi64> to tensor<8xf32>`
  }];
  let arguments = (ins Tuner_I64s:$key, Tuner_I64s:$counter);
  let results = (outs Tuner_F32s:$result);
  let assemblyFormat = [{
    $key `,` $counter attr-dict `:` type($key) `to` type($result)
  }];
}

#endif // TUNER_IR_ELEMENTWISEOPS_TD
