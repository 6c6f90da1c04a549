// RUN: tuner-opt %s --raise-composites | FileCheck %s

!bshd = tensor<2x5x6x4xf32>
!bhsd = tensor<2x6x5x4xf32>
!bhds = tensor<2x6x4x5xf32>
!scores = tensor<2x6x5x5xf32>
!flags = tensor<2x6x5x5xi1>
!padding = tensor<2x5xi1>

// CHECK-LABEL: @as_exported
// CHECK-NEXT:    %[[M:.+]] = tuner.reshape %arg3 {{.+}} to tensor<2x1x1x5xi1>
// CHECK-NEXT:    %[[Y:.+]], %{{.+}} = tuner.attention %arg0, %arg1, %arg2 mask %[[M]] scale = 2.5{{0*}}e-01 {tuner.stage = 3 : i64}
// CHECK-NEXT:    return %[[Y]]
func.func @as_exported(%q: !bshd, %k: !bshd, %v: !bshd, %padding: !padding) -> !bshd {
  %root = tuner.constant dense<0.5> : !bhsd
  %other_root = tuner.constant dense<0.5> : !bhds
  %zero = tuner.constant dense<0.0> : !scores
  %never = tuner.constant dense<0xFF800000> : !scores
  %0 = tuner.transpose %q [0, 2, 1, 3] : !bshd to !bhsd
  %1 = tuner.transpose %k [0, 2, 3, 1] : !bshd to !bhds
  %2 = tuner.transpose %v [0, 2, 1, 3] : !bshd to !bhsd
  %3 = tuner.mul %0, %root : !bhsd
  %4 = tuner.mul %1, %other_root : !bhds
  %5 = tuner.matmul %3, %4 : (!bhsd, !bhds) -> !scores
  %6 = tuner.broadcast %padding dims = [0, 3] : !padding to !flags
  %7 = tuner.select %6, %zero, %never : !scores
  %8 = tuner.add %5, %7 : !scores
  %9 = tuner.softmax %8 axis = 3 {tuner.stage = 3} : !scores to !scores
  %10 = tuner.compare ne %9, %9 : !scores
  %11 = tuner.select %10, %zero, %9 : !scores
  %12 = tuner.matmul %11, %2 : (!scores, !bhsd) -> !bhsd
  %y = tuner.transpose %12 [0, 2, 1, 3] : !bhsd to !bshd
  return %y : !bshd
}

// Without the guard, a query without keys gives NaN.
// CHECK-LABEL: @unguarded_mask
// CHECK-NOT:     tuner.attention
func.func @unguarded_mask(%q: !bhsd, %k: !bhds, %v: !bhsd, %mask: !flags) -> !bhsd {
  %never = tuner.constant dense<0xFF800000> : !scores
  %0 = tuner.matmul %q, %k : (!bhsd, !bhds) -> !scores
  %1 = tuner.select %mask, %0, %never : !scores
  %2 = tuner.softmax %1 axis = 3 : !scores to !scores
  %y = tuner.matmul %2, %v : (!scores, !bhsd) -> !bhsd
  return %y : !bhsd
}

// Here it attends to all keys evenly.
// CHECK-LABEL: @finite_fill
// CHECK-NOT:     tuner.attention
func.func @finite_fill(%q: !bhsd, %k: !bhds, %v: !bhsd, %mask: !flags) -> !bhsd {
  %lowest = tuner.constant dense<-3.40282347E+38> : !scores
  %0 = tuner.matmul %q, %k : (!bhsd, !bhds) -> !scores
  %1 = tuner.select %mask, %0, %lowest : !scores
  %2 = tuner.softmax %1 axis = 3 : !scores to !scores
  %y = tuner.matmul %2, %v : (!scores, !bhsd) -> !bhsd
  return %y : !bhsd
}

