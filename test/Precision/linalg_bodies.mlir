// RUN: tuner-opt %s --amp-fp16 -o %t
// RUN: FileCheck %s < %t
// RUN: tuner-opt %t --amp-fp16 | diff %t -

!M = tensor<4x4xf32>
!D = tensor<?x4xf32>
#same = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#each = {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}

// The body stays f32, and rounds for the contraction.
// CHECK-LABEL: func.func @producer_rounds(
// CHECK:         %[[ROWS:.+]] = tensor.dim %arg0
// CHECK:         %[[EMPTY:.+]] = tensor.empty(%[[ROWS]]) : tensor<?x4xf16>
// CHECK:         %[[A:.+]] = linalg.generic {{.+}} ins(%arg0 : {{.+}}) outs(%[[EMPTY]] :
// CHECK:           math.tanh %{{.+}} : f32
// CHECK-NEXT:      arith.truncf
// CHECK:         linalg.matmul ins(%[[A]],
func.func @producer_rounds(%x: !D, %w: !M) -> !D {
  %a = linalg.generic #each ins(%x : !D) outs(%x : !D) {
  ^bb0(%in: f32, %out: f32):
    %t = math.tanh %in : f32
    linalg.yield %t : f32
  } -> !D
  %y = linalg.matmul ins(%a, %w : !D, !M) outs(%x : !D) -> !D
  return %y : !D
}

// CHECK-LABEL: func.func @hazard_within_a_body(
// CHECK-NOT:     f16
func.func @hazard_within_a_body(%x: !M) -> !M {
  %a = linalg.generic #each ins(%x : !M) outs(%x : !M) {
  ^bb0(%in: f32, %out: f32):
    %large = arith.constant 1.0e6 : f32
    %t = arith.mulf %in, %large : f32
    linalg.yield %t : f32
  } -> !M
  %y = linalg.matmul ins(%a, %x : !M, !M) outs(%x : !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @angle_within_a_body(
// CHECK-NOT:     f16
func.func @angle_within_a_body(%x: !M) -> !M {
  %angle = linalg.matmul ins(%x, %x : !M, !M) outs(%x : !M) -> !M
  %y = linalg.map { math.sin } ins(%angle : !M) outs(%x : !M)
  return %y : !M
}

// CHECK-LABEL: func.func @generic_contraction(
// CHECK:         linalg.generic {{.+}} : tensor<4x4xf16>, tensor<4x4xf16>) outs(%arg0 : tensor<4x4xf32>)
// CHECK:         arith.mulf %{{.+}} : f32
func.func @generic_contraction(%x: !M) -> !M {
  %y = linalg.generic {
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                       affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x, %x : !M, !M) outs(%x : !M) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %p = arith.mulf %a, %b : f32
    %s = arith.addf %sum, %p : f32
    linalg.yield %s : f32
  } -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @sum_of_squares_is_no_contraction(
// CHECK-NOT:     f16
func.func @sum_of_squares_is_no_contraction(%x: !M, %zero: tensor<4xf32>) -> tensor<4xf32> {
  %y = linalg.generic {indexing_maps = [#same, #same, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x, %x : !M, !M) outs(%zero : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %p = arith.mulf %a, %b : f32
    %s = arith.addf %sum, %p : f32
    linalg.yield %s : f32
  } -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// The cast goes where the tensor is smallest.
// CHECK-LABEL: func.func @views(
// CHECK-NEXT:    arith.truncf %arg0 : tensor<2xf32> to tensor<2xf16>
// CHECK-NOT:     tensor.empty() : tensor<4x2xf32>
// CHECK:         linalg.broadcast ins(%{{.+}} : tensor<2xf16>)
// CHECK:         tensor.yield %{{.+}} : f16
// CHECK:         linalg.transpose ins(%{{.+}} : tensor<4x4xf16>)
func.func @views(%v: tensor<2xf32>, %init: !M) -> !M {
  %empty = tensor.empty() : tensor<4x2xf32>
  %b = linalg.broadcast ins(%v : tensor<2xf32>) outs(%empty : tensor<4x2xf32>) dimensions = [0]
  %zero = arith.constant 0.0 : f32
  %p = tensor.pad %b low[0, 1] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<4x2xf32> to !M
  %t = linalg.transpose ins(%p : !M) outs(%init : !M) permutation = [1, 0]
  %y = linalg.matmul ins(%t, %t : !M, !M) outs(%init : !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @other_accumulator(
// CHECK-NEXT:    linalg.matmul ins(%arg0, %arg0 :
func.func @other_accumulator(%x: !M, %init: tensor<4x4xbf16>) -> tensor<4x4xbf16> {
  %y = linalg.matmul ins(%x, %x : !M, !M) outs(%init : tensor<4x4xbf16>) -> tensor<4x4xbf16>
  return %y : tensor<4x4xbf16>
}
