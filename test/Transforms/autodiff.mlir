// RUN: tuner-opt %s --split-input-file --autodiff -o %t.once
// RUN: FileCheck %s < %t.once

// A second run changes nothing.
// RUN: tuner-opt %t.once --split-input-file --autodiff | diff %t.once -

tuner.parameter @w : tensor<4xf32>

// CHECK-LABEL: tuner.program @example_of_the_description
// CHECK:         %[[SEED:.+]] = tuner.seed
// CHECK-NEXT:    %[[DY:.+]] = tuner.broadcast %[[SEED]] dims = []
// CHECK-NEXT:    %[[DW:.+]] = tuner.mul %[[DY]], %x
// CHECK-NEXT:    tuner.gradient @w, %[[DW]]
// CHECK-NEXT:    tuner.minimize
tuner.program @example_of_the_description(%x: tensor<4xf32>) {
  %w = tuner.read @w : tensor<4xf32>
  %y = tuner.mul %x, %w : tensor<4xf32>
  tuner.minimize %y : tensor<4xf32>
}

// -----

tuner.parameter @w : tensor<4xf32>

// CHECK-LABEL: tuner.program @backward_ops_name_their_origin
// CHECK:         %[[E:.+]] = tuner.exp %{{.+}} {tuner.origin = [[EXP:[0-9]+]] : i64}
// CHECK:         tuner.neg %[[E]] {tuner.origin = [[NEG:[0-9]+]] : i64}
// CHECK:         tuner.neg %{{.+}} {tuner.origin = [[NEG]] : i64, tuner.role = #tuner.role<backward>}
// CHECK-NOT:     tuner.origin = [[NEG]]
// CHECK:         tuner.mul
// CHECK-SAME:      %[[E]] {tuner.origin = [[EXP]] : i64, tuner.role = #tuner.role<backward>}
// CHECK-NOT:     tuner.origin = [[NEG]]
// CHECK:         tuner.minimize
tuner.program @backward_ops_name_their_origin() {
  %w = tuner.read @w : tensor<4xf32>
  %e = tuner.exp %w : tensor<4xf32>
  %y = tuner.neg %e : tensor<4xf32>
  tuner.minimize %y : tensor<4xf32>
}

// -----

tuner.parameter @a : tensor<4x8xf32>
tuner.parameter @w : tensor<8x2xf32>
tuner.parameter @b : tensor<2xf32>

// CHECK-LABEL: tuner.program @input_and_weight_gradients_are_separate_ops
// CHECK:         %[[A:.+]] = tuner.read @a
// CHECK:         %[[W:.+]] = tuner.read @w
// CHECK:         %[[DY:.+]] = tuner.broadcast
// CHECK-DAG:     %[[DA:.+]] = tuner.matmul %[[DY]], %[[W]] transpose_rhs
// CHECK-DAG:     %[[DW:.+]] = tuner.matmul %[[A]], %[[DY]] transpose_lhs
// CHECK-DAG:     %[[DB:.+]] = tuner.reduce_sum %[[DY]] axes = [0]
// CHECK-DAG:     tuner.gradient @a, %[[DA]]
// CHECK-DAG:     tuner.gradient @w, %[[DW]]
// CHECK-DAG:     tuner.gradient @b, %[[DB]]
tuner.program @input_and_weight_gradients_are_separate_ops() {
  %a = tuner.read @a : tensor<4x8xf32>
  %w = tuner.read @w : tensor<8x2xf32>
  %b = tuner.read @b : tensor<2xf32>
  %y = tuner.matmul %a, %w bias %b
      : (tensor<4x8xf32>, tensor<8x2xf32>, tensor<2xf32>) -> tensor<4x2xf32>
  tuner.minimize %y : tensor<4x2xf32>
}

// -----

tuner.parameter @table : tensor<9x8xf32>

