// RUN: tuner-opt %s | tuner-opt | FileCheck %s
// RUN: tuner-opt %s --mlir-print-op-generic | tuner-opt | FileCheck %s
// RUN: tuner-opt %s --emit-bytecode | tuner-opt --mlir-print-debuginfo=false | FileCheck %s

!Part = tensor<2x3xf32>
!Rows = tensor<2xf32>
#five = #tuner.split<axis = 1, parts = 2, units = 5, segments = [5]>

// Axes of one rank are left out.
// CHECK-LABEL: module @meshes
// CHECK-SAME:    [#tuner.mesh<>, #tuner.mesh<sharding = 16, tensor = 8>, #tuner.mesh<data = 65536, tensor = 256>]
module @meshes attributes {test.all = [#tuner.mesh<>, #tuner.mesh<data = 1, sharding = 16, tensor = 8>,
                                       #tuner.mesh<tensor = 256, data = 65536>]} {}

// CHECK:      tuner.parameter @qkv frozen no_decay
// CHECK-SAME:   split <axis = 1, parts = 2, units = 4, segments = [48, 48, 48]> : tensor<48x144xf32>
tuner.parameter @qkv frozen no_decay split <axis = 1, parts = 2, units = 4, segments = [48, 48, 48]>
    : tensor<48x144xf32>

// CHECK-LABEL: func.func @split_ops
func.func @split_ops(%x: !Part, %key: tensor<2xi64>, %labels: tensor<2xi64>) {
  // CHECK: tuner.dropout {{.+}} ratio = 5.000000e-01 split [[FIVE:<axis = 1, parts = 2, units = 5, segments = \[5\]>]] :
  %0 = tuner.dropout %x, %key ratio = 0.5 split #five : !Part
  // CHECK: tuner.cross_entropy {{.+}} ignore_index = 0 split [[FIVE]] :
  %1:2 = tuner.cross_entropy %x, %labels ignore_index = 0 split #five
      : (!Part, tensor<2xi64>) -> (!Rows, !Rows)
  // CHECK: tuner.cross_entropy_grad {{.+}} split [[FIVE]] :
  %2 = tuner.cross_entropy_grad %x, %labels, %1#1, %1#0 split #five
      : (!Part, tensor<2xi64>, !Rows, !Rows) -> !Part
  return
}

// Five columns in two parts are three each, and their six elements in four shares are two each.
// CHECK-LABEL: module @plan
module @plan {
  tuner.parameter @w split #five : tensor<2x5xf32>
  tuner.subprogram @nothing() {
    tuner.return
  }
  tuner.subprogram @one() -> (tensor<f32>, tensor<f32>) {
    %one = tuner.constant dense<1.0> : tensor<f32>
    tuner.return %one, %one : tensor<f32>, tensor<f32>
  }
  // CHECK: tuner.plan micro_batches = 1 mesh <data = 3, sharding = 4, tensor = 2> {
  tuner.plan micro_batches = 1 mesh <data = 3, sharding = 4, tensor = 2> {
    tuner.stage 0 {
      // CHECK: tuner.slot parameter @w sharded : tensor<2xf32>
      %w = tuner.slot parameter @w sharded : tensor<2xf32>
      // CHECK: tuner.slot state "whole" like @w per_replica : tensor<2x3xf32>
      %whole = tuner.slot state "whole" like @w per_replica : !Part
      // CHECK: tuner.slot state "share" like @w sharded per_replica : tensor<2xf32>
      %share = tuner.slot state "share" like @w sharded per_replica : tensor<2xf32>
      %loss = tuner.slot loss : tensor<f32>
      %count = tuner.slot count : tensor<f32>
      %forward = tuner.bind forward @one accumulates(%loss, %count)
      // CHECK:      tuner.bind tally @nothing
      // CHECK-NEXT: tuner.bind synchronize @nothing
      // CHECK-NEXT: tuner.bind measure @nothing
      // CHECK-NEXT: tuner.bind average @nothing
      %0 = tuner.bind tally @nothing
      %1 = tuner.bind synchronize @nothing
      %2 = tuner.bind measure @nothing
      %3 = tuner.bind average @nothing
      tuner.job %forward micro_batch 0
      tuner.job %0
      tuner.job %1
      tuner.job %2
      tuner.job %3
    }
  }
}
