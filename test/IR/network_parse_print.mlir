// RUN: tuner-opt %s | tuner-opt | FileCheck %s
// RUN: tuner-opt %s --mlir-print-op-generic | tuner-opt | FileCheck %s
// RUN: tuner-opt %s --emit-bytecode | tuner-opt | FileCheck %s

// CHECK-LABEL: func.func @activations(
func.func @activations(%x: tensor<4xf32>, %dy: tensor<4xf32>) {
  // CHECK: tuner.gelu %arg0 : tensor<4xf32>
  %0 = tuner.gelu %x : tensor<4xf32>
  // CHECK: tuner.gelu %arg0 approximate : tensor<4xf32>
  %1 = tuner.gelu %x approximate : tensor<4xf32>
  // CHECK: tuner.gelu_grad %arg1, %arg0 approximate : tensor<4xf32>
  %2 = tuner.gelu_grad %dy, %x approximate : tensor<4xf32>
  // CHECK: tuner.silu %arg0 : tensor<4xf32>
  %3 = tuner.silu %x : tensor<4xf32>
  // CHECK: tuner.silu_grad %arg1, %arg0 : tensor<4xf32>
  %4 = tuner.silu_grad %dy, %x : tensor<4xf32>
  return
}

// CHECK-LABEL: func.func @dropout(
func.func @dropout(%x: tensor<4xf32>, %key: tensor<2xi64>) {
  // CHECK: tuner.dropout %arg0, %arg1 ratio = 1.000000e-01 : tensor<4xf32>
  %0 = tuner.dropout %x, %key ratio = 1.000000e-01 : tensor<4xf32>
  return
}

// CHECK-LABEL: func.func @layer_norm(
func.func @layer_norm(%x: tensor<2x4xf32>, %g: tensor<4xf32>, %b: tensor<4xf32>) {
  // CHECK: tuner.layer_norm %arg0, %arg1 bias %arg2 epsilon = 1.000000e-05
  // CHECK-SAME: : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>)
  // CHECK-SAME: -> (tensor<2x4xf32>, tensor<2xf32>, tensor<2xf32>)
  %0:3 = tuner.layer_norm %x, %g bias %b epsilon = 1.000000e-05
      : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>)
      -> (tensor<2x4xf32>, tensor<2xf32>, tensor<2xf32>)
  // CHECK: tuner.layer_norm %arg0, %arg1 epsilon = 1.000000e-05
  // CHECK-SAME: : (tensor<2x4xf32>, tensor<4xf32>) -> (tensor<2x4xbf16>, tensor<2xf32>, tensor<2xf32>)
  %1:3 = tuner.layer_norm %x, %g epsilon = 1.000000e-05
      : (tensor<2x4xf32>, tensor<4xf32>) -> (tensor<2x4xbf16>, tensor<2xf32>, tensor<2xf32>)
  return
}

// CHECK-LABEL: func.func @rms_norm(
func.func @rms_norm(%x: tensor<2x4xf32>, %g: tensor<4xf32>) {
  // CHECK: tuner.rms_norm %arg0, %arg1 epsilon = 1.000000e-05
  // CHECK-SAME: : (tensor<2x4xf32>, tensor<4xf32>) -> (tensor<2x4xf32>, tensor<2xf32>)
  %0:2 = tuner.rms_norm %x, %g epsilon = 1.000000e-05
      : (tensor<2x4xf32>, tensor<4xf32>) -> (tensor<2x4xf32>, tensor<2xf32>)
  return
}

