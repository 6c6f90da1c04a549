// RUN: tuner-opt %s --split-input-file --amp-bf16 | FileCheck %s

!M = tensor<4x4xf32>

// CHECK-LABEL: func.func @cast_follows_a_slice(
// CHECK:         %[[PART:.+]] = tuner.slice %arg0
// CHECK-NEXT:    tuner.cast %[[PART]]
func.func @cast_follows_a_slice(%x: tensor<64x4xf32>, %w: !M) -> !M {
  %part = tuner.slice %x axis = 0 start = 8 : tensor<64x4xf32> to !M
  %y = tuner.matmul %part, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @cast_precedes_overlapping_slices(
// CHECK-NEXT:    %[[X:.+]] = tuner.cast %arg0
// CHECK-NEXT:    %[[A:.+]] = tuner.slice %[[X]]
// CHECK-NEXT:    %[[B:.+]] = tuner.slice %[[X]]
// CHECK-NEXT:    tuner.matmul %[[A]], %[[B]]
func.func @cast_precedes_overlapping_slices(%x: tensor<5x4xf32>) -> !M {
  %a = tuner.slice %x axis = 0 start = 0 : tensor<5x4xf32> to !M
  %b = tuner.slice %x axis = 0 start = 1 : tensor<5x4xf32> to !M
  %y = tuner.matmul %a, %b : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @cast_precedes_a_broadcast(
// CHECK:         %[[ROW:.+]] = tuner.cast %arg0
// CHECK:         %[[X:.+]] = tuner.broadcast %[[ROW]]
// CHECK-NEXT:    tuner.matmul %[[X]],
func.func @cast_precedes_a_broadcast(%row: tensor<4xf32>, %w: !M) -> !M {
  %x = tuner.broadcast %row dims = [1] : tensor<4xf32> to !M
  %y = tuner.matmul %x, %w : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @only_the_wide_part_of_a_concat_is_cast(
// CHECK:         %[[ROW:.+]] = tuner.cast %arg1
// CHECK:         %[[H:.+]] = tuner.matmul {{.+}} -> tensor<3x4xbf16>
// CHECK-NEXT:    %[[ALL:.+]] = tuner.concat %[[H]], %[[ROW]]
// CHECK-NEXT:    tuner.matmul %[[ALL]],
func.func @only_the_wide_part_of_a_concat_is_cast(
    %x: tensor<3x4xf32>, %row: tensor<1x4xf32>, %w: !M) -> !M {
  %h = tuner.matmul %x, %w : (tensor<3x4xf32>, !M) -> tensor<3x4xf32>
  %all = tuner.concat %h, %row axis = 0 : (tensor<3x4xf32>, tensor<1x4xf32>) -> !M
  %y = tuner.matmul %all, %w : (!M, !M) -> !M
  return %y : !M
}

// A cast of the row would be smaller, but then `log` would read a rounded value.
// CHECK-LABEL: func.func @cast_does_not_round_for_a_wide_user(
// CHECK:         %[[X:.+]] = tuner.broadcast %arg0
// CHECK:         tuner.log %[[X]]
func.func @cast_does_not_round_for_a_wide_user(%row: tensor<4xf32>, %w: !M) -> (!M, !M) {
  %x = tuner.broadcast %row dims = [1] : tensor<4xf32> to !M
  %y = tuner.matmul %x, %w : (!M, !M) -> !M
  %l = tuner.log %x : !M
  return %y, %l : !M, !M
}

// -----

// Neither type needs a cast, so what backward keeps decides.

!M = tensor<4x4xf32>
tuner.parameter @w : !M
tuner.parameter @frozen frozen : !M

// CHECK-LABEL: tuner.program @saved_logits_are_narrow(
// CHECK:         %[[H:.+]] = tuner.matmul {{.+}} -> tensor<4x4xbf16>
// CHECK-NEXT:    tuner.cross_entropy %[[H]],
tuner.program @saved_logits_are_narrow(%x: !M, %labels: tensor<4xi64>) {
  %w = tuner.read @w : !M
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %losses:2 = tuner.cross_entropy %h, %labels
      : (!M, tensor<4xi64>) -> (tensor<4xf32>, tensor<4xf32>)
  tuner.minimize %losses#0 : tensor<4xf32>
}

// CHECK-LABEL: tuner.program @unsaved_logits_are_not_rounded(
// CHECK:         %[[H:.+]] = tuner.matmul {{.+}} -> tensor<4x4xf32>
// CHECK-NEXT:    tuner.cross_entropy %[[H]],
tuner.program @unsaved_logits_are_not_rounded(%x: !M, %labels: tensor<4xi64>) {
  %w = tuner.read @frozen : !M
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %losses:2 = tuner.cross_entropy %h, %labels
      : (!M, tensor<4xi64>) -> (tensor<4xf32>, tensor<4xf32>)
  tuner.minimize %losses#0 : tensor<4xf32>
}
