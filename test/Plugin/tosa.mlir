// Stock mlir-opt gives a tosa model mixed precision, and the result is valid tosa.

// DEFINE: %{opt} = mlir-opt %s --load-dialect-plugin=%plugin --load-pass-plugin=%plugin
// DEFINE: %{validate} = mlir-opt --tosa-attach-target="profiles=pro_fp,pro_int extensions=bf16" \
// DEFINE:   --tosa-validate=strict-op-spec-alignment

// RUN: %{opt} --pass-pipeline="builtin.module(amp-bf16)" | %{validate} \
// RUN:   | FileCheck %s '-D$T=bf16' --implicit-check-not=arith.
// RUN: %{opt} --pass-pipeline="builtin.module(amp-fp16)" | %{validate} \
// RUN:   | FileCheck %s '-D$T=f16' --implicit-check-not=arith.
// RUN: %{opt} --pass-pipeline="builtin.module(amp-bf16{level=O2})" | %{validate}
// RUN: %{opt} --pass-pipeline="builtin.module(amp-fp16{level=O2})" | %{validate}

// CHECK-LABEL: func.func @model(
// CHECK:         tosa.conv2d {{.+}}acc_type = f32{{.+}} -> tensor<2x8x8x4x[[$T]]>
// CHECK-NEXT:    tosa.clamp {{.+}} {max_val = 6.000000e+00 : [[$T]], min_val = 0.000000e+00 : [[$T]]}
// CHECK-NEXT:    tosa.max_pool2d {{.+}} -> tensor<2x4x4x4x[[$T]]>
// CHECK:         tosa.matmul {{.+}}(tensor<1x2x16x[[$T]]>, tensor<1x16x3x[[$T]]>, {{.+}}) -> tensor<1x2x3xf32>
// CHECK:         tosa.exp {{.+}} -> tensor<1x2x3xf32>
// CHECK:         tosa.reduce_sum {{.+}} -> tensor<1x2x1xf32>
func.func @model(%x: tensor<2x8x8x3xf32>, %filter: tensor<4x3x3x3xf32>, %bias: tensor<4xf32>,
                 %w: tensor<1x16x3xf32>) -> tensor<1x2x3xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %shape = tosa.const_shape {values = dense<[1, 2, 16]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %0 = tosa.conv2d %x, %filter, %bias, %zero, %zero
      {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
      : (tensor<2x8x8x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>)
      -> tensor<2x8x8x4xf32>
  %1 = tosa.clamp %0 {min_val = 0.0 : f32, max_val = 6.0 : f32}
      : (tensor<2x8x8x4xf32>) -> tensor<2x8x8x4xf32>
  %2 = tosa.max_pool2d %1
      {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<2x8x8x4xf32>) -> tensor<2x4x4x4xf32>
  %3 = tosa.avg_pool2d %2, %zero, %zero
      {acc_type = f32, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<2x4x4x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x2x2x4xf32>
  %4 = tosa.reshape %3, %shape : (tensor<2x2x2x4xf32>, !tosa.shape<3>) -> tensor<1x2x16xf32>
  %5 = tosa.matmul %4, %w, %zero, %zero
      : (tensor<1x2x16xf32>, tensor<1x16x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x3xf32>
  %6 = tosa.exp %5 : (tensor<1x2x3xf32>) -> tensor<1x2x3xf32>
  %7 = tosa.reduce_sum %6 {axis = 2 : i32} : (tensor<1x2x3xf32>) -> tensor<1x2x1xf32>
  %8 = tosa.reciprocal %7 : (tensor<1x2x1xf32>) -> tensor<1x2x1xf32>
  %9 = tosa.mul %6, %8, %shift
      : (tensor<1x2x3xf32>, tensor<1x2x1xf32>, tensor<1xi8>) -> tensor<1x2x3xf32>
  return %9 : tensor<1x2x3xf32>
}