// CHECK-LABEL: @biases_before_and_after_the_scale
// CHECK:         %[[HALF:.+]] = tuner.constant dense<5.0{{0*}}e-01>
// CHECK:         %[[SCALED:.+]] = tuner.mul %arg3, %[[HALF]]
// CHECK:         %[[BIAS:.+]] = tuner.add %arg4, %[[SCALED]]
// CHECK:         tuner.attention {{.+}} bias %[[BIAS]] scale = 5.0{{0*}}e-01 :
func.func @biases_before_and_after_the_scale(%q: !bhsd, %k: !bhds, %v: !bhsd, %a: !scores, %b: !scores) -> !bhsd {
  %two = tuner.constant dense<2.0> : !scores
  %0 = tuner.matmul %q, %k : (!bhsd, !bhds) -> !scores
  %1 = tuner.add %a, %0 : !scores
  %2 = tuner.div %1, %two : !scores
  %3 = tuner.add %2, %b : !scores
  %4 = tuner.softmax %3 axis = 3 : !scores to !scores
  %y = tuner.matmul %4, %v : (!scores, !bhsd) -> !bhsd
  return %y : !bhsd
}

// CHECK-LABEL: @softmax_over_the_queries
// CHECK-NOT:     tuner.attention
func.func @softmax_over_the_queries(%q: !bhsd, %k: !bhds, %v: !bhsd) -> !bhsd {
  %0 = tuner.matmul %q, %k : (!bhsd, !bhds) -> !scores
  %1 = tuner.softmax %0 axis = 2 : !scores to !scores
  %y = tuner.matmul %1, %v : (!scores, !bhsd) -> !bhsd
  return %y : !bhsd
}

// CHECK-LABEL: @weights_with_another_user
// CHECK-NOT:     tuner.attention
func.func @weights_with_another_user(%q: !bhsd, %k: !bhds, %v: !bhsd) -> (!bhsd, !scores) {
  %0 = tuner.matmul %q, %k : (!bhsd, !bhds) -> !scores
  %1 = tuner.softmax %0 axis = 3 : !scores to !scores
  %y = tuner.matmul %1, %v : (!scores, !bhsd) -> !bhsd
  return %y, %1 : !bhsd, !scores
}

!rows = tensor<2x5x4xf32>
!square = tensor<2x5x5xf32>

// CHECK-LABEL: @one_head
// CHECK-NOT:     tuner.transpose
// CHECK:         tuner.attention {{.+}} -> (tensor<2x5x1x4xf32>, tensor<2x1x5xf32>)
func.func @one_head(%q: !rows, %k: !rows, %v: !rows) -> !rows {
  %0 = tuner.matmul %q, %k transpose_rhs : (!rows, !rows) -> !square
  %1 = tuner.softmax %0 axis = 2 : !square to !square
  %y = tuner.matmul %1, %v : (!square, !rows) -> !rows
  return %y : !rows
}

!shared = tensor<2x2x5x4xf32>

// CHECK-LABEL: @grouped_heads
// CHECK:         tuner.attention {{.+}} : (tensor<2x5x6x4xf32>, tensor<2x5x2x4xf32>, tensor<2x5x2x4xf32>)
func.func @grouped_heads(%q: !bhsd, %kv: !shared) -> !bhsd {
  %0 = tuner.broadcast %kv dims = [0, 1, 3, 4] : !shared to tensor<2x2x3x5x4xf32>
  %1 = tuner.reshape %0 : tensor<2x2x3x5x4xf32> to !bhsd
  %2 = tuner.matmul %q, %1 transpose_rhs : (!bhsd, !bhsd) -> !scores
  %3 = tuner.softmax %2 axis = 3 : !scores to !scores
  %y = tuner.matmul %3, %1 : (!scores, !bhsd) -> !bhsd
  return %y : !bhsd
}

// CHECK-LABEL: @tiled_heads
// CHECK:         tuner.attention {{.+}} : (tensor<2x5x6x4xf32>, tensor<2x5x6x4xf32>, tensor<2x5x6x4xf32>)
func.func @tiled_heads(%q: !bhsd, %kv: !shared) -> !bhsd {
  %0 = tuner.broadcast %kv dims = [0, 2, 3, 4] : !shared to tensor<2x3x2x5x4xf32>
  %1 = tuner.reshape %0 : tensor<2x3x2x5x4xf32> to !bhsd
  %2 = tuner.matmul %q, %1 transpose_rhs : (!bhsd, !bhsd) -> !scores
  %3 = tuner.softmax %2 axis = 3 : !scores to !scores
  %y = tuner.matmul %3, %1 : (!scores, !bhsd) -> !bhsd
  return %y : !bhsd
}
