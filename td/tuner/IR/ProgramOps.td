#ifndef TUNER_IR_PROGRAMOPS_TD
#define TUNER_IR_PROGRAMOPS_TD

include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "tuner/IR/OpBase.td"

def Tuner_ParameterOp : Tuner_Op<"parameter",
    [Symbol, HasParent<"::mlir::ModuleOp">]> {
  let summary = "Declares a weight or buffer, whose value lives outside the IR";
  let description = [{
    The symbol is the tensor's name in the weights file. The optimizer leaves a
    `frozen` parameter alone, and leaves weight decay out for one with
    `no_decay`. With `split`, each rank reads and updates its part.

    Constraints: (C1) a parameter that is not frozen is f32. (C2) `split` fits
    the type, which is that of the whole.

    Example: `tuner.parameter @embedding frozen : tensor<100x16xf32>`
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, UnitAttr:$frozen,
                       TypeAttrOf<Tuner_Tensor>:$type, UnitAttr:$no_decay,
                       OptionalAttr<Tuner_SplitAttr>:$split);
  let assemblyFormat = [{
    $sym_name (`frozen` $frozen^)? (`no_decay` $no_decay^)? (`split` $split^)?
    attr-dict `:` $type
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// The type that a program reads it in.
    RankedTensorType getPartType();
  }];
}

def Tuner_ProgramOp : Tuner_Op<"program", [
    FunctionOpInterface, IsolatedFromAbove, HasParent<"::mlir::ModuleOp">,
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmBlockArgumentNames"]>]> {
  let summary = "The computation of a training step on one micro-batch";
  let description = [{
    The arguments are rows of the training data. Each is found there under its
    own name, or under the string before `as`. The optimizer is AdamW unless
    one is declared. A `loss_scaler <...>` may follow it, and then `with` and a
    list of declarations, such as `[#tuner.data_parallel<degree = 4>]`.

    Constraints: (C1) inputs have different names. (C2) They are tensors with
    one and the same leading size, the rows of a micro-batch. (C3) The body ends
    in `tuner.minimize`. (C4) No forward op uses a backward value. (C5) No
    declaration comes twice, and none conflicts with another. (C6) Collectives
    and splits suit the tensor degree, and name no other axis.

    Example:

    ```mlir
    tuner.program @step(%x: tensor<8x4xf32>, "y/0" as %y: tensor<8x4xf32>)
        optimizer <sgd, lr = 0.1> {
      ...
      tuner.minimize %losses : tensor<8x4xf32>
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name,
                       TypeAttrOf<FunctionType>:$function_type,
                       StrArrayAttr:$input_names,
                       Tuner_OptimizerAttr:$optimizer,
                       OptionalAttr<Tuner_LossScalerAttr>:$loss_scaler,
                       OptionalAttr<Tuner_DeclarationsAttr>:$declarations,
                       OptionalAttr<DictArrayAttr>:$arg_attrs,
                       OptionalAttr<DictArrayAttr>:$res_attrs);
  let regions = (region SizedRegion<1>:$body);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    ArrayRef<Type> getArgumentTypes() { return getFunctionType().getInputs(); }
    ArrayRef<Type> getResultTypes() { return getFunctionType().getResults(); }
    Region *getCallableRegion() { return &getBody(); }

    /// The terminator.
    MinimizeOp getObjective();
    /// Whether the backward pass has been derived.
    bool isDifferentiated();
    /// The ops of the backward pass, recomputed ones included.
    DenseSet<Operation *> getBackwardOps();
    /// The forward op that each backward op names by its `tuner.origin`.
    DenseMap<Operation *, Operation *> getOrigins();
    /// The values, integers apart, that depend on a trainable parameter.
    DenseSet<Value> getActiveValues();

    /// The declaration of this kind, or null.
    template <typename Declaration>
    Declaration getDeclared() {
      for (Attribute each : listDeclarations())
        if (auto declaration = dyn_cast<Declaration>(each))
          return declaration;
      return {};
    }
    ArrayRef<Attribute> listDeclarations();
    /// Adds a declaration, or reports which other one it conflicts with. The
    /// result does not depend on the order of the calls.
    LogicalResult declare(Attribute declaration);
    /// Reports if a method, by its switch in a strategy, conflicts with the
    /// optimizer or a declaration.
    LogicalResult verifyCompatible(StringRef method);
    /// The ranks that the declarations ask for.
    MeshAttr getMesh();
  }];
}

class Tuner_InProgramOp<string mnemonic, list<Trait> traits = []>
    : Tuner_Op<mnemonic, !listconcat([HasParent<"ProgramOp">], traits)>;

defvar UsesParameter = DeclareOpInterfaceMethods<SymbolUserOpInterface>;

def Tuner_ReadOp : Tuner_InProgramOp<"read", [Pure, UsesParameter]> {
  let summary = "A parameter's value at the start of the micro-batch";
  let description = [{
    Constraints: (C1) the symbol is a parameter of this type.

    Example: `%w = tuner.read @w : tensor<16x4xf32>`
  }];
  let arguments = (ins FlatSymbolRefAttr:$parameter);
  let results = (outs Tuner_Tensor:$result);
  let assemblyFormat = "$parameter attr-dict `:` type($result)";
}

class Tuner_SinkOp<string mnemonic>
    : Tuner_InProgramOp<mnemonic, [UsesParameter]> {
  let arguments = (ins FlatSymbolRefAttr:$parameter, Tuner_Tensor:$value);
  let assemblyFormat = "$parameter `,` $value attr-dict `:` type($value)";
}

def Tuner_AssignOp : Tuner_SinkOp<"assign"> {
  let summary = "Sets a buffer, such as a running mean, for the next micro-batch";
  let description = [{
    Constraints: (C1) the symbol is a parameter of this type. (C2) It is frozen.
    (C3) A program assigns it once.

    Example: `tuner.assign @running_mean, %new : tensor<16xf32>`
  }];
}

def Tuner_GradientOp : Tuner_SinkOp<"gradient"> {
  let summary = "Adds to a parameter's gradient for this step";
  let description = [{
    Constraints: (C1) the symbol is a parameter of this type. (C2) It is not
    frozen.

    Example: `tuner.gradient @w, %dw : tensor<16x4xf32>`
  }];
}

def Tuner_SeedOp : Tuner_InProgramOp<"seed", [Pure]> {
  let summary = "The gradient of each element of the losses";
  let description = [{
    The loss scale, or 1, over the count of the whole step, so that the gradients
    do not depend on how the step is cut into micro-batches and replicas. It
    always has the backward role.

    Example: `%seed = tuner.seed`
  }];
  let results = (outs Tuner_Scalar:$result);
  let assemblyFormat = "attr-dict";
}

def Tuner_RandomKeyOp : Tuner_InProgramOp<"random_key", [Pure]> {
  let summary = "The key of one stream of random numbers";
  let description = [{
    The first element is a hash of the run's seed, the step and `stream`. The
    second is the number of the micro-batch among those of all replicas in the
    step.

    Example: `%key = tuner.random_key stream = 0`
  }];
  let arguments = (ins Tuner_IndexAttr:$stream);
  let results = (outs Tuner_Key:$result);
  let assemblyFormat = "`stream` `=` $stream attr-dict";
}

def Tuner_MinimizeOp : Tuner_InProgramOp<"minimize", [Pure, Terminator]> {
  let summary = "Names the loss that training lowers";
  let description = [{
    The loss of a step is the sum of `losses` over all its micro-batches,
    divided by the sum of their `count`s. The count defaults to the number of
    elements of `losses`, and has no gradient.

    Example: `tuner.minimize %losses count %labelled : tensor<8x128xf32>`
  }];
  let arguments = (ins Tuner_F32s:$losses, Optional<Tuner_Scalar>:$count);
  let assemblyFormat = "$losses (`count` $count^)? attr-dict `:` type($losses)";
}

#endif // TUNER_IR_PROGRAMOPS_TD
