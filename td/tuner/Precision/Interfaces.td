#ifndef TUNER_PRECISION_INTERFACES_TD
#define TUNER_PRECISION_INTERFACES_TD

include "mlir/IR/OpBase.td"

def PrecisionOpInterface : OpInterface<"PrecisionOpInterface"> {
  let cppNamespace = "::tuner";
  let description = [{
    Tells mixed precision which float types an op can work in. An op without
    this interface, or a rule in a policy, keeps the types that it has.
  }];
  let methods = [
    StaticInterfaceMethod<"Returns what holds for every op of this kind.",
      "::tuner::PrecisionTraits", "getPrecisionTraits">,
    InterfaceMethod<[{
        Adapts those traits to this op, if they depend on its attributes or its
        body.
      }],
      "void", "refinePrecisionTraits", (ins "::tuner::PrecisionTraits &":$traits),
      "", "return;">,
    InterfaceMethod<"Returns what the op takes from operand `index`.",
      "::tuner::OperandUse", "getOperandUse", (ins "unsigned":$index), "",
      "return ::tuner::OperandUse::Data;">,
    InterfaceMethod<[{
        Returns whether float operand `index` may be narrow. Any other operand
        keeps its type.
      }],
      "bool", "isOperandNarrowable", (ins "unsigned":$index), "",
      "return true;">,
    InterfaceMethod<[{
        Returns whether float result `index` may be narrow. Any other result
        keeps its type.
      }],
      "bool", "isResultNarrowable", (ins "unsigned":$index), "",
      "return index == 0;">,
    InterfaceMethod<[{
        Brings regions and attributes in line after the types of operands or
        results have changed. It may replace an operand that gives only a shape.
      }],
      "void", "updateAfterRetyping", (ins "::mlir::OpBuilder &":$builder), "",
      "return;">
  ];
}

class DefinesPrecisionTraits<string precisionClass, string arithmetic,
                             string bf16, string fp16>
    : NativeOpTrait<"HasPrecision", [], [{}], [{
  ::tuner::PrecisionTraits $cppClass::getPrecisionTraits() {
    return {::tuner::PrecisionClass::}] # precisionClass # [{,
            ::tuner::Arithmetic::}] # arithmetic # [{,
            ::tuner::PrecisionList::}] # bf16 # [{,
            ::tuner::PrecisionList::}] # fp16 # [{};
  }
}]> {
  let cppNamespace = "::tuner";
}

// Implements the interface. The strings are members of the enumerations in
// `PrecisionTraits`, and `overrides` names the other methods that the op has.
class HasPrecision<string precisionClass, list<string> overrides = [],
                   string arithmetic = "Other",
                   string bf16 = !cond(!eq(precisionClass, "Contraction"): "White",
                                       !eq(precisionClass, "Tolerant"): "Black",
                                       true: "Gray"),
                   string fp16 = bf16>
    : TraitList<[DeclareOpInterfaceMethods<PrecisionOpInterface, overrides>,
                 DefinesPrecisionTraits<precisionClass, arithmetic, bf16, fp16>]>;

// Marks a function that is past the point where precision can be assigned, or an
// op that shows its function to be.
def HasFixedPrecision : NativeOpTrait<"HasFixedPrecision"> {
  let cppNamespace = "::tuner";
}

#endif // TUNER_PRECISION_INTERFACES_TD
