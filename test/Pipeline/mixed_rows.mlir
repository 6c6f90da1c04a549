// Micro-batches, rounds and replicas all divide the rows of a step.
// DEFINE: %{opt} = tuner-opt %s --split-input-file -o /dev/null
// RUN: %{opt} --verify-diagnostics --pipeline-split=micro-batches=4
// RUN: %{opt} --verify-diagnostics --gradient-merge=steps=4 --pipeline-split
// RUN: %{opt} --verify-diagnostics --data-parallel=degree=2 --zero-sharding=degree=2 --pipeline-split

// One micro-batch draws no warning.
// RUN: grep -v expected- %s | tuner-opt --split-input-file --verify-diagnostics --pipeline-split

!M = tensor<4x4xf32>
tuner.parameter @w : !M
tuner.program @softmax_over_the_rows(%x: !M) {
  %w = tuner.read @w : !M
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  // expected-warning @below {{tuner.softmax mixes the rows of one micro-batch, so 4 of them do not train as one batch does}}
  %y = tuner.softmax %h axis = 0 : !M to !M
  tuner.minimize %y : !M
}

// -----

!M = tensor<4x4xf32>
tuner.parameter @w : !M
tuner.program @similarities_of_rows(%x: !M) {
  %w = tuner.read @w : !M
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  // expected-warning @below {{tuner.matmul mixes the rows}}
  %y = tuner.matmul %h, %h transpose_rhs : (!M, !M) -> !M
  tuner.minimize %y : !M
}

// -----

!M = tensor<4x4xf32>
tuner.parameter @w : !M
tuner.program @total_returns_to_the_rows(%x: !M) {
  %w = tuner.read @w : !M
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %total = tuner.reduce_sum %h axes = [0] : !M to tensor<4xf32>
  %each = tuner.broadcast %total dims = [1] : tensor<4xf32> to !M
  // expected-warning @below {{tuner.sub mixes the rows}}
  %y = tuner.sub %h, %each : !M
  tuner.minimize %y : !M
}

// -----

!M = tensor<4x4xf32>
!V = tensor<4xf32>
tuner.parameter @w : !V
tuner.program @batch_norm(%x: !M) {
  %w = tuner.read @w : !V
  // expected-warning @below {{tuner.batch_norm takes its statistics over one micro-batch, so 4 of them}}
  %y:3 = tuner.batch_norm %x, %w bias %w epsilon = 0.1 : (!M, !V, !V) -> (!M, !V, !V)
  tuner.minimize %y#0 : !M
}

// -----

// The rows move to axis 1, so this softmax stays within each. A sum at the end is harmless too.
!M = tensor<4x4xf32>
tuner.parameter @w : !M
tuner.program @rows_stay_apart(%x: !M) {
  %w = tuner.read @w : !M
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %t = tuner.transpose %h [1, 0] : !M to !M
  %p = tuner.softmax %t axis = 0 : !M to !M
  %y = tuner.reduce_sum %p axes = [0, 1] : !M to tensor<f32>
  tuner.minimize %y : tensor<f32>
}

// -----

!M = tensor<4x4xf32>
tuner.parameter @total frozen : !M
tuner.parameter @w : !M
tuner.program @buffer_feeds_the_loss(%x: !M) {
  // expected-warning @below {{the loss depends on @total, which changes with each micro-batch}}
  %old = tuner.read @total : !M
  %new = tuner.add %old, %x : !M
  tuner.assign @total, %new : !M
  %w = tuner.read @w : !M
  %y = tuner.mul %new, %w : !M
  tuner.minimize %y : !M
}
