// RUN: tuner-opt %S/../Formats/Inputs/v1/marked.mlir --attach-device=name=a100 --pipeline-split \
// RUN:   | FileCheck %s --check-prefix=LINALG

// Each job makes its own zeros, and one tensor crosses the cut in each direction.
// LINALG-LABEL: tuner.subprogram @stage0.forward(
// LINALG:         linalg.fill
// LINALG:         math.tanh
// LINALG-LABEL: tuner.subprogram @stage0.backward(
// LINALG:         arith.subf
// LINALG:         linalg.matmul
// LINALG-LABEL: tuner.subprogram @stage1.backward(
// LINALG-COUNT-2: linalg.matmul
// LINALG:       tuner.stage 1 {
// LINALG:         tuner.receive %{{[^,]+}} from 0
// LINALG:         tuner.send %{{[^,]+}} to 0 {{.*}} micro_batch 0

// RUN: not tuner-opt %S/../Formats/Inputs/v1/marked.mlir --pipeline-split=schedule=auto 2>&1 \
// RUN:   | FileCheck %s --check-prefix=AUTO
// AUTO: cannot be run or costed

// RUN: tuner-opt %s --allow-unregistered-dialect --split-input-file --verify-diagnostics \
// RUN:   --pipeline-split=stages=2 | FileCheck %s

!T = tensor<4xf32>

// A backward op goes where its forward values are, and work on constants
// and weights to its user.
// CHECK-LABEL: tuner.subprogram @stage0.backward(
// CHECK:         "npu.zeros"
// CHECK:         "npu.first_grad"
// CHECK-LABEL: tuner.subprogram @stage1.forward(
// CHECK-NEXT:    "npu.pack"
// CHECK-LABEL: tuner.subprogram @stage1.backward(
// CHECK:         "npu.second_grad"
func.func @step(%v: !T {tuner.parameter = "v"}, %w: !T {tuner.parameter = "w"}, %x: !T)
    -> (!T {tuner.loss}, !T {tuner.gradient = "v"}, !T {tuner.gradient = "w"}) {
  %packed = "npu.pack"(%w) : (!T) -> !T
  %h = "npu.first"(%x, %v) : (!T, !T) -> !T
  %y = "npu.second"(%h, %packed) {tuner.stage = 1} : (!T, !T) -> !T
  %zeros = "npu.zeros"() : () -> !T
  %dh, %dw = "npu.second_grad"(%h, %w) : (!T, !T) -> (!T, !T)
  %dv = "npu.first_grad"(%dh, %x, %zeros) : (!T, !T, !T) -> !T
  return %y, %dv, %dw : !T, !T, !T
}

// -----

!T = tensor<4xf32>

// expected-error @below {{or say where to cut, with tuner.stage = N on the first op of each}}
func.func @no_stages(%w: !T {tuner.parameter = "w"}, %x: !T)
    -> (!T {tuner.loss}, !T {tuner.gradient = "w"}) {
  %y = "npu.layer"(%x, %w) : (!T, !T) -> !T
  return %y, %x : !T, !T
}

// -----

!T = tensor<4xf32>

func.func @no_gradients(%w: !T {tuner.parameter = "w"}, %x: !T) -> (!T {tuner.loss}) {
  // expected-error @below {{has no derivative}}
  %y = "npu.layer"(%x, %w) : (!T, !T) -> !T
  return %y : !T
}

// -----

!T = tensor<4xf32>

func.func @backward_goes_on(%w: !T {tuner.parameter = "w"}, %x: !T)
    -> (!T {tuner.loss}, !T {tuner.gradient = "w"}) {
  %h = "npu.first"(%x, %w) : (!T, !T) -> !T
  %y = "npu.second"(%h) {tuner.stage = 1} : (!T) -> !T
  %a = "npu.grad"(%y) {tuner.stage = 0} : (!T) -> !T
  // expected-error @below {{cannot be on stage 1, since the backward pass has reached stage 0}}
  %b = "npu.grad"(%a) {tuner.stage = 1} : (!T) -> !T
  return %y, %b : !T, !T
}
