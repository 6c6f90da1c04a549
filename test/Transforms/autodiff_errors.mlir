// RUN: tuner-opt %s --split-input-file --autodiff --verify-diagnostics

tuner.parameter @w : tensor<4xf32>

tuner.program @op_without_a_rule() {
  %w = tuner.read @w : tensor<4xf32>
  // expected-error @below {{'math.cbrt' op has no derivative, but lies between a trainable parameter and the loss}}
  %y = math.cbrt %w : tensor<4xf32>
  tuner.minimize %y : tensor<4xf32>
}

// -----

tuner.parameter @w : tensor<4xf32>

tuner.program @region_captures_a_weight() {
  %w = tuner.read @w : tensor<4xf32>
  // expected-error @below {{'scf.execute_region' op has no derivative}}
  %y = scf.execute_region -> tensor<4xf32> {
    scf.yield %w : tensor<4xf32>
  }
  tuner.minimize %y : tensor<4xf32>
}

// -----

tuner.parameter @w : tensor<4xf32>

tuner.program @loss_depends_on_a_statistic() {
  %w = tuner.read @w : tensor<4xf32>
  // expected-error @below {{has a derivative for its first result only, but the loss depends on another}}
  %y, %mean_square = tuner.rms_norm %w, %w epsilon = 1.0e-6
      : (tensor<4xf32>, tensor<4xf32>) -> (tensor<4xf32>, tensor<f32>)
  tuner.minimize %mean_square : tensor<f32>
}

// -----

tuner.parameter @w frozen : tensor<4xf32>

tuner.program @everything_is_frozen() {
  %w = tuner.read @w : tensor<4xf32>
  // expected-error @below {{the loss depends on no trainable parameter}}
  tuner.minimize %w : tensor<4xf32>
}

// -----

// expected-error @below {{--autodiff needs a module with one tuner.program, found 0}}
module @no_program {}

// -----

// expected-error @below {{--autodiff needs a module with one tuner.program, found 2}}
module @two_programs {
  tuner.program @first(%x: tensor<4xf32>) {
    tuner.minimize %x : tensor<4xf32>
  }
  tuner.program @second(%x: tensor<4xf32>) {
    tuner.minimize %x : tensor<4xf32>
  }
}

// -----

tuner.subprogram @twice(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  tuner.return %x, %x : tensor<f32>, tensor<f32>
}

// expected-error @below {{--autodiff needs a program, but this is a plan already; run it before --pipeline-split}}
tuner.plan micro_batches = 1 {
  tuner.stage 0 {
    %s = tuner.slot state "s" : tensor<f32>
    %loss = tuner.slot loss : tensor<f32>
    %count = tuner.slot count : tensor<f32>
    %forward = tuner.bind forward @twice reads(%s) accumulates(%loss, %count)
    tuner.job %forward micro_batch 0
  }
}
