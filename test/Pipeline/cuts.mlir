// RUN: tuner-opt %s --split-input-file --pipeline-split=stages=2 | FileCheck %s

// One heavy contraction outweighs three light ones.

// CHECK-LABEL: tuner.parameter @head
// CHECK:       tuner.subprogram @stage0.forward
// CHECK-COUNT-3: tuner.matmul
// CHECK-NEXT:    tuner.return
// CHECK:       tuner.subprogram @stage1.forward
// CHECK-NEXT:    tuner.matmul {{.+}} -> tensor<4x32xf32>
!M = tensor<4x4xf32>
tuner.parameter @head : tensor<4x32xf32>
tuner.parameter @w : !M
tuner.program @step(%x: !M) {
  %w = tuner.read @w : !M
  %0 = tuner.matmul %x, %w : (!M, !M) -> !M
  %1 = tuner.matmul %0, %w : (!M, !M) -> !M
  %2 = tuner.matmul %1, %w : (!M, !M) -> !M
  %head = tuner.read @head : tensor<4x32xf32>
  %y = tuner.matmul %2, %head : (!M, tensor<4x32xf32>) -> tensor<4x32xf32>
  tuner.minimize %y : tensor<4x32xf32>
}

// -----

// Between two contractions the cut falls where the fewest bytes cross, and the
// receiver repeats a broadcast.

// CHECK-LABEL: tuner.parameter @narrowest
// CHECK:       tuner.subprogram @stage0.forward
// CHECK:         tuner.reduce_sum
// CHECK-NEXT:    tuner.return
// CHECK:       tuner.subprogram @stage1.forward(%[[SUM:.+]]: tensor<4xf32>,
// CHECK-NEXT:    tuner.broadcast %[[SUM]]
// CHECK-NEXT:    tuner.tanh
!M = tensor<4x4xf32>
tuner.parameter @narrowest : !M
tuner.program @step(%x: !M) {
  %w = tuner.read @narrowest : !M
  %0 = tuner.matmul %x, %w : (!M, !M) -> !M
  %1 = tuner.reduce_sum %0 axes = [1] : !M to tensor<4xf32>
  %2 = tuner.broadcast %1 dims = [0] : tensor<4xf32> to !M
  %3 = tuner.tanh %2 : !M
  %y = tuner.matmul %3, %w : (!M, !M) -> !M
  tuner.minimize %y : !M
}

// -----

// Annotations overrule the balance, and carry on to the ops after them.

// CHECK-LABEL: tuner.parameter @annotated
// CHECK:       tuner.subprogram @stage0.forward
// CHECK-NEXT:    tuner.mul
// CHECK-NEXT:    tuner.return
// CHECK:       tuner.subprogram @stage1.forward
// CHECK-NEXT:    tuner.tanh
// CHECK-NEXT:    tuner.exp
// CHECK-NOT:     tuner.stage =
!M = tensor<4x4xf32>
tuner.parameter @annotated : !M
tuner.program @step(%x: !M) {
  %w = tuner.read @annotated : !M
  %0 = tuner.mul %x, %w : !M
  %1 = tuner.tanh %0 {tuner.stage = 1} : !M
  %2 = tuner.exp %x : !M
  %y = tuner.add %1, %2 : !M
  tuner.minimize %y : !M
}
