#ifndef TUNER_IR_OPBASE_TD
#define TUNER_IR_OPBASE_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tuner/IR/Declarations.td"
include "tuner/IR/Interfaces.td"
include "tuner/Precision/Interfaces.td"

class Tuner_TensorOf<Pred element, string what>
    : Type<And<[CPred<"::tuner::isSupportedTensor($_self)">,
                SubstLeaves<"$_self",
                  "::llvm::cast<::mlir::ShapedType>($_self).getElementType()",
                  element>]>,
           "statically shaped tensor of " # what, "::mlir::RankedTensorType">;

def Tuner_Tensor
    : Type<CPred<"::tuner::isSupportedTensor($_self)">,
           "statically shaped tensor of bf16, f16, f32, f64, i1, i32 or i64",
           "::mlir::RankedTensorType">;
def Tuner_Floats : Tuner_TensorOf<AnyFloat.predicate, "floats">;
def Tuner_F32s : Tuner_TensorOf<F32.predicate, "f32">;
def Tuner_I64s : Tuner_TensorOf<I64.predicate, "i64">;
def Tuner_Booleans : Tuner_TensorOf<I1.predicate, "i1">;
def Tuner_Numbers : Tuner_TensorOf<Neg<I1.predicate>, "floats, i32 or i64">;

class Tuner_FixedTensor<string shape, string element, string spelling>
    : Type<CPred<"$_self == ::mlir::RankedTensorType::get(" # shape #
                 ", ::mlir::Builder($_self.getContext())." # element # ")">,
           spelling, "::mlir::RankedTensorType">,
      BuildableType<"::mlir::RankedTensorType::get(" # shape # ", $_builder." #
                    element # ")">;

def Tuner_Scalar : Tuner_FixedTensor<"{}", "getF32Type()", "tensor<f32>">;
def Tuner_Counter : Tuner_FixedTensor<"{}", "getI64Type()", "tensor<i64>">;
def Tuner_Key : Tuner_FixedTensor<"{2}", "getI64Type()", "tensor<2xi64>">;

// Attributes whose accessors return plain signed integers and doubles.
def Tuner_IntAttr : TypedSignlessIntegerAttrBase<I64, "int64_t", "integer"> {
  let convertFromStorage = "$_self.getInt()";
}
def Tuner_RealAttr : FloatAttrBase<F64, "real number"> {
  let returnType = "double";
  let convertFromStorage = "$_self.getValueAsDouble()";
}
defvar Tuner_IndexAttr = ConfinedAttr<Tuner_IntAttr, [IntNonNegative]>;

class Tuner_Trait<string name> : NativeOpTrait<name> {
  let cppNamespace = "::tuner";
}
def Tuner_FoldsConstants : Tuner_Trait<"FoldsConstants">;
def Tuner_Pointwise : Tuner_Trait<"Pointwise">;

defvar Differentiable = DeclareOpInterfaceMethods<DifferentiableOpInterface>;
defvar Decomposable = DeclareOpInterfaceMethods<DecomposableOpInterface>;
defvar HasFactors = DeclareOpInterfaceMethods<FactorMapOpInterface>;
defvar BuildsParts = DeclareOpInterfaceMethods<FactorMapOpInterface, ["buildPart"]>;

class Tuner_Op<string mnemonic, list<Trait> traits = []>
    : Op<Tuner_Dialect, mnemonic, traits>;

class Tuner_ComputeOp<string mnemonic, list<Trait> traits = []>
    : Tuner_Op<mnemonic, !listconcat([Pure], traits)>;

#endif // TUNER_IR_OPBASE_TD
