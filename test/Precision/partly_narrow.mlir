// RUN: tuner-opt %s --amp-bf16 | FileCheck %s

!M = tensor<4x4xf32>
!N = tensor<4x4xbf16>

// CHECK-LABEL: func.func @widened_operand_is_not_narrowed_again(
// CHECK-NEXT:    tuner.matmul %arg0, %arg0
func.func @widened_operand_is_not_narrowed_again(%x: !N) -> !M {
  %wide = tuner.cast %x : !N to !M
  %y = tuner.matmul %wide, %wide : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @given_narrowing_merges_into_its_contraction(
// CHECK:         %[[Y:.+]] = tuner.matmul {{.+}} -> tensor<4x4xbf16>
// CHECK-NEXT:    return %[[Y]]
func.func @given_narrowing_merges_into_its_contraction(%x: !M) -> !N {
  %h = tuner.matmul %x, %x : (!M, !M) -> !M
  %y = tuner.cast %h : !M to !N
  return %y : !N
}

// CHECK-LABEL: func.func @given_narrowing_is_shared(
// CHECK-NEXT:    %[[X:.+]] = tuner.cast %arg0
// CHECK-NEXT:    %[[Y:.+]] = tuner.matmul %[[X]], %[[X]]
// CHECK-NEXT:    return %[[Y]], %[[X]]
func.func @given_narrowing_is_shared(%x: !M) -> (!M, !N) {
  %y = tuner.matmul %x, %x : (!M, !M) -> !M
  %narrow = tuner.cast %x : !M to !N
  return %y, %narrow : !M, !N
}

// CHECK-LABEL: func.func @narrow_black_op_is_not_widened(
// CHECK-NEXT:    tuner.log %arg0 : tensor<4x4xbf16>
func.func @narrow_black_op_is_not_widened(%x: !N) -> !N {
  %y = tuner.log %x : !N
  return %y : !N
}

// CHECK-LABEL: func.func @deliberate_rounding_stays(
// CHECK-NEXT:    %[[NARROW:.+]] = tuner.cast %arg0
// CHECK-NEXT:    %[[WIDE:.+]] = tuner.cast %[[NARROW]]
// CHECK-NEXT:    return %[[WIDE]]
func.func @deliberate_rounding_stays(%x: !M) -> !M {
  %narrow = tuner.cast %x : !M to !N
  %y = tuner.cast %narrow : !N to !M
  return %y : !M
}

// CHECK-LABEL: func.func @arith_widening_is_seen_through(
// CHECK-NEXT:    linalg.matmul ins(%arg0, %arg0 :
func.func @arith_widening_is_seen_through(%x: !N, %init: !M) -> !M {
  %wide = arith.extf %x : !N to !M
  %y = linalg.matmul ins(%wide, %wide : !M, !M) outs(%init : !M) -> !M
  return %y : !M
}
