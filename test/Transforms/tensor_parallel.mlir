// RUN: tuner-opt %s --split-input-file --tensor-parallel=degree=2 \
// RUN:   | FileCheck %s --implicit-check-not="tuner.{{all_|fan_out|reduce_scatter|own_part}}"

// The example of the pass's description.
// CHECK-LABEL: tuner.program @example
// CHECK-SAME:    with [#tuner.tensor_parallel<degree = 2>]
// CHECK:         %[[X:.+]] = tuner.add
// CHECK-NEXT:    %[[UP:.+]] = tuner.read @up
// CHECK-NEXT:    %[[DOWN:.+]] = tuner.read @down
// CHECK-NEXT:    %[[OWN:.+]] = tuner.fan_out %[[X]] over tensor : tensor<4x8xf32>
// CHECK-NEXT:    %[[H:.+]] = tuner.matmul %[[OWN]], %[[UP]] : (tensor<4x8xf32>, tensor<8x16xf32>) -> tensor<4x16xf32>
// CHECK-NEXT:    %[[PART:.+]] = tuner.matmul %[[H]], %[[DOWN]] : (tensor<4x16xf32>, tensor<16x8xf32>) -> tensor<4x8xf32>
// CHECK-NEXT:    %[[Y:.+]] = tuner.all_reduce %[[PART]] over tensor : tensor<4x8xf32>
// CHECK-NEXT:    tuner.minimize %[[Y]]
!X = tensor<4x8xf32>
!H = tensor<4x32xf32>
tuner.parameter @offset : !X
tuner.parameter @up : tensor<8x32xf32>
tuner.parameter @down : tensor<32x8xf32>
tuner.program @example(%rows: !X) {
  %offset = tuner.read @offset : !X
  %x = tuner.add %rows, %offset : !X
  %up = tuner.read @up : tensor<8x32xf32>
  %down = tuner.read @down : tensor<32x8xf32>
  %h = tuner.matmul %x, %up : (!X, tensor<8x32xf32>) -> !H
  %y = tuner.matmul %h, %down : (!H, tensor<32x8xf32>) -> !X
  tuner.minimize %y : !X
}

// -----

// The first bias and the dropout's mask are divided. Only rank 0 adds the second bias. An input
// has no gradient, so it needs no fan-out.
// CHECK:       tuner.parameter @up split <axis = 1, parts = 2, units = 16, segments = [16]> : tensor<8x16xf32>
// CHECK-NEXT:  tuner.parameter @up_bias split <axis = 0,
// CHECK-NEXT:  tuner.parameter @down split <axis = 0,
// CHECK-NEXT:  tuner.parameter @down_bias :
// CHECK-LABEL: tuner.program @mlp
// CHECK:         %[[BIAS:.+]] = tuner.read @down_bias
// CHECK:         %[[H:.+]] = tuner.matmul %x, {{.+}} bias
// CHECK-NEXT:    %[[A:.+]] = tuner.gelu %[[H]] : tensor<4x8xf32>
// CHECK-NEXT:    %[[D:.+]] = tuner.dropout %[[A]], {{.+}} split <axis = 1, parts = 2, units = 16,
// CHECK-NEXT:    %[[OWN:.+]] = tuner.fan_out %[[BIAS]]
// CHECK-NEXT:    %[[RANK:.+]] = tuner.mesh_index over tensor
// CHECK-NEXT:    %[[ZERO:.+]] = tuner.constant dense<0>
// CHECK-NEXT:    tuner.compare eq %[[RANK]], %[[ZERO]]
// CHECK:         %[[ONCE:.+]] = tuner.select %{{.+}}, %[[OWN]],
// CHECK-NEXT:    %[[PART:.+]] = tuner.matmul %[[D]], %{{.+}} bias %[[ONCE]]
// CHECK-NEXT:    tuner.all_reduce %[[PART]]
!X = tensor<4x8xf32>
!H = tensor<4x16xf32>
tuner.parameter @up : tensor<8x16xf32>
tuner.parameter @up_bias : tensor<16xf32>
tuner.parameter @down : tensor<16x8xf32>
tuner.parameter @down_bias : tensor<8xf32>
tuner.program @mlp(%x: !X) {
  %up = tuner.read @up : tensor<8x16xf32>
  %up_bias = tuner.read @up_bias : tensor<16xf32>
  %down = tuner.read @down : tensor<16x8xf32>
  %down_bias = tuner.read @down_bias : tensor<8xf32>
  %key = tuner.random_key stream = 0
  %h = tuner.matmul %x, %up bias %up_bias : (!X, tensor<8x16xf32>, tensor<16xf32>) -> !H
  %a = tuner.gelu %h : !H
  %d = tuner.dropout %a, %key ratio = 0.5 : !H
  %y = tuner.matmul %d, %down bias %down_bias : (!H, tensor<16x8xf32>, tensor<8xf32>) -> !X
  tuner.minimize %y : !X
}

