// RUN: tuner-opt %s --amp-bf16 | FileCheck %s
// RUN: tuner-opt %s --amp-bf16 --amp-bf16 | FileCheck %s

// CHECK-LABEL: func.func @residual_stream_stays_wide(
// CHECK:         %[[A:.+]] = tuner.matmul {{.+}} -> tensor<4x4xf32>
// CHECK-NEXT:    %[[R:.+]] = tuner.add %arg0, %[[A]] : tensor<4x4xf32>
// CHECK-NEXT:    %[[NARROW:.+]] = tuner.cast %[[R]] : tensor<4x4xf32> to tensor<4x4xbf16>
// CHECK-NEXT:    %[[B:.+]] = tuner.matmul %[[NARROW]], {{.+}} -> tensor<4x4xf32>
// CHECK-NEXT:    tuner.add %[[R]], %[[B]] : tensor<4x4xf32>
func.func @residual_stream_stays_wide(%x: tensor<4x4xf32>, %w: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %a = tuner.matmul %x, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %r = tuner.add %x, %a : tensor<4x4xf32>
  %b = tuner.matmul %r, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %y = tuner.add %r, %b : tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// CHECK-LABEL: func.func @exact_constant_counts_as_narrow(
// CHECK-NOT:     tuner.constant {{.+}}xf32>
// CHECK:         %[[HALF:.+]] = tuner.constant dense<5.000000e-01> : tensor<4x4xbf16>
// CHECK:         %[[H:.+]] = tuner.matmul {{.+}} -> tensor<4x4xbf16>
// CHECK-NEXT:    tuner.mul %[[H]], %[[HALF]] : tensor<4x4xbf16>
func.func @exact_constant_counts_as_narrow(%x: tensor<4x4xf32>, %w: tensor<4x4xf32>)
    -> tensor<4x4xf32> {
  %half = tuner.constant dense<0.5> : tensor<4x4xf32>
  %h = tuner.matmul %x, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %s = tuner.mul %h, %half : tensor<4x4xf32>
  %y = tuner.matmul %s, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// CHECK-LABEL: func.func @inexact_constant_keeps_its_user_wide(
// CHECK:         %[[TENTH:.+]] = tuner.constant dense<1.000000e-01> : tensor<4x4xf32>
// CHECK:         %[[H:.+]] = tuner.matmul {{.+}} -> tensor<4x4xf32>
// CHECK-NEXT:    tuner.mul %[[H]], %[[TENTH]] : tensor<4x4xf32>
func.func @inexact_constant_keeps_its_user_wide(%x: tensor<4x4xf32>, %w: tensor<4x4xf32>)
    -> tensor<4x4xf32> {
  %tenth = tuner.constant dense<0.1> : tensor<4x4xf32>
  %h = tuner.matmul %x, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %s = tuner.mul %h, %tenth : tensor<4x4xf32>
  %y = tuner.matmul %s, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// CHECK-LABEL: func.func @exact_constant_also_serves_a_wide_user(
// CHECK-DAG:     %[[WIDE:.+]] = tuner.constant dense<2.000000e+00> : tensor<4x4xf32>
// CHECK-DAG:     %[[NARROW:.+]] = tuner.constant dense<2.000000e+00> : tensor<4x4xbf16>
// CHECK:         tuner.mul %{{.+}}, %[[NARROW]]
// CHECK:         tuner.pow %{{.+}}, %[[WIDE]]
func.func @exact_constant_also_serves_a_wide_user(%x: tensor<4x4xf32>, %w: tensor<4x4xf32>)
    -> tensor<4x4xf32> {
  %two = tuner.constant dense<2.0> : tensor<4x4xf32>
  %h = tuner.matmul %x, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %s = tuner.mul %h, %two : tensor<4x4xf32>
  %g = tuner.matmul %s, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %y = tuner.pow %g, %two : tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// CHECK-LABEL: func.func @users_share_one_narrowing(
// CHECK-NEXT:    %[[X:.+]] = tuner.cast %arg0
// CHECK-NEXT:    %[[H:.+]] = tuner.matmul %[[X]], %[[X]]
// CHECK-NEXT:    tuner.matmul %[[H]], %[[X]]
func.func @users_share_one_narrowing(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %h = tuner.matmul %x, %x : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %y = tuner.matmul %h, %x : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// CHECK-LABEL: func.func @users_share_one_widening(
// CHECK:         %[[S:.+]] = tuner.slice {{.+}} to tensor<1x4xbf16>
// CHECK-NEXT:    %[[WIDE:.+]] = tuner.cast %[[S]] : tensor<1x4xbf16> to tensor<1x4xf32>
// CHECK-NEXT:    %[[L:.+]] = tuner.log %[[WIDE]]
// CHECK-NEXT:    tuner.div %[[L]], %[[WIDE]]
func.func @users_share_one_widening(%x: tensor<4x4xf32>, %w: tensor<4x4xf32>)
    -> (tensor<1x4xf32>, tensor<4x4xf32>) {
  %h = tuner.matmul %x, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %s = tuner.slice %h axis = 0 start = 0 : tensor<4x4xf32> to tensor<1x4xf32>
  %l = tuner.log %s : tensor<1x4xf32>
  %y = tuner.div %l, %s : tensor<1x4xf32>
  %next = tuner.matmul %h, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y, %next : tensor<1x4xf32>, tensor<4x4xf32>
}

// CHECK-LABEL: func.func @wide_user_gets_the_unrounded_result(
// CHECK:         %[[H:.+]] = tuner.matmul {{.+}} -> tensor<4x4xf32>
// CHECK-NEXT:    %[[NARROW:.+]] = tuner.cast %[[H]] : tensor<4x4xf32> to tensor<4x4xbf16>
// CHECK-NEXT:    tuner.log %[[H]]
// CHECK:         tuner.matmul %[[NARROW]],
func.func @wide_user_gets_the_unrounded_result(%x: tensor<4x4xf32>, %w: tensor<4x4xf32>)
    -> tensor<4x4xf32> {
  %h = tuner.matmul %x, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %e = tuner.log %h : tensor<4x4xf32>
  %y = tuner.matmul %h, %e : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}
