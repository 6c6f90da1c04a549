// RUN: tuner-opt %s --split-input-file --verify-diagnostics --adopt-function | FileCheck %s

// RUN: tuner-opt %S/../Formats/Inputs/v1/marked.mlir --amp-fp16 --adopt-function \
// RUN:   | FileCheck %s --check-prefix=ALL
// ALL:      tuner.parameter @w2 no_decay :
// ALL-NEXT: tuner.parameter @last frozen :
// ALL-NEXT: tuner.program @step(%x: {{.+}}, {{.*}}arg4{{.+}}) optimizer <sgd, {{.+}}> loss_scaler
// ALL:        tuner.assign @last, %x
// ALL:        tuner.minimize %{{.+}} count

// Without a seed to start from, the backward pass is beyond a scaler's reach.
// RUN: sed 's/, %%seed: tensor<f32> {tuner.seed}//; s/^  %%seeds = .*/  %%seeds = arith.addf %%ones, %%ones : !M/' \
// RUN:   %S/../Formats/Inputs/v1/marked.mlir | tuner-opt --adopt-function --amp-fp16 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNSCALED --implicit-check-not=loss_scaler
// UNSCALED: warning: the loss of @step is not scaled

!T = tensor<4xf32>

// CHECK-LABEL: tuner.program @step(
// CHECK:         %[[W:.+]] = tuner.read @w
// CHECK-NEXT:    %[[Y:.+]] = arith.mulf %[[W]], %x : tensor
// CHECK-NEXT:    %[[SAVED:.+]] = math.exp %x {tuner.role = #tuner.role<forward>}
// CHECK-NEXT:    %[[DW:.+]] = math.log %[[SAVED]] {tuner.role = #tuner.role<backward>}
// CHECK-NEXT:    %[[SEED:.+]] = tuner.seed
// CHECK-NEXT:    %[[SEEDS:.+]] = tuner.broadcast %[[SEED]]
// CHECK-NEXT:    %[[SCALED:.+]] = tuner.mul %[[DW]], %[[SEEDS]]
// CHECK-NEXT:    tuner.gradient @w, %[[SCALED]]
// CHECK-NEXT:    tuner.minimize %[[Y]]
func.func @step(%w: !T {tuner.parameter = "w"}, %x: !T {tuner.input = "x"})
    -> (!T {tuner.loss}, !T {tuner.gradient = "w"}) {
  %y = arith.mulf %w, %x : !T
  %saved = math.exp %x {tuner.role = "forward"} : !T
  %dw = math.log %saved : !T
  return %y, %dw : !T, !T
}

// -----

// expected-error @below {{or a function with {tuner.parameter = "name"} on each weight}}
module {
  func.func private @unmarked()
}

// -----

!T = tensor<4xf32>
// expected-error @below {{has no weights; mark each}}
func.func @f(%w: !T) -> (!T {tuner.loss}) {
  return %w : !T
}

// -----

!T = tensor<4xf32>
// expected-error @below {{must have one result marked}}
func.func @f(%w: !T {tuner.parameter = "w"}) -> !T {
  return %w : !T
}

// -----

!T = tensor<4xf32>
// expected-error @below {{has result 1, which must be one of}}
func.func @f(%w: !T {tuner.parameter = "w"}) -> (!T {tuner.loss}, !T) {
  return %w, %w : !T, !T
}

// -----

!T = tensor<4xf32>
// expected-error @below {{no such parameter; did you mean 'weight'?}}
func.func @f(%w: !T {tuner.parameter = "weight"})
    -> (!T {tuner.loss}, !T {tuner.gradient = "weigth"}) {
  return %w, %w : !T, !T
}

// -----

!T = tensor<4xf32>
// expected-error @below {{did you mean 'tuner.parameter'?}}
func.func @f(%w: !T {tuner.paramter = "w"}) -> (!T {tuner.loss}) {
  return %w : !T
}

// -----

!T = tensor<4xf32>
// expected-error @below {{must be a name in quotes}}
func.func @f(%w: !T {tuner.parameter}) -> (!T {tuner.loss}) {
  return %w : !T
}

// -----

!T = tensor<4xf32>
// expected-error @below {{takes the name "w" of another}}
func.func @f(%w: !T {tuner.parameter = "w"}, %v: !T {tuner.parameter = "w"}) -> (!T {tuner.loss}) {
  return %w : !T
}

// -----

!T = tensor<4xf32>
// expected-error @below {{argument 1, which must be a statically shaped tensor}}
func.func @f(%w: !T {tuner.parameter = "w"}, %x: tensor<?xf32>) -> (!T {tuner.loss}) {
  return %w : !T
}

// -----

!T = tensor<4xf32>
// expected-error @below {{needs tuner.parameter for its other marks}}
func.func @f(%w: !T {tuner.parameter = "w"}, %x: !T {tuner.frozen}) -> (!T {tuner.loss}) {
  return %w : !T
}

// -----

!T = tensor<4xf32>
// expected-error @below {{has a tuner.seed but no tuner.gradient}}
func.func @f(%w: !T {tuner.parameter = "w"}, %s: tensor<f32> {tuner.seed}) -> (!T {tuner.loss}) {
  return %w : !T
}

// -----

!T = tensor<4xf32>
func.func @f(%w: !T {tuner.parameter = "w"}) -> (!T {tuner.loss}) {
  // expected-error @below {{the plan brings the optimizer}}
  %new = arith.subf %w, %w {tuner.role = "optimize"} : !T
  return %w : !T
}