// -----

// The unit is a head of keys and values, with the two query heads that share it.
// CHECK:       tuner.parameter @q split <axis = 1, parts = 2, units = 2, segments = [8]>
// CHECK-NEXT:  tuner.parameter @kv split <axis = 1, parts = 2, units = 2, segments = [4]>
// CHECK-NEXT:  tuner.parameter @out split <axis = 0, parts = 2, units = 2, segments = [8]>
// CHECK-LABEL: tuner.program @attention
// CHECK:         tuner.attention {{.+}} causal : (tensor<2x3x2x2xf32>, tensor<2x3x1x2xf32>, tensor<2x3x1x2xf32>)
// CHECK:         %[[PART:.+]] = tuner.matmul {{.+}} : (tensor<2x3x4xf32>, tensor<4x8xf32>)
// CHECK-NEXT:    tuner.all_reduce %[[PART]]
!X = tensor<2x3x8xf32>
!W = tensor<8x8xf32>
!Heads = tensor<2x3x4x2xf32>
tuner.parameter @q : !W
tuner.parameter @kv : tensor<8x4xf32>
tuner.parameter @out : !W
tuner.program @attention(%x: !X) {
  %wq = tuner.read @q : !W
  %wkv = tuner.read @kv : tensor<8x4xf32>
  %out = tuner.read @out : !W
  %0 = tuner.matmul %x, %wq : (!X, !W) -> !X
  %q = tuner.reshape %0 : !X to !Heads
  %1 = tuner.matmul %x, %wkv : (!X, tensor<8x4xf32>) -> tensor<2x3x4xf32>
  %kv = tuner.reshape %1 : tensor<2x3x4xf32> to tensor<2x3x2x2xf32>
  %a, %lse = tuner.attention %q, %kv, %kv scale = 0.5 causal
      : (!Heads, tensor<2x3x2x2xf32>, tensor<2x3x2x2xf32>) -> (!Heads, tensor<2x4x3xf32>)
  %2 = tuner.reshape %a : !Heads to !X
  %y = tuner.matmul %2, %out : (!X, !W) -> !X
  tuner.minimize %y : !X
}

// -----

// A rank has its heads of each of the queries, keys and values.
// CHECK:       tuner.parameter @qkv split <axis = 1, parts = 2, units = 4, segments = [8, 8, 8]>
// CHECK-LABEL: tuner.program @fused_qkv
// CHECK:         %[[ALL:.+]] = tuner.matmul {{.+}} -> tensor<2x3x12xf32>
// CHECK-NEXT:    tuner.slice %[[ALL]] axis = 2 start = 0 : {{.+}} to tensor<2x3x4xf32>
// CHECK-NEXT:    tuner.slice %[[ALL]] axis = 2 start = 4 : {{.+}} to tensor<2x3x4xf32>
// CHECK-NEXT:    tuner.slice %[[ALL]] axis = 2 start = 8 : {{.+}} to tensor<2x3x4xf32>
// CHECK:         tuner.attention {{.+}} -> (tensor<2x3x2x2xf32>, tensor<2x2x3xf32>)
// CHECK:         tuner.all_reduce
!X = tensor<2x3x8xf32>
!Fused = tensor<2x3x24xf32>
!Heads = tensor<2x3x4x2xf32>
tuner.parameter @qkv : tensor<8x24xf32>
tuner.parameter @out : tensor<8x8xf32>
tuner.program @fused_qkv(%x: !X) {
  %qkv = tuner.read @qkv : tensor<8x24xf32>
  %out = tuner.read @out : tensor<8x8xf32>
  %all = tuner.matmul %x, %qkv : (!X, tensor<8x24xf32>) -> !Fused
  %0 = tuner.slice %all axis = 2 start = 0 : !Fused to !X
  %1 = tuner.slice %all axis = 2 start = 8 : !Fused to !X
  %2 = tuner.slice %all axis = 2 start = 16 : !Fused to !X
  %q = tuner.reshape %0 : !X to !Heads
  %k = tuner.reshape %1 : !X to !Heads
  %v = tuner.reshape %2 : !X to !Heads
  %a, %lse = tuner.attention %q, %k, %v scale = 0.5
      : (!Heads, !Heads, !Heads) -> (!Heads, tensor<2x4x3xf32>)
  %3 = tuner.reshape %a : !Heads to !X
  %y = tuner.matmul %3, %out : (!X, tensor<8x8xf32>) -> !X
  tuner.minimize %y : !X
}

// -----

