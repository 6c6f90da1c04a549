// RUN: tuner-opt %s | tuner-opt | FileCheck %s
// RUN: tuner-opt %s --mlir-print-op-generic | tuner-opt | FileCheck %s
// RUN: tuner-opt %s --emit-bytecode | tuner-opt | FileCheck %s

// CHECK-LABEL: func.func @constant(
func.func @constant() {
  // CHECK: tuner.constant dense<5.000000e-01> : tensor<8x16xf32>
  %0 = tuner.constant dense<5.000000e-01> : tensor<8x16xf32>
  // CHECK: tuner.constant dense<[1, -2]> : tensor<2xi64>
  %1 = tuner.constant dense<[1, -2]> : tensor<2xi64>
  return
}

// CHECK-LABEL: func.func @iota(
func.func @iota() {
  // CHECK: tuner.iota : tensor<2x3xi64>
  %0 = tuner.iota : tensor<2x3xi64>
  return
}

// CHECK-LABEL: func.func @reshape(
func.func @reshape(%x: tensor<8x16xf32>) {
  // CHECK: tuner.reshape %arg0 : tensor<8x16xf32> to tensor<8x4x4xf32>
  %0 = tuner.reshape %x : tensor<8x16xf32> to tensor<8x4x4xf32>
  return
}

// CHECK-LABEL: func.func @transpose(
func.func @transpose(%x: tensor<2x3x4xf32>) {
  // CHECK: tuner.transpose %arg0 [2, 0, 1] : tensor<2x3x4xf32> to tensor<4x2x3xf32>
  %0 = tuner.transpose %x [2, 0, 1] : tensor<2x3x4xf32> to tensor<4x2x3xf32>
  return
}

// CHECK-LABEL: func.func @broadcast(
func.func @broadcast(%x: tensor<1x4xf32>, %scalar: tensor<f32>) {
  // CHECK: tuner.broadcast %arg0 dims = [0, 2] : tensor<1x4xf32> to tensor<2x3x4xf32>
  %0 = tuner.broadcast %x dims = [0, 2] : tensor<1x4xf32> to tensor<2x3x4xf32>
  // CHECK: tuner.broadcast %arg1 dims = [] : tensor<f32> to tensor<2xf32>
  %1 = tuner.broadcast %scalar dims = [] : tensor<f32> to tensor<2xf32>
  return
}

// CHECK-LABEL: func.func @slice(
func.func @slice(%x: tensor<8x16xf32>) {
  // CHECK: tuner.slice %arg0 axis = 1 start = 14 : tensor<8x16xf32> to tensor<8x2xf32>
  %0 = tuner.slice %x axis = 1 start = 14 : tensor<8x16xf32> to tensor<8x2xf32>
  return
}

// CHECK-LABEL: func.func @concat(
func.func @concat(%a: tensor<4x2xf32>, %b: tensor<4x3xf32>) {
  // CHECK: tuner.concat %arg0, %arg1 axis = 1 : (tensor<4x2xf32>, tensor<4x3xf32>) -> tensor<4x5xf32>
  %0 = tuner.concat %a, %b axis = 1 : (tensor<4x2xf32>, tensor<4x3xf32>) -> tensor<4x5xf32>
  return
}

// CHECK-LABEL: func.func @gather(
func.func @gather(%x: tensor<2x9xf32>, %ids: tensor<3x4xi64>) {
  // CHECK: tuner.gather %arg0, %arg1 axis = 1 : (tensor<2x9xf32>, tensor<3x4xi64>) -> tensor<2x3x4xf32>
  %0 = tuner.gather %x, %ids axis = 1 : (tensor<2x9xf32>, tensor<3x4xi64>) -> tensor<2x3x4xf32>
  return
}

// CHECK-LABEL: func.func @scatter_add(
func.func @scatter_add(%x: tensor<3x4xf32>, %ids: tensor<3xi64>) {
  // CHECK: tuner.scatter_add %arg0, %arg1 axis = 0 : (tensor<3x4xf32>, tensor<3xi64>) -> tensor<9x4xf32>
  %0 = tuner.scatter_add %x, %ids axis = 0 : (tensor<3x4xf32>, tensor<3xi64>) -> tensor<9x4xf32>
  return
}

// CHECK-LABEL: func.func @check_labels(
func.func @check_labels(%labels: tensor<8xi64>) {
  // CHECK: tuner.check_labels %arg0 classes = 10 ignore_index = -100 : tensor<8xi64>
  %0 = tuner.check_labels %labels classes = 10 ignore_index = -100 : tensor<8xi64>
  return
}

// CHECK-LABEL: func.func @reductions(
func.func @reductions(%x: tensor<2x3x4xbf16>) {
  // CHECK: tuner.reduce_sum %arg0 axes = [0, 2] : tensor<2x3x4xbf16> to tensor<3xf32>
  %0 = tuner.reduce_sum %x axes = [0, 2] : tensor<2x3x4xbf16> to tensor<3xf32>
  // CHECK: tuner.reduce_max %arg0 axes = [1] : tensor<2x3x4xbf16> to tensor<2x4xbf16>
  %1 = tuner.reduce_max %x axes = [1] : tensor<2x3x4xbf16> to tensor<2x4xbf16>
  return
}

// CHECK-LABEL: func.func @cumsum(
func.func @cumsum(%x: tensor<2x3xi64>) {
  // CHECK: tuner.cumsum %arg0 axis = 0 : tensor<2x3xi64>
  %0 = tuner.cumsum %x axis = 0 : tensor<2x3xi64>
  // CHECK: tuner.cumsum %arg0 axis = 1 reverse : tensor<2x3xi64>
  %1 = tuner.cumsum %x axis = 1 reverse : tensor<2x3xi64>
  return
}