// CHECK-LABEL: tuner.program @each_use_of_a_tied_weight_has_its_own_gradient
// CHECK:         %[[DH:.+]] = tuner.matmul {{.+}}<backward>{{.+}} -> tensor<4x8xf32>
// CHECK-NEXT:    %[[HEAD:.+]] = tuner.matmul {{.+}} -> tensor<9x8xf32>
// CHECK-NEXT:    tuner.gradient @table, %[[HEAD]]
// CHECK-NEXT:    %[[LOOKUP:.+]] = tuner.scatter_add %[[DH]], %ids
// CHECK-NEXT:    tuner.gradient @table, %[[LOOKUP]]
tuner.program @each_use_of_a_tied_weight_has_its_own_gradient(%ids: tensor<4xi64>) {
  %table = tuner.read @table : tensor<9x8xf32>
  %h = tuner.gather %table, %ids axis = 0 : (tensor<9x8xf32>, tensor<4xi64>) -> tensor<4x8xf32>
  %y = tuner.matmul %h, %table transpose_rhs
      : (tensor<4x8xf32>, tensor<9x8xf32>) -> tensor<4x9xf32>
  tuner.minimize %y : tensor<4x9xf32>
}

// -----

tuner.parameter @w : tensor<4xf32>

// CHECK-LABEL: tuner.program @value_used_twice_gets_the_sum
// CHECK:         %[[DY:.+]] = tuner.broadcast
// CHECK-NEXT:    %[[THROUGH_MUL:.+]] = tuner.mul %[[DY]], %x
// CHECK-NEXT:    %[[DH:.+]] = tuner.add %[[DY]], %[[THROUGH_MUL]]
// CHECK-NEXT:    tuner.neg %[[DH]]
tuner.program @value_used_twice_gets_the_sum(%x: tensor<4xf32>) {
  %w = tuner.read @w : tensor<4xf32>
  %h = tuner.neg %w : tensor<4xf32>
  %product = tuner.mul %h, %x : tensor<4xf32>
  %y = tuner.add %h, %product : tensor<4xf32>
  tuner.minimize %y : tensor<4xf32>
}

// -----

tuner.parameter @w : tensor<6xf32>

// CHECK-LABEL: tuner.program @split_has_one_concat_with_zeros_in_the_gaps
// CHECK:         %[[DY:.+]] = tuner.broadcast
// CHECK-NEXT:    %[[NEGATED:.+]] = tuner.neg %[[DY]]
// CHECK-NEXT:    %[[GAP:.+]] = tuner.constant dense<0.000000e+00> : tensor<2xf32>
// CHECK-NEXT:    %[[DW:.+]] = tuner.concat %[[NEGATED]], %[[GAP]], %[[DY]] axis = 0
// CHECK-NEXT:    tuner.gradient @w, %[[DW]]
// CHECK-NEXT:    tuner.minimize
tuner.program @split_has_one_concat_with_zeros_in_the_gaps() {
  %w = tuner.read @w : tensor<6xf32>
  %front = tuner.slice %w axis = 0 start = 0 : tensor<6xf32> to tensor<2xf32>
  %back = tuner.slice %w axis = 0 start = 4 : tensor<6xf32> to tensor<2xf32>
  %y = tuner.sub %back, %front : tensor<2xf32>
  tuner.minimize %y : tensor<2xf32>
}

// -----

tuner.parameter @w : tensor<3xf32>

// CHECK-LABEL: tuner.program @overlapping_slices_add_up
// CHECK:         %[[DY:.+]] = tuner.broadcast
// CHECK:         %[[FRONT:.+]] = tuner.concat %[[DY]], %{{.+}} axis = 0
// CHECK:         %[[BACK:.+]] = tuner.concat %{{.+}}, %[[DY]] axis = 0
// CHECK:         tuner.add %[[FRONT]], %[[BACK]]
tuner.program @overlapping_slices_add_up() {
  %w = tuner.read @w : tensor<3xf32>
  %h = tuner.neg %w : tensor<3xf32>
  %front = tuner.slice %h axis = 0 start = 0 : tensor<3xf32> to tensor<2xf32>
  %back = tuner.slice %h axis = 0 start = 1 : tensor<3xf32> to tensor<2xf32>
  %y = tuner.add %front, %back : tensor<2xf32>
  tuner.minimize %y : tensor<2xf32>
}
