#ifndef TUNER_IR_PLANOPS_TD
#define TUNER_IR_PLANOPS_TD

include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "tuner/IR/OpBase.td"
include "tuner/IR/Types.td"

def Tuner_SubprogramOp : Tuner_Op<"subprogram", [
    FunctionOpInterface, IsolatedFromAbove, HasParent<"::mlir::ModuleOp">,
    HasFixedPrecision]> {
  let summary = "A pure function that jobs run";
  let description = [{
    Example:

    ```mlir
    tuner.subprogram @stage0.prologue(%w: tensor<4xf32>) -> tensor<4xbf16> {
      %narrow = tuner.cast %w : tensor<4xf32> to tensor<4xbf16>
      tuner.return %narrow : tensor<4xbf16>
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name,
                       TypeAttrOf<FunctionType>:$function_type,
                       OptionalAttr<DictArrayAttr>:$arg_attrs,
                       OptionalAttr<DictArrayAttr>:$res_attrs);
  let regions = (region SizedRegion<1>:$body);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    ArrayRef<Type> getArgumentTypes() { return getFunctionType().getInputs(); }
    ArrayRef<Type> getResultTypes() { return getFunctionType().getResults(); }
    Region *getCallableRegion() { return &getBody(); }
  }];
}

def Tuner_ReturnOp : Tuner_Op<"return",
    [Pure, Terminator, ReturnLike, HasParent<"SubprogramOp">]> {
  let summary = "Ends a sub-program with its results";
  let arguments = (ins Variadic<Tuner_Tensor>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Tuner_PlanOp : Tuner_Op<"plan", [IsolatedFromAbove, NoTerminator,
    SingleBlock, NoRegionArguments, HasParent<"::mlir::ModuleOp">,
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "One optimizer step, as a list of jobs for each stage";
  let description = [{
    Each stage runs on every rank of the `mesh`, or else on one, and each replica
    takes `micro_batches` of its own. If all cuts lie between the model's modules,
    `modules` lists those of each chunk. `within` gives the bytes that a rank was
    asked to keep to.

    Constraints: (C1) the body holds stages, numbered from 0. (C2) Every send
    has one receive, for slots of the same types. (C3) No stages wait for each
    other in a cycle. (C4) Some stage has the loss and its count. (C5) A
    trainable parameter has a slot on one stage only.
    (C6) At the end of a step, ranks can differ only where a slot's layout says so,
    and those of a group agree on the condition of its collective.

    Example:

    ```mlir
    tuner.plan micro_batches = 1 {
      tuner.stage 0 {
        %w = tuner.slot parameter @w : tensor<4xf32>
        ...
        %forward = tuner.bind forward @f reads(%w, %x) writes(%y) accumulates(%loss)
        tuner.job %forward micro_batch 0
        ...
      }
    }
    ```
  }];
  let arguments = (ins ConfinedAttr<Tuner_IntAttr,
      [IntPositive, IntMaxValue<65536>]>:$micro_batches,
                       OptionalAttr<Tuner_MeshAttr>:$mesh,
                       OptionalAttr<TypedArrayAttrBase<StrArrayAttr, "lists of names">>:$modules,
                       OptionalAttr<Tuner_IndexAttr>:$memory_limit);
  let regions = (region SizedRegion<1>:$body_region);
  let assemblyFormat = [{
    `micro_batches` `=` $micro_batches (`mesh` $mesh^)? (`modules` $modules^)?
    (`within` $memory_limit^)? attr-dict-with-keyword $body_region
  }];
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    /// The mesh, or else that of one rank.
    MeshAttr getRanks();
  }];
}

def Tuner_StageOp : Tuner_Op<"stage", [IsolatedFromAbove, NoTerminator,
    SingleBlock, NoRegionArguments, HasParent<"PlanOp">]> {
  let summary = "The slots of one pipeline stage, and its jobs in order";
  let description = [{
    Constraints: (C1) a slot is written before it is read, and nothing is added
    to it afterwards. (C2) Each binding runs once a step, or once for each
    micro-batch. (C3) Only what runs for a micro-batch touches slots that last
    for one.
  }];
  let arguments = (ins Tuner_IndexAttr:$index);
  let regions = (region SizedRegion<1>:$body_region);
  let assemblyFormat = "$index attr-dict-with-keyword $body_region";
  let hasRegionVerifier = 1;
}

class Tuner_InStageOp<string mnemonic, list<Trait> traits = []>
    : Tuner_Op<mnemonic, !listconcat([HasParent<"StageOp">], traits)>;

defvar NamesItsResult = [
  DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>,
  DeclareOpInterfaceMethods<SymbolUserOpInterface>
];

def Tuner_SlotOp : Tuner_InStageOp<"slot", NamesItsResult> {
  let summary = "Storage for a tensor that outlives a job";
  let description = [{
    | Kind | Lifetime | Label | Holds |
    |---|---|---|---|
    | `parameter` | persistent | its symbol | the parameter, loaded from the weights |
    | `state` | persistent | a name | the optimizer's or the scaler's state, at first `initial` or zero |
    | `gradient` | step | the parameter's symbol | what the optimizer job applies |
    | `loss`, `count` | step | | the sums whose quotient is reported |
    | `overflow` | step | | zero, unless the step makes no update |
    | `temporary` | step | | anything else that all micro-batches share |
    | `input` | micro-batch | the name in the data | rows, filled by the runtime |
    | `random_key` | micro-batch | the stream | a `tuner.random_key`, filled by the runtime |
    | `activation` | micro-batch | | a value that one job hands to another |

    A slot that lasts for a micro-batch has one instance for each. Storage is
    reused after an instance's last use.

    A parameter, its gradient and state that is `like` it hold the rank's part by
    the parameter's split or, if `sharded`, a flat share of that. `per_replica`
    says that the content differs along the data axis; the step's gradient is
    then the sum of the slots.

    Constraints: (C1) the label and the type suit the kind. (C2) Only a state of
    type `tensor<f32>` has an `initial` value. (C3) Only state is `like` a
    parameter, and only what goes with a parameter is `sharded`. Only that
    and other state is `per_replica`.

    Example: `%ids = tuner.slot input "input_ids" : tensor<2x128xi64>`
  }];
  let arguments = (ins Tuner_SlotKindAttr:$kind, OptionalAttr<AnyAttr>:$label,
                       TypeAttrOf<Tuner_Tensor>:$tensor_type,
                       OptionalAttr<F32Attr>:$initial,
                       OptionalAttr<FlatSymbolRefAttr>:$like, UnitAttr:$sharded,
                       UnitAttr:$per_replica);
  let results = (outs Tuner_SlotType:$result);
  let assemblyFormat = [{
    `` $kind `` custom<SlotLabel>($label) (`initial` $initial^)? (`like` $like^)?
    (`sharded` $sharded^)? (`per_replica` $per_replica^)? attr-dict `:`
    $tensor_type
  }];
  let builders = [
    OpBuilder<(ins "SlotKind":$kind, "Attribute":$label, "RankedTensorType":$type), [{
      build($_builder, $_state, kind, label, type, /*initial=*/nullptr,
            /*like=*/nullptr);
    }]>
  ];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    Lifetime getLifetime();
    /// Whether the runtime gives the slot a value before any job does.
    bool isPrefilled();
    /// The label of a slot whose label is a symbol or a name.
    StringRef getLabelText();
    /// The parameter whose layout the slot has, or null.
    FlatSymbolRefAttr getParameterSymbol();
  }];
}

def Tuner_BindOp : Tuner_InStageOp<"bind",
    NamesItsResult # [AttrSizedOperandSegments]> {
  let summary = "Binds a sub-program's arguments and results to slots";
  let description = [{
    The arguments come from `reads`. The first results replace `writes`, and the
    others are added to `accumulates`, which count as zero at the start of a
    step. Every argument has its old value, even if its slot is also written.
    `chunk` says which piece of the model a forward or backward job is for, where
    that is not the number of the stage.

    Constraints: (C1) the slots have the sub-program's types. (C2) Only f32
    slots that last for a step accumulate, and the binding does not read them.
    (C3) No slot is written twice, or both written and accumulated. (C4) The
    sub-program's collectives and splits suit the plan's mesh.

    Example: `%backward = tuner.bind backward @b reads(%x, %dy) accumulates(%dw)`
  }];
  let arguments = (ins Tuner_JobKindAttr:$kind, FlatSymbolRefAttr:$callee,
                       Variadic<Tuner_SlotType>:$reads,
                       Variadic<Tuner_SlotType>:$writes,
                       Variadic<Tuner_SlotType>:$accumulates,
                       OptionalAttr<Tuner_IndexAttr>:$chunk);
  let results = (outs Tuner_BindingType:$result);
  let assemblyFormat = [{
    `` $kind $callee (`chunk` $chunk^)? (`reads` `(` $reads^ `)`)?
    (`writes` `(` $writes^ `)`)? (`accumulates` `(` $accumulates^ `)`)? attr-dict
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// Whether jobs of this kind run for each micro-batch, not once a step.
    bool runsPerMicroBatch();
    /// Whether it is a backward pass, or either part of one.
    bool isBackward();
    int64_t getChunkNumber();
  }];
}

defvar MicroBatch = (ins OptionalAttr<Tuner_IndexAttr>:$micro_batch);
defvar MicroBatchFormat = "(`micro_batch` $micro_batch^)? attr-dict";

def Tuner_JobOp : Tuner_InStageOp<"job"> {
  let summary = "Runs a binding, for one micro-batch or for the step";
  let description = [{
    Example: `tuner.job %forward micro_batch 2`
  }];
  let arguments = !con((ins Tuner_BindingType:$binding), MicroBatch);
  let assemblyFormat = !strconcat("$binding", MicroBatchFormat);
  let extraClassDeclaration = [{
    BindOp getBindOp() { return getBinding().getDefiningOp<BindOp>(); }
  }];
}

class Tuner_TransferOp<string mnemonic, string preposition>
    : Tuner_InStageOp<mnemonic> {
  let arguments = !con((ins Variadic<Tuner_SlotType>:$slots,
                            Tuner_IndexAttr:$peer, Tuner_IndexAttr:$channel),
                       MicroBatch);
  let assemblyFormat = !strconcat(
    "$slots `", preposition, "` $peer `channel` $channel", MicroBatchFormat);
}

def Tuner_SendOp : Tuner_TransferOp<"send", "to"> {
  let summary = "Posts slots to the same rank of another stage, without waiting";
  let description = [{
    Example: `tuner.send %y, %mask to 1 channel 0 micro_batch 2`
  }];
}

def Tuner_ReceiveOp : Tuner_TransferOp<"receive", "from"> {
  let summary = "Waits for the send with the same channel and micro-batch";
  let description = [{
    Example: `tuner.receive %x, %mask from 0 channel 0 micro_batch 2`
  }];
}

#endif // TUNER_IR_PLANOPS_TD
