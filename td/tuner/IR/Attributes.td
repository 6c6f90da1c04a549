#ifndef TUNER_IR_ATTRIBUTES_TD
#define TUNER_IR_ATTRIBUTES_TD

include "mlir/IR/AttrTypeBase.td"
include "tuner/IR/Dialect.td"
include "tuner/IR/Enums.td"

def Tuner_RoleAttr : EnumAttr<Tuner_Dialect, Tuner_Role, "role"> {
  let assemblyFormat = "`<` $value `>`";
}
def Tuner_PredicateAttr : EnumAttr<Tuner_Dialect, Tuner_Predicate, "predicate">;
def Tuner_SlotKindAttr : EnumAttr<Tuner_Dialect, Tuner_SlotKind, "slot_kind">;
def Tuner_JobKindAttr : EnumAttr<Tuner_Dialect, Tuner_JobKind, "job_kind">;
def Tuner_MeshAxesAttr : EnumAttr<Tuner_Dialect, Tuner_MeshAxes, "axes">;
def Tuner_ExchangeKindAttr
    : EnumAttr<Tuner_Dialect, Tuner_ExchangeKind, "exchange_kind">;

class Tuner_Count<int otherwise> : DefaultValuedParameter<"int64_t", "" # otherwise>;

// An attribute that is written as `<name = value, ...>`.
class Tuner_RecordAttr<string name, string keyword> : AttrDef<Tuner_Dialect, name> {
  let mnemonic = keyword;
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

def Tuner_MeshAttr : Tuner_RecordAttr<"Mesh", "mesh"> {
  let summary = "The ranks that run each stage of a plan";
  let description = [{
    Ranks along `data` and `sharding` are replicas, which take different rows.
    Those along `sharding` also divide the optimizer's work and state. Those
    along `tensor` take the same rows, and divide the layers. Ranks are numbered
    in row-major order of stage, data, sharding and tensor.

    Constraints: (C1) each size is in [1, 65536], and their product at most 2^24.

    Example: `#tuner.mesh<sharding = 16, tensor = 8>`
  }];
  let parameters = (ins Tuner_Count<1>:$data, Tuner_Count<1>:$sharding,
                        Tuner_Count<1>:$tensor);
  let extraClassDeclaration = [{
    /// The ranks in a group along `axes`.
    int64_t countRanks(MeshAxes axes = kAllMeshAxes) const;
    /// Those of `axes` that have more than one rank.
    MeshAxes keepProper(MeshAxes axes) const;
    /// The type of a rank's flat share of `whole` along the sharding axis.
    RankedTensorType getShardType(RankedTensorType whole) const;
  }];
}

def Tuner_SplitAttr : Tuner_RecordAttr<"Split", "split"> {
  let summary = "How the ranks of the mesh's tensor axis divide a tensor";
  let description = [{
    `axis` is a row of segments, such as the queries, keys and values of a fused
    projection, and each segment is a row of `units` equal units, such as heads.
    Each of `parts` ranks holds `ceil(units / parts)` units of each segment, in
    order of rank. Those past the end are padding.

    Constraints: (C1) the numbers are positive, but for `axis`, which may be 0.
    (C2) `units` divides each segment. (C3) The segments add up to the axis.

    Example: `#tuner.split<axis = 1, parts = 2, units = 4, segments = [48, 48, 48]>`
  }];
  let parameters = (ins "int64_t":$axis, "int64_t":$parts, "int64_t":$units,
                        ArrayRefParameter<"int64_t">:$segments);
  let assemblyFormat = [{
    `<` struct($axis, $parts, $units) `,` `segments` `=` `[` $segments `]` `>`
  }];
  let extraClassDeclaration = [{
    bool isPadded() const { return getUnits() % getParts() != 0; }
    int64_t getWholeSize() const;
    /// What a rank holds of whole segments that are this long together.
    int64_t getPartSize(int64_t size) const;
    RankedTensorType getPartType(RankedTensorType whole) const;
  }];
}

def Tuner_OptimizerAttr : AttrDef<Tuner_Dialect, "Optimizer"> {
  let mnemonic = "optimizer";
  let summary = "An update rule and its settings";
  let description = [{
    The first four rules and their defaults are those of `torch.optim`, and the
    others Paddle's. Settings that are left out take their default.

    | Rule | Settings and defaults |
    |---|---|
    | `sgd` | `lr = 1.0e-3`, `weight_decay = 0.0` |
    | `momentum` | those of `sgd`, `momentum = 0.9` |
    | `adam` | those of `sgd`, `beta1 = 0.9`, `beta2 = 0.999`, `epsilon = 1.0e-8` |
    | `adamw` | those of `adam`, with `weight_decay = 0.01` |
    | `lars` | those of `momentum`, with `weight_decay = 5.0e-4`, `coefficient = 1.0e-3`, `epsilon = 0.0` |
    | `lamb` | those of `adamw` |

    Constraints: (C1) settings are finite and not negative. (C2) The betas are
    below 1.

    Example: `#tuner.optimizer<adamw, lr = 3.0e-4>`
  }];
  let parameters = (ins "::tuner::OptimizerSettings":$settings);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Tuner_LossScalerAttr : AttrDef<Tuner_Dialect, "LossScaler"> {
  let mnemonic = "loss_scaler";
  let summary = "A factor on the loss that keeps fp16 gradients in range";
  let description = [{
    Backward starts from `scale` times the loss, and the gradients are divided
    by it before the update. If one of them is not finite, on any stage, the
    step changes nothing but the scaler.

    After `backoff_interval = 1` such steps in a row, the scale is multiplied by
    `backoff = 0.5`, but stays 1 or more. After `growth_interval = 2000` others
    in a row it is multiplied by `growth = 2`, if the product is finite.

    Constraints: (C1) `scale` and `growth` are finite in f32, and 1 or more. (C2)
    `0 < backoff <= 1`. (C3) The intervals are whole numbers from 1 to 2^31.

    Example: `#tuner.loss_scaler<scale = 1024, growth_interval = 100>`
  }];
  let parameters = (ins "::tuner::LossScaler":$settings);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

#endif // TUNER_IR_ATTRIBUTES_TD
