// RUN: tuner-opt %s --split-input-file --verify-diagnostics --pipeline-split=stages=2

!M = tensor<4x4xf32>
tuner.parameter @w : !M
// expected-error @below {{cannot cut this program into 2 stages}}
tuner.program @one_contraction(%x: !M) {
  %w = tuner.read @w : !M
  %y = tuner.matmul %x, %w : (!M, !M) -> !M
  tuner.minimize %y : !M
}

// -----

!M = tensor<4x4xf32>
tuner.parameter @w : !M
tuner.parameter @buffer frozen : !M
// expected-error @below {{which allows 1 at most}}
tuner.program @buffer_spans_the_only_cut(%x: !M) {
  %w = tuner.read @w : !M
  // expected-warning @below {{the loss depends on @buffer}}
  %buffer = tuner.read @buffer : !M
  %h = tuner.matmul %x, %buffer : (!M, !M) -> !M
  %y = tuner.matmul %h, %w : (!M, !M) -> !M
  tuner.assign @buffer, %y : !M
  tuner.minimize %y : !M
}

// -----

!V = tensor<4xf32>
tuner.parameter @w : !V
tuner.program @flows_backward(%x: !V) {
  %w = tuner.read @w : !V
  %h = tuner.mul %x, %w {tuner.stage = 1} : !V
  // expected-error @below {{an op on stage 0 cannot use a value of the later stage 1}}
  %y = tuner.tanh %h {tuner.stage = 0} : !V
  tuner.minimize %y : !V
}

// -----

!V = tensor<4xf32>
tuner.parameter @w : !V
// expected-error @below {{leave stage 1 without work}}
tuner.program @gap(%x: !V) {
  %w = tuner.read @w : !V
  %h = tuner.mul %x, %w : !V
  %y = tuner.tanh %h {tuner.stage = 9223372036854775807} : !V
  tuner.minimize %y : !V
}

// -----

!V = tensor<4xf32>
tuner.parameter @w : !V
// expected-error @below {{stages=2 contradicts the tuner.stage annotations, which make 3}}
tuner.program @three_stages(%x: !V) {
  %w = tuner.read @w : !V
  %0 = tuner.mul %x, %w : !V
  %1 = tuner.tanh %0 {tuner.stage = 1} : !V
  %y = tuner.tanh %1 {tuner.stage = 2} : !V
  tuner.minimize %y : !V
}

// -----

!V = tensor<4xf32>
tuner.parameter @w : !V
tuner.parameter @buffer frozen : !V
tuner.program @buffer_on_two_stages(%x: !V) {
  %w = tuner.read @w : !V
  %buffer = tuner.read @buffer : !V
  %h = tuner.mul %buffer, %w : !V
  %y = tuner.tanh %h {tuner.stage = 1} : !V
  // expected-error @below {{cannot be on both stage 0 and stage 1}}
  tuner.assign @buffer, %y : !V
  tuner.minimize %y : !V
}

// -----

!V = tensor<4xf32>
!M = tensor<4x4xf32>
tuner.parameter @w : !V
tuner.program @batch_statistics(%x: !M) {
  %w = tuner.read @w : !V
  // expected-warning @below {{2 of them do not train as one batch does}}
  %n:3 = tuner.batch_norm %x, %w bias %w epsilon = 1.0e-5 : (!M, !V, !V) -> (!M, !V, !V)
  %y = tuner.tanh %n#0 {tuner.stage = 1} : !M
  tuner.minimize %y : !M
}

// -----

// expected-error @below {{needs a module with one tuner.program, found 0}}
module {}

// -----

!V = tensor<4xf32>
tuner.parameter @w : !V
tuner.parameter @forgotten : !V
tuner.program @backward_leaves_a_parameter_out(%x: !V) {
  %w = tuner.read @w : !V
  // expected-error @below {{the program has a backward pass, which gives @forgotten no gradient; add one, or freeze it}}
  %forgotten = tuner.read @forgotten : !V
  %y = tuner.add %w, %forgotten : !V
  %seed = tuner.seed
  %dy = tuner.broadcast %seed dims = [] : tensor<f32> to !V
  tuner.gradient @w, %dy : !V
  tuner.minimize %y : !V
}