// A rank looks up its own rows and gives zeros for the others. The logits are never whole.
// CHECK:       tuner.parameter @table split <axis = 0, parts = 2, units = 10, segments = [10]>
// CHECK-LABEL: tuner.program @vocabulary
// CHECK:         %[[TABLE:.+]] = tuner.read @table : tensor<5x8xf32>
// CHECK:         %[[ROWS:.+]] = tuner.gather %[[TABLE]],
// CHECK:         %[[PART:.+]] = tuner.select %{{.+}}, %[[ROWS]],
// CHECK-NEXT:    %[[X:.+]] = tuner.all_reduce %[[PART]]
// CHECK-NEXT:    %[[OWN:.+]] = tuner.fan_out %[[X]]
// CHECK-NEXT:    %[[LOGITS:.+]] = tuner.matmul %[[OWN]], %[[TABLE]] {{.+}} -> tensor<4x5xf32>
// CHECK-NEXT:    %[[LOSSES:[^,]+]], {{.+}} = tuner.cross_entropy %[[LOGITS]], %labels split <axis = 1,
// CHECK-NEXT:    tuner.minimize %[[LOSSES]]
!X = tensor<4x8xf32>
!Table = tensor<10x8xf32>
tuner.parameter @table : !Table
tuner.program @vocabulary(%ids: tensor<4xi64>, %labels: tensor<4xi64>) {
  %table = tuner.read @table : !Table
  %x = tuner.gather %table, %ids axis = 0 : (!Table, tensor<4xi64>) -> !X
  %logits = tuner.matmul %x, %table transpose_rhs : (!X, !Table) -> tensor<4x10xf32>
  %losses, %lse = tuner.cross_entropy %logits, %labels
      : (tensor<4x10xf32>, tensor<4xi64>) -> (tensor<4xf32>, tensor<4xf32>)
  tuner.minimize %losses : tensor<4xf32>
}

// -----

// Five columns are three a rank. The padding is zeroed after the first product, for its gradient,
// and again before the second, since exp(0) is 1.
// CHECK:       tuner.parameter @up split <axis = 1, parts = 2, units = 5, segments = [5]> : tensor<2x5xf32>
// CHECK-LABEL: tuner.program @padding
// CHECK:         %[[H:.+]] = tuner.matmul {{.+}} -> tensor<4x3xf32>
// CHECK:         %[[ZERO:.+]] = tuner.constant dense<0.000000e+00>
// CHECK-NEXT:    %[[CLEAN_H:.+]] = tuner.select %{{.+}}, %[[ZERO]], %[[H]]
// CHECK-NEXT:    %[[A:.+]] = tuner.exp %[[CLEAN_H]]
// CHECK:         %[[ZERO:.+]] = tuner.constant dense<0.000000e+00>
// CHECK-NEXT:    %[[CLEAN_A:.+]] = tuner.select %{{.+}}, %[[ZERO]], %[[A]]
// CHECK-NEXT:    %[[PART:.+]] = tuner.matmul %[[CLEAN_A]],
// CHECK-NEXT:    tuner.all_reduce %[[PART]]
!X = tensor<4x2xf32>
!H = tensor<4x5xf32>
tuner.parameter @up : tensor<2x5xf32>
tuner.parameter @down : tensor<5x2xf32>
tuner.program @padding(%x: !X) {
  %up = tuner.read @up : tensor<2x5xf32>
  %down = tuner.read @down : tensor<5x2xf32>
  %h = tuner.matmul %x, %up : (!X, tensor<2x5xf32>) -> !H
  %a = tuner.exp %h : !H
  %y = tuner.matmul %a, %down : (!H, tensor<5x2xf32>) -> !X
  tuner.minimize %y : !X
}

// -----

// The channels between two convolutions are divided.
// CHECK:       tuner.parameter @first split <axis = 0,
// CHECK-NEXT:  tuner.parameter @second split <axis = 1,
// CHECK-LABEL: tuner.program @channels
// CHECK:         %[[H:.+]] = tuner.convolution {{.+}} -> tensor<1x3x4xf32>
// CHECK-NEXT:    %[[PART:.+]] = tuner.convolution %[[H]],
// CHECK-NEXT:    tuner.all_reduce %[[PART]]
!X = tensor<1x2x4xf32>
!H = tensor<1x6x4xf32>
tuner.parameter @first : tensor<6x2x1xf32>
tuner.parameter @second : tensor<2x6x1xf32>
tuner.program @channels(%x: !X) {
  %first = tuner.read @first : tensor<6x2x1xf32>
  %second = tuner.read @second : tensor<2x6x1xf32>
  %h = tuner.convolution %x, %first strides = [1] dilations = [1] pads = [0], [0]
      : (!X, tensor<6x2x1xf32>) -> !H
  %y = tuner.convolution %h, %second strides = [1] dilations = [1] pads = [0], [0]
      : (!H, tensor<2x6x1xf32>) -> !X
  tuner.minimize %y : !X
}
