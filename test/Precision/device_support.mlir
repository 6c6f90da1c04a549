// RUN: tuner-opt %s --split-input-file --verify-diagnostics --amp-bf16=allow=log | FileCheck %s

!M = tensor<4x4xf32>

// CHECK-LABEL: module @lacks_allowed_ops
// CHECK-NOT:     xbf16>
// expected-warning @below {{device 'old' has no bf16 for these allowed ops, which stay f32: tuner.log, tuner.matmul}}
module @lacks_allowed_ops attributes {tuner.device = {name = "old", fp16_ops = ["all"]}} {
  func.func @f(%x: !M) -> !M {
    %h = tuner.matmul %x, %x : (!M, !M) -> !M
    %a = tuner.log %h : !M
    %y = tuner.matmul %a, %x : (!M, !M) -> !M
    return %y : !M
  }
}

// -----

!M = tensor<4x4xf32>

// CHECK-LABEL: module @lacks_a_gray_op_without_a_warning
// CHECK:         tuner.matmul {{.+}} : (tensor<4x4xbf16>,
// CHECK:         tuner.gelu {{.+}} : tensor<4x4xf32>
module @lacks_a_gray_op_without_a_warning attributes {
    tuner.device = {name = "d", bf16_ops = ["all"], bf16_missing_ops = ["gelu"]}} {
  func.func @f(%x: !M) -> !M {
    %h = tuner.matmul %x, %x : (!M, !M) -> !M
    %a = tuner.gelu %h : !M
    %y = tuner.matmul %a, %x : (!M, !M) -> !M
    return %y : !M
  }
}

// -----

!M = tensor<4x4xf32>

// No gradient flows through the first matmul, whose weight is frozen.
// CHECK-LABEL: module @lacks_a_gradient
// CHECK:         tuner.matmul {{.+}} : (tensor<4x4xbf16>,
// CHECK:         tuner.matmul {{.+}} : (tensor<4x4xf32>,
// expected-warning @below {{device 'd' has no bf16 for these allowed ops, which stay f32: the gradient of tuner.matmul}}
module @lacks_a_gradient attributes {tuner.device = {name = "d", bf16_forward_ops = ["matmul"]}} {
  tuner.parameter @frozen frozen : !M
  tuner.parameter @w : !M
  tuner.program @step(%x: !M) {
    %frozen = tuner.read @frozen : !M
    %w = tuner.read @w : !M
    %h = tuner.matmul %x, %frozen : (!M, !M) -> !M
    %y = tuner.matmul %h, %w : (!M, !M) -> !M
    tuner.minimize %y : !M
  }
}

// -----

!M = tensor<4x4xf32>

// CHECK-LABEL: module @needs_no_gradient
// CHECK:         tuner.matmul {{.+}} : (tensor<4x4xbf16>,
module @needs_no_gradient attributes {tuner.device = {name = "d", bf16_forward_ops = ["matmul"]}} {
  tuner.parameter @w : !M
  tuner.program @step(%x: !M) {
    %w = tuner.read @w : !M
    %h = tuner.matmul %x, %x : (!M, !M) -> !M
    %y = tuner.mul %h, %w : !M
    tuner.minimize %y : !M
  }
}

// -----

!M = tensor<4x4xf32>

// CHECK-LABEL: module @lists_neither_casts_nor_control_flow
// CHECK:         %[[X:.+]] = tuner.cast %arg0
// CHECK:         %[[H:.+]] = scf.if %arg1 -> (tensor<4x4xbf16>)
// CHECK:         tuner.matmul %[[H]], %[[X]]
module @lists_neither_casts_nor_control_flow attributes {
    tuner.device = {name = "d", bf16_ops = ["matmul"]}} {
  func.func @f(%x: !M, %condition: i1) -> !M {
    %h = scf.if %condition -> !M {
      %square = tuner.matmul %x, %x : (!M, !M) -> !M
      scf.yield %square : !M
    } else {
      scf.yield %x : !M
    }
    %y = tuner.matmul %h, %x : (!M, !M) -> !M
    return %y : !M
  }
}
