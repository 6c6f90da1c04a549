// Other dialects' ops neither hide a hazard nor end up with types they refuse.

// RUN: tuner-opt %s --split-input-file --amp-fp16=level=O2 | FileCheck %s

!M = tensor<4x4xf32>

// CHECK-LABEL: func.func @mask_through_an_op_without_a_class(
// CHECK:         tuner.add {{.+}} : tensor<4x4xf32>
func.func @mask_through_an_op_without_a_class(%x: !M, %keep: tensor<4x4xi1>) -> !M {
  %zero = arith.constant dense<0.0> : !M
  %lowest = arith.constant dense<-3.0e38> : !M
  %mask = arith.select %keep, %zero, %lowest : tensor<4x4xi1>, !M
  %h = tuner.matmul %x, %x : (!M, !M) -> !M
  %masked = tuner.add %h, %mask : !M
  %p = tuner.softmax %masked axis = 1 : !M to !M
  %y = tuner.matmul %p, %h : (!M, !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @unknown_integers(
// CHECK:         linalg.matmul ins({{.+}} : tensor<4x4xf32>, tensor<4x4xf32>)
func.func @unknown_integers(%ids: tensor<4x4xi64>, %w: !M, %init: !M) -> !M {
  %x = arith.sitofp %ids : tensor<4x4xi64> to !M
  %y = linalg.matmul ins(%x, %w : !M, !M) outs(%init : !M) -> !M
  return %y : !M
}

// CHECK-LABEL: func.func @angle(
// CHECK-NEXT:    linalg.matmul ins(%arg0, %arg1 :
func.func @angle(%positions: !M, %frequencies: !M, %init: !M) -> !M {
  %angle = linalg.matmul ins(%positions, %frequencies : !M, !M) outs(%init : !M) -> !M
  %y = math.sin %angle : !M
  return %y : !M
}

// CHECK-LABEL: func.func @rounding_mode_is_kept(
// CHECK:         %[[CUT:.+]] = arith.truncf %arg0 toward_zero
// CHECK:         return %{{.+}}, %[[CUT]]
func.func @rounding_mode_is_kept(%x: !M, %init: !M) -> (!M, tensor<4x4xf16>) {
  %cut = arith.truncf %x toward_zero : !M to tensor<4x4xf16>
  %y = linalg.matmul ins(%x, %x : !M, !M) outs(%init : !M) -> !M
  return %y, %cut : !M, tensor<4x4xf16>
}

// -----

!M = tensor<4x4xf32>
!D = tensor<?x?xf32>

// CHECK-LABEL: tuner.program @dynamic_shape(
// CHECK:         linalg.matmul ins({{.+}} : tensor<?x?xf16>, tensor<?x?xf16>)
tuner.program @dynamic_shape(%x: !M) {
  %d = tensor.cast %x : !M to !D
  %h = linalg.matmul ins(%d, %d : !D, !D) outs(%d : !D) -> !D
  %y = tensor.cast %h : !D to !M
  tuner.minimize %y : !M
}

// -----

!M = tensor<4x4xf32>

// CHECK-LABEL: func.func @shared_output_keeps_its_type(
// CHECK:         scf.forall {{.+}} -> (tensor<4x4xf32>)
func.func @shared_output_keeps_its_type(%x: !M) -> !M {
  %h = tuner.matmul %x, %x : (!M, !M) -> !M
  %all = scf.forall (%i) in (1) shared_outs(%out = %h) -> !M {
    %part = tuner.matmul %out, %h : (!M, !M) -> !M
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %out[0, 0] [4, 4] [1, 1] : !M into !M
    }
  }
  %y = tuner.matmul %all, %h : (!M, !M) -> !M
  return %y : !M
}
