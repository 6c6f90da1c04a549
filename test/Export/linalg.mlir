// RUN: tuner-opt %s --amp-bf16 --pipeline-split=stages=2 -o %t
// RUN: tuner-translate --export-linalg %t | mlir-opt | FileCheck %s --implicit-check-not=tuner.
// RUN: tuner-translate --export-jobs %t | FileCheck %s --check-prefix=JOBS

// CHECK-LABEL: func.func @stage0.prologue(%arg0: tensor<8x8xf32>) -> tensor<8x8xbf16>
// CHECK-LABEL: func.func @stage0.forward(
// CHECK:         linalg.contract {{.+}} : tensor<4x8xbf16>, tensor<8x8xbf16>) outs({{.+}} : tensor<4x8xf32>)
// CHECK-LABEL: func.func @stage0.backward(
// CHECK-LABEL: func.func @stage0.optimizer(
// CHECK-LABEL: func.func @stage1.forward(
// CHECK:         cf.assert %{{.+}}, "a label is no class"

// JOBS: "micro_batches":2,"stages":[{"bindings":[{"accumulates":[],"function":"stage0.prologue"
// JOBS-SAME: "jobs":[{"run":0},{"micro_batch":0,"run":1},{"channel":0,"micro_batch":0,"peer":1,"send":[
// JOBS-SAME: {"kind":"parameter","lifetime":"persistent","name":"v","shape":[8,8],"type":"f32"}
// JOBS-SAME: "version":1

// RUN: tuner-opt %s --tensor-parallel=degree=2 --zero-sharding="degree=3 stage=2" \
// RUN:   | tuner-translate --export-linalg | mlir-opt | FileCheck %s --check-prefix=MESH
// MESH:     shard.grid @tuner.mesh(shape = 1x3x2)
// MESH-DAG: shard.process_multi_index on @tuner.mesh axes = [2]
// MESH-DAG: shard.all_reduce %{{.+}} on @tuner.mesh grid_axes = [2]
// MESH-DAG: shard.reduce_scatter %{{.+}} grid_axes = [1] scatter_axis = 0 : tensor<33xf32> -> tensor<11xf32>
// MESH-DAG: shard.all_gather %{{.+}} grid_axes = [1] gather_axis = 0 : tensor<11xf32> -> tensor<33xf32>

!X = tensor<4x8xf32>
!W = tensor<8x8xf32>
tuner.parameter @v : !W
tuner.parameter @w : !W
tuner.program @step(%x: !X, %labels: tensor<4xi64>) {
  %v = tuner.read @v : !W
  %w = tuner.read @w : !W
  %h = tuner.matmul %x, %v : (!X, !W) -> !X
  %a = tuner.gelu %h : !X
  %y = tuner.matmul %a, %w : (!X, !W) -> !X
  %losses:2 = tuner.cross_entropy %y, %labels : (!X, tensor<4xi64>) -> (tensor<4xf32>, tensor<4xf32>)
  tuner.minimize %losses#0 : tensor<4xf32>
}
