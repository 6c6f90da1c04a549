// RUN: tuner-opt %s | tuner-opt | FileCheck %s
// RUN: tuner-opt %s --mlir-print-op-generic | tuner-opt | FileCheck %s
// RUN: tuner-opt %s --emit-bytecode | tuner-opt --mlir-print-debuginfo=false | FileCheck %s

!Part = tensor<2x4xf32>
!Whole = tensor<2x8xf32>

// CHECK-LABEL: func.func @mesh_index
func.func @mesh_index() {
  // CHECK: tuner.mesh_index over tensor
  %0 = tuner.mesh_index over tensor
  // CHECK: tuner.mesh_index over data|sharding
  %1 = tuner.mesh_index over sharding|data
  return
}

// CHECK-LABEL: func.func @exchange
// CHECK-SAME:    (%[[X:[^:]+]]: tensor<8xf32>, %[[IDS:[^:]+]]: tensor<2xi32>, %[[DUE:[^:]+]]:
func.func @exchange(%x: tensor<8xf32>, %ids: tensor<2xi32>, %due: tensor<i1>) {
  // CHECK: tuner.exchange sum %[[X]] over data as_f16 when %[[DUE]] : (tensor<8xf32>) -> tensor<8xf32>
  %0 = tuner.exchange sum %x over data as_f16 when %due : (tensor<8xf32>) -> tensor<8xf32>
  // CHECK: tuner.exchange max %[[X]] over tensor : (tensor<8xf32>) -> tensor<8xf32>
  %1 = tuner.exchange max %x over tensor : (tensor<8xf32>) -> tensor<8xf32>
  // CHECK:      tuner.exchange gather %[[X]], %[[IDS]] over sharding
  // CHECK-SAME:   : (tensor<8xf32>, tensor<2xi32>) -> (tensor<3x5xf32>, tensor<4xi32>)
  %2:2 = tuner.exchange gather %x, %ids over sharding
      : (tensor<8xf32>, tensor<2xi32>) -> (tensor<3x5xf32>, tensor<4xi32>)
  // CHECK: tuner.exchange scatter_sum %[[X]] over sharding : (tensor<8xf32>) -> tensor<3xf32>
  %3 = tuner.exchange scatter_sum %x over sharding : (tensor<8xf32>) -> tensor<3xf32>
  return
}

// CHECK-LABEL: func.func @with_derivatives
// CHECK-SAME:    (%[[PART:[^:]+]]: [[P:tensor<2x4xf32>]], %[[WHOLE:[^:]+]]: [[W:tensor<2x8xf32>]])
func.func @with_derivatives(%part: !Part, %whole: !Whole) {
  // CHECK: tuner.all_reduce %[[WHOLE]] over tensor : [[W]]
  %0 = tuner.all_reduce %whole over tensor : !Whole
  // CHECK: tuner.fan_out %[[WHOLE]] over tensor : [[W]]
  %1 = tuner.fan_out %whole over tensor : !Whole
  // CHECK: tuner.all_gather %[[PART]] over tensor axis = 1 : [[P]] to [[W]]
  %2 = tuner.all_gather %part over tensor axis = 1 : !Part to !Whole
  // CHECK: tuner.all_gather %[[PART]] over tensor axis = 1 shared : [[P]] to [[W]]
  %3 = tuner.all_gather %part over tensor axis = 1 shared : !Part to !Whole
  // CHECK: tuner.reduce_scatter %[[WHOLE]] over tensor axis = 1 : [[W]] to [[P]]
  %4 = tuner.reduce_scatter %whole over tensor axis = 1 : !Whole to !Part
  // CHECK: tuner.own_part %[[WHOLE]] over tensor axis = 1 : [[W]] to [[P]]
  %5 = tuner.own_part %whole over tensor axis = 1 : !Whole to !Part
  return
}