// CHECK-LABEL: func.func @batch_norm(
func.func @batch_norm(%x: tensor<2x4x3xf32>, %g: tensor<4xf32>, %b: tensor<4xf32>) {
  // CHECK: tuner.batch_norm %arg0, %arg1 bias %arg2 epsilon = 1.000000e-05
  // CHECK-SAME: : (tensor<2x4x3xf32>, tensor<4xf32>, tensor<4xf32>)
  // CHECK-SAME: -> (tensor<2x4x3xf32>, tensor<4xf32>, tensor<4xf32>)
  %0:3 = tuner.batch_norm %x, %g bias %b epsilon = 1.000000e-05
      : (tensor<2x4x3xf32>, tensor<4xf32>, tensor<4xf32>)
      -> (tensor<2x4x3xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// CHECK-LABEL: func.func @frozen_norm(
func.func @frozen_norm(
    %x: tensor<2x4xf32>, %g: tensor<4xf32>, %b: tensor<4xf32>, %m: tensor<4xf32>,
    %v: tensor<4xf32>) {
  // CHECK: tuner.frozen_norm %arg0, %arg1 bias %arg2 mean %arg3 variance %arg4 epsilon = 1.000000e-05
  // CHECK-SAME: : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>)
  // CHECK-SAME: -> tensor<2x4xf32>
  %0 = tuner.frozen_norm %x, %g bias %b mean %m variance %v epsilon = 1.000000e-05
      : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>)
      -> tensor<2x4xf32>
  return
}

// CHECK-LABEL: func.func @gradients_of_a_batch_norm(
func.func @gradients_of_a_batch_norm(
    %dy: tensor<2x4xf32>, %x: tensor<2x4xf32>, %g: tensor<4xf32>, %m: tensor<4xf32>,
    %v: tensor<4xf32>) {
  // CHECK: tuner.norm_input_grad %arg0, %arg1, %arg2 mean %arg3 variance %arg4 over_batch epsilon = 1.000000e-05
  // CHECK-SAME: : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>)
  // CHECK-SAME: -> tensor<2x4xf32>
  %0 = tuner.norm_input_grad %dy, %x, %g mean %m variance %v over_batch epsilon = 1.000000e-05
      : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>)
      -> tensor<2x4xf32>
  // CHECK: tuner.norm_scale_grad %arg0, %arg1 mean %arg3 variance %arg4 over_batch epsilon = 1.000000e-05
  // CHECK-SAME: : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %1 = tuner.norm_scale_grad %dy, %x mean %m variance %v over_batch epsilon = 1.000000e-05
      : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// CHECK-LABEL: func.func @gradients_of_an_rms_norm(
func.func @gradients_of_an_rms_norm(
    %dy: tensor<2x4xf32>, %x: tensor<2x4xf32>, %g: tensor<4xf32>, %v: tensor<2xf32>) {
  // CHECK: tuner.norm_input_grad %arg0, %arg1, %arg2 variance %arg3 epsilon = 1.000000e-05
  // CHECK-SAME: : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<4xf32>, tensor<2xf32>) -> tensor<2x4xf32>
  %0 = tuner.norm_input_grad %dy, %x, %g variance %v epsilon = 1.000000e-05
      : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<4xf32>, tensor<2xf32>) -> tensor<2x4xf32>
  // CHECK: tuner.norm_scale_grad %arg0, %arg1 variance %arg3 epsilon = 1.000000e-05
  // CHECK-SAME: : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<2xf32>) -> tensor<4xf32>
  %1 = tuner.norm_scale_grad %dy, %x variance %v epsilon = 1.000000e-05
      : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<2xf32>) -> tensor<4xf32>
  return
}

// CHECK-LABEL: func.func @softmax(
func.func @softmax(%x: tensor<2x4xf32>, %dy: tensor<2x4xf32>) {
  // CHECK: tuner.softmax %arg0 axis = 1 : tensor<2x4xf32> to tensor<2x4xbf16>
  %0 = tuner.softmax %x axis = 1 : tensor<2x4xf32> to tensor<2x4xbf16>
  // CHECK: tuner.softmax_grad %arg1, %arg0 axis = 1 : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  %1 = tuner.softmax_grad %dy, %x axis = 1 : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// CHECK-LABEL: func.func @cross_entropy(
func.func @cross_entropy(
    %x: tensor<2x4xf32>, %labels: tensor<2xi64>, %lse: tensor<2xf32>, %dy: tensor<2xf32>) {
  // CHECK: tuner.cross_entropy %arg0, %arg1
  // CHECK-SAME: : (tensor<2x4xf32>, tensor<2xi64>) -> (tensor<2xf32>, tensor<2xf32>)
  %0:2 = tuner.cross_entropy %x, %labels
      : (tensor<2x4xf32>, tensor<2xi64>) -> (tensor<2xf32>, tensor<2xf32>)
  // CHECK: tuner.cross_entropy %arg0, %arg1 ignore_index = 0
  // CHECK-SAME: : (tensor<2x4xf32>, tensor<2xi64>) -> (tensor<2xf32>, tensor<2xf32>)
  %1:2 = tuner.cross_entropy %x, %labels ignore_index = 0
      : (tensor<2x4xf32>, tensor<2xi64>) -> (tensor<2xf32>, tensor<2xf32>)
  // CHECK: tuner.cross_entropy_grad %arg0, %arg1, %arg2, %arg3 ignore_index = 0
  // CHECK-SAME: : (tensor<2x4xf32>, tensor<2xi64>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x4xf32>
  %2 = tuner.cross_entropy_grad %x, %labels, %lse, %dy ignore_index = 0
      : (tensor<2x4xf32>, tensor<2xi64>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x4xf32>
  return
}

// CHECK-LABEL: func.func @apply_update(
func.func @apply_update(
    %w: tensor<4xf32>, %g: tensor<4xf32>, %step: tensor<i64>, %m: tensor<4xf32>,
    %v: tensor<4xf32>) {
  // CHECK: tuner.apply_update <sgd, lr = 1.000000e-01> %arg0, %arg1 step %arg2 : tensor<4xf32>
  %0 = tuner.apply_update <sgd, lr = 1.000000e-01> %w, %g step %step : tensor<4xf32>
  // CHECK: tuner.apply_update <momentum, lr = 1.000000e-01> %arg0, %arg1 step %arg2 state(%arg3) : tensor<4xf32>
  %1:2 = tuner.apply_update <momentum, lr = 1.000000e-01> %w, %g step %step state(%m) : tensor<4xf32>
  // CHECK: tuner.apply_update <adamw, lr = 1.000000e-01> %arg0, %arg1 step %arg2 state(%arg3, %arg4) : tensor<4xf32>
  %2:3 = tuner.apply_update <adamw, lr = 1.000000e-01> %w, %g step %step state(%m, %v) : tensor<4xf32>
  return
}
