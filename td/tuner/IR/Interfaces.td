#ifndef TUNER_IR_INTERFACES_TD
#define TUNER_IR_INTERFACES_TD

include "mlir/IR/OpBase.td"

def DifferentiableOpInterface : OpInterface<"DifferentiableOpInterface"> {
  let cppNamespace = "::tuner";
  let description = [{
    An op with a reverse-mode derivative for its first result. Further results
    are by-products, such as statistics, through which no gradient may flow.
  }];
  let methods = [
    InterfaceMethod<[{
        Given the gradient of the first result, in its gradient type, hands
        `builder` the contribution to each operand that needs one. Contributions
        to different operands should come from different ops, so that a schedule
        can run them apart. The forward values that the new ops use are the ones
        that get saved.
      }],
      "void", "differentiate",
      (ins "::tuner::GradientBuilder &":$builder, "::mlir::Value":$gradient)>
  ];
}

def DecomposableOpInterface : OpInterface<"DecomposableOpInterface"> {
  let cppNamespace = "::tuner";
  let description = [{
    An op that back ends need not know, since it can spell itself out in
    elementwise ops, data movement and reductions.
  }];
  let methods = [
    InterfaceMethod<[{
        Builds the op's results from primitive ops. A float result may be wider
        than declared; the caller casts it.
      }],
      "::llvm::SmallVector<::mlir::Value>", "decompose",
      (ins "::tuner::TensorBuilder &":$builder)>
  ];
}

def ContractionOpInterface : OpInterface<"ContractionOpInterface"> {
  let cppNamespace = "::tuner";
  let description = [{
    A sum of products, which matrix units run at the rate of the first operand's
    element type.
  }];
  let methods = [
    InterfaceMethod<[{
        Returns the multiplications plus additions, without a discount for masks
        or padding.
      }],
      "double", "getFlops">
  ];
}

def FactorMapOpInterface : OpInterface<"FactorMapOpInterface"> {
  let cppNamespace = "::tuner";
  let description = [{
    An op whose work can be divided, because it runs over indices as an einsum
    does. Pointwise ops need not have it.
  }];
  let methods = [
    InterfaceMethod<[{
        Adds each index along which the op can be divided. An axis that none of
        them runs along is needed whole.
      }],
      "void", "describeFactors", (ins "::tuner::FactorMap &":$map)>,
    InterfaceMethod<[{
        Builds one rank's share of the work along one factor, and returns its
        results. By default that is the same op on smaller tensors.
      }],
      "::llvm::SmallVector<::mlir::Value>", "buildPart",
      (ins "::tuner::TensorBuilder &":$builder, "const ::tuner::OpPart &":$part),
      "", "return ::tuner::clonePart(builder, $_op, part)->getResults();">
  ];
}

#endif // TUNER_IR_INTERFACES_TD
