// RUN: tuner-opt %s --split-input-file --verify-diagnostics -o /dev/null \
// RUN:   --tensor-parallel="degree=4 sequence-parallel"

!M = tensor<4x4xf32>
tuner.parameter @w : !M
// expected-error @below {{--tensor-parallel: found nothing to divide: no index leads from one weight to another, and there is no embedding or cross entropy}}
tuner.program @one_layer(%x: !M) {
  %w = tuner.read @w : !M
  %y = tuner.matmul %x, %w : (!M, !M) -> !M
  tuner.minimize %y : !M
}

// -----

!M = tensor<4x4xf32>
tuner.parameter @up : !M
tuner.parameter @down : !M
// expected-error @below {{found nothing to divide}}
tuner.program @softmax_needs_the_index_whole(%x: !M) {
  %up = tuner.read @up : !M
  %down = tuner.read @down : !M
  %h = tuner.matmul %x, %up : (!M, !M) -> !M
  %p = tuner.softmax %h axis = 1 : !M to !M
  %y = tuner.matmul %p, %down : (!M, !M) -> !M
  tuner.minimize %y : !M
}

// -----

// expected-error @below {{--tensor-parallel: the program is divided already}}
tuner.program @second_run(%x: tensor<4xf32>) with [#tuner.tensor_parallel<degree = 2>] {
  tuner.minimize %x : tensor<4xf32>
}

// -----

tuner.parameter @w : tensor<f32>
// expected-error @below {{--tensor-parallel: it needs a forward program; run it before --autodiff and --recompute}}
tuner.program @differentiated(%x: tensor<4xf32>) {
  %seed = tuner.seed
  tuner.gradient @w, %seed : tensor<f32>
  tuner.minimize %x : tensor<4xf32>
}

// -----

!M = tensor<3x3xf32>
tuner.parameter @up : !M
tuner.parameter @down : !M
// expected-warning @below {{sequence-parallel changes nothing, since no norm follows a divided layer}}
tuner.program @narrow_and_without_a_norm(%x: !M) {
  %up = tuner.read @up : !M
  %down = tuner.read @down : !M
  %h = tuner.matmul %x, %up : (!M, !M) -> !M
  // expected-warning @below {{this layer divides into 3 units, such as heads, so 1 of 4 ranks hold only padding}}
  %y = tuner.matmul %h, %down : (!M, !M) -> !M
  tuner.minimize %y : !M
}
