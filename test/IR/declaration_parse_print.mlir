// RUN: tuner-opt %s | tuner-opt | FileCheck %s
// RUN: tuner-opt %s --mlir-print-op-generic | tuner-opt | FileCheck %s
// RUN: tuner-opt %s --emit-bytecode | tuner-opt --mlir-print-debuginfo=false | FileCheck %s

!V = tensor<4xf32>

// An integer may stand for a real number.
// CHECK-LABEL: tuner.program @every_setting
// CHECK-SAME:    loss_scaler <scale = 8> with [#tuner.data_parallel<degree = 2, bucket_bytes = 64>,
// CHECK-SAME:    #tuner.sharding<degree = 3, stage = 2, bucket_bytes = 128>,
// CHECK-SAME:    #tuner.tensor_parallel<degree = 4>, #tuner.fp16_allreduce,
// CHECK-SAME:    #tuner.gradient_merge<steps = 5, average = false>,
// CHECK-SAME:    #tuner.gradient_clip<norm = 2.000000e+00>,
// CHECK-SAME:    #tuner.lr_schedule<decay = cosine, warmup_steps = 6, total_steps = 7, final_ratio = 2.500000e-01>]
// CHECK-SAME:    attributes {test.program} {
tuner.program @every_setting(%x: !V) loss_scaler <scale = 8> with [
    #tuner.data_parallel<degree = 2, bucket_bytes = 64>,
    #tuner.sharding<degree = 3, stage = 2, bucket_bytes = 128>,
    #tuner.tensor_parallel<degree = 4>, #tuner.fp16_allreduce,
    #tuner.gradient_merge<steps = 5, average = false>, #tuner.gradient_clip<norm = 2>,
    #tuner.lr_schedule<decay = cosine, warmup_steps = 6, total_steps = 7, final_ratio = 0.25>]
    attributes {test.program} {
  tuner.minimize %x : !V
}

// CHECK-LABEL: tuner.program @defaults_are_left_out
// CHECK-SAME:    with [#tuner.data_parallel<degree = 2>, #tuner.gradient_merge<steps = 2>,
// CHECK-SAME:    #tuner.localsgd<steps = 4>, #tuner.lr_schedule<decay = inverse_sqrt>] {
tuner.program @defaults_are_left_out(%x: !V) with [
    #tuner.data_parallel<degree = 2, bucket_bytes = 33554432>,
    #tuner.gradient_merge<steps = 2, average = true>,
    #tuner.localsgd<steps = 4, begin_step = 1, adaptive = false>,
    #tuner.lr_schedule<decay = inverse_sqrt, warmup_steps = 0, total_steps = 0, final_ratio = 0.0>] {
  tuner.minimize %x : !V
}

// CHECK-LABEL: tuner.program @adaptive
// CHECK-SAME:    with [#tuner.localsgd<steps = 4, begin_step = 0, adaptive = true>] {
tuner.program @adaptive(%x: !V) with [#tuner.localsgd<steps = 4, begin_step = 0, adaptive = true>] {
  tuner.minimize %x : !V
}

// CHECK-LABEL: tuner.program @dgc
// CHECK-SAME:    with [#tuner.dgc<begin_step = 1, rampup_steps = 2, min_elements = 3,
// CHECK-SAME:    sparsity = [0.000000e+00, 7.500000e-01]>] {
tuner.program @dgc(%x: !V) optimizer <momentum>
    with [#tuner.dgc<begin_step = 1, rampup_steps = 2, min_elements = 3, sparsity = [0, 0.75]>] {
  tuner.minimize %x : !V
}

// The layer-wise rules have defaults of their own.
// CHECK-LABEL: module @rules
// CHECK-SAME:    [#tuner.optimizer<lars, lr = 1.000000e-03>, #tuner.optimizer<lamb, lr = 1.000000e-03>,
// CHECK-SAME:    #tuner.optimizer<lars, lr = 1.000000e-03, coefficient = 5.000000e-01, epsilon = 2.500000e-01>]
module @rules attributes {test.all = [
    #tuner.optimizer<lars, weight_decay = 5.0e-4, momentum = 0.9, coefficient = 1.0e-3, epsilon = 0>,
    #tuner.optimizer<lamb, weight_decay = 0.01, beta1 = 0.9, beta2 = 0.999, epsilon = 1.0e-8>,
    #tuner.optimizer<lars, coefficient = 0.5, epsilon = 0.25>]} {}

// CHECK-LABEL: func.func @ops_of_the_methods
// CHECK-SAME:    (%[[W:[^:]+]]: tensor<4xf32>, %[[STEP:[^:]+]]: tensor<i64>, %[[RATE:[^:]+]]:
func.func @ops_of_the_methods(%w: !V, %step: tensor<i64>, %rate: tensor<f32>) {
  // CHECK: tuner.apply_update <lars, {{.+}} step %[[STEP]] rate %[[RATE]] state(%[[W]]) over sharding|tensor :
  %0:2 = tuner.apply_update <lars> %w, %w step %step rate %rate state(%w) over sharding|tensor : !V
  // CHECK: tuner.apply_update <sgd, {{.+}} step %[[STEP]] rate %[[RATE]] :
  %1 = tuner.apply_update <sgd> %w, %w step %step rate %rate : !V
  // CHECK: tuner.top_k %[[W]] : tensor<4xf32> to tensor<2xi64>
  %2 = tuner.top_k %w : !V to tensor<2xi64>
  // CHECK: tuner.barrier %[[W]] {tuner.role = #tuner.role<recompute>} : tensor<4xf32>
  %3 = tuner.barrier %w {tuner.role = #tuner.role<recompute>} : !V
  return
}
