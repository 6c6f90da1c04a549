#ifndef TUNER_PRECISION_INTERFACES_TD
#define TUNER_PRECISION_INTERFACES_TD

include "mlir/IR/OpBase.td"

def PrecisionOpInterface : OpInterface<"PrecisionOpInterface"> {
  let cppNamespace = "::tuner";
  let description = [{
    Tells mixed precision which float types an op can work in. An op without
    this interface keeps the types that it has.
  }];
  let methods = [
    InterfaceMethod<"Returns how the op's precision is chosen.",
      "::tuner::PrecisionClass", "getPrecisionClass">,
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
        results have changed.
      }],
      "void", "updateAfterRetyping", (ins "::mlir::OpBuilder &":$builder), "",
      "return;">
  ];
}

class DefinesPrecisionClass<string precisionClass>
    : NativeOpTrait<"HasPrecision", [], [{}], [{
  ::tuner::PrecisionClass $cppClass::getPrecisionClass() {
    return ::tuner::PrecisionClass::}] # precisionClass # [{;
  }
}]> {
  let cppNamespace = "::tuner";
}

// Implements the interface for an op of a fixed class. `overrides` names the
// other methods that the op defines.
class HasPrecision<string precisionClass, list<string> overrides = []>
    : TraitList<[DeclareOpInterfaceMethods<PrecisionOpInterface, overrides>,
                 DefinesPrecisionClass<precisionClass>]>;

// Marks a function that is past the point where precision can be assigned.
def HasFixedPrecision : NativeOpTrait<"HasFixedPrecision"> {
  let cppNamespace = "::tuner";
}

#endif // TUNER_PRECISION_INTERFACES_TD
