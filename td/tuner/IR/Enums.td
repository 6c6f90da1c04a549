#ifndef TUNER_IR_ENUMS_TD
#define TUNER_IR_ENUMS_TD

include "mlir/IR/EnumAttr.td"

class Tuner_Enum<string name, string summary, list<EnumCase> cases>
    : I32Enum<name, summary, cases> {
  let cppNamespace = "::tuner";
}

def Tuner_Role : Tuner_Enum<"Role", "the part of a step that an op is in", [
  I32EnumCase<"Forward", 0, "forward">,
  I32EnumCase<"Backward", 1, "backward">,
  I32EnumCase<"Recompute", 2, "recompute">
]>;

def Tuner_Predicate : Tuner_Enum<"Predicate", "a comparison", [
  I32EnumCase<"Equal", 0, "eq">,
  I32EnumCase<"NotEqual", 1, "ne">,
  I32EnumCase<"Less", 2, "lt">,
  I32EnumCase<"LessEqual", 3, "le">
]>;

def Tuner_OptimizerKind : Tuner_Enum<"OptimizerKind", "an update rule", [
  I32EnumCase<"SGD", 0, "sgd">,
  I32EnumCase<"Momentum", 1, "momentum">,
  I32EnumCase<"Adam", 2, "adam">,
  I32EnumCase<"AdamW", 3, "adamw">,
  I32EnumCase<"LARS", 4, "lars">,
  I32EnumCase<"LAMB", 5, "lamb">
]>;

def Tuner_Decay : Tuner_Enum<"Decay", "how a learning rate falls", [
  I32EnumCase<"Constant", 0, "constant">,
  I32EnumCase<"Linear", 1, "linear">,
  I32EnumCase<"Cosine", 2, "cosine">,
  I32EnumCase<"InverseSqrt", 3, "inverse_sqrt">
]>;

def Tuner_MeshAxes : I32BitEnum<"MeshAxes", "axes of the mesh", [
  I32BitEnumCaseNone<"None", "none">,
  I32BitEnumCaseBit<"Data", 0, "data">,
  I32BitEnumCaseBit<"Sharding", 1, "sharding">,
  I32BitEnumCaseBit<"Tensor", 2, "tensor">
]> {
  let cppNamespace = "::tuner";
}

def Tuner_ExchangeKind : Tuner_Enum<"ExchangeKind", "what ranks exchange", [
  I32EnumCase<"Sum", 0, "sum">,
  I32EnumCase<"Max", 1, "max">,
  I32EnumCase<"Gather", 2, "gather">,
  I32EnumCase<"ScatterSum", 3, "scatter_sum">
]>;

def Tuner_Lifetime : Tuner_Enum<"Lifetime", "how long a slot's value lasts", [
  I32EnumCase<"Persistent", 0, "persistent">,
  I32EnumCase<"Step", 1, "step">,
  I32EnumCase<"MicroBatch", 2, "micro_batch">
]>;

def Tuner_SlotKind : Tuner_Enum<"SlotKind", "what a slot holds", [
  I32EnumCase<"Parameter", 0, "parameter">,
  I32EnumCase<"State", 1, "state">,
  I32EnumCase<"Gradient", 2, "gradient">,
  I32EnumCase<"Loss", 3, "loss">,
  I32EnumCase<"Count", 4, "count">,
  I32EnumCase<"Temporary", 5, "temporary">,
  I32EnumCase<"Input", 6, "input">,
  I32EnumCase<"RandomKey", 7, "random_key">,
  I32EnumCase<"Activation", 8, "activation">,
  I32EnumCase<"Overflow", 9, "overflow">
]>;

def Tuner_JobKind : Tuner_Enum<"JobKind", "what a job computes", [
  I32EnumCase<"Prologue", 0, "prologue">,
  I32EnumCase<"Count", 1, "count">,
  I32EnumCase<"Forward", 2, "forward">,
  I32EnumCase<"Backward", 3, "backward">,
  I32EnumCase<"Reduce", 4, "reduce">,
  I32EnumCase<"Unscale", 5, "unscale">,
  I32EnumCase<"Vote", 6, "vote">,
  I32EnumCase<"Optimizer", 7, "optimizer">,
  I32EnumCase<"Tally", 8, "tally">,
  I32EnumCase<"Synchronize", 9, "synchronize">,
  I32EnumCase<"Measure", 10, "measure">,
  I32EnumCase<"Average", 11, "average">,
  I32EnumCase<"BackwardInput", 12, "backward_input">,
  I32EnumCase<"BackwardWeight", 13, "backward_weight">
]>;

#endif // TUNER_IR_ENUMS_TD
