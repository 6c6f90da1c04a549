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

def Tuner_OptimizerAttr : AttrDef<Tuner_Dialect, "Optimizer"> {
  let mnemonic = "optimizer";
  let summary = "An update rule and its settings";
  let description = [{
    The rules and the defaults are those of `torch.optim`. Settings that are
    left out take their default.

    | Rule | Settings and defaults |
    |---|---|
    | `sgd` | `lr = 1.0e-3`, `weight_decay = 0.0` |
    | `momentum` | those of `sgd`, `momentum = 0.9` |
    | `adam` | those of `sgd`, `beta1 = 0.9`, `beta2 = 0.999`, `epsilon = 1.0e-8` |
    | `adamw` | those of `adam`, with `weight_decay = 0.01` |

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
