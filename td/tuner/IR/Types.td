#ifndef TUNER_IR_TYPES_TD
#define TUNER_IR_TYPES_TD

include "mlir/IR/AttrTypeBase.td"
include "tuner/IR/Dialect.td"

def Tuner_SlotType : TypeDef<Tuner_Dialect, "Slot"> {
  let mnemonic = "slot";
  let summary = "a handle to storage for one tensor";
}

def Tuner_BindingType : TypeDef<Tuner_Dialect, "Binding"> {
  let mnemonic = "binding";
  let summary = "a handle to a sub-program that is bound to slots";
}

#endif // TUNER_IR_TYPES_TD
