// RUN: tuner-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{must be f32 or frozen, got 'tensor<4xbf16>'}}
tuner.parameter @parameter_c1_trainable_is_narrow : tensor<4xbf16>

// -----

// expected-error @below {{has two inputs named 'x'}}
tuner.program @program_c1_repeated_name(%x: tensor<4xf32>, "x" as %y: tensor<4xf32>) {
  tuner.minimize %x : tensor<4xf32>
}

// -----

// expected-error @below {{input 'y' has 2 rows, but the inputs before it have 4}}
tuner.program @program_c2_rows_differ(%x: tensor<4xf32>, %y: tensor<2xf32>) {
  tuner.minimize %x : tensor<4xf32>
}

// -----

// expected-error @below {{input 'y' must be a statically shaped tensor whose leading axis}}
tuner.program @program_c2_scalar_input(%x: tensor<4xf32>, %y: tensor<f32>) {
  tuner.minimize %x : tensor<4xf32>
}

// -----

// expected-error @below {{input 'y' must be a statically shaped tensor}}
tuner.program @program_c2_dynamic_rows(%x: tensor<4xf32>, %y: tensor<?xf32>) {
  tuner.minimize %x : tensor<4xf32>
}

// -----

// expected-error @below {{must end in tuner.minimize}}
tuner.program @program_c3_other_terminator(%x: tensor<4xf32>) {
  llvm.unreachable
}

// -----

tuner.program @program_c4_forward_op_uses_the_seed(%x: tensor<4xf32>) {
  %seed = tuner.seed
  // expected-error @below {{is a forward op, but uses a backward value}}
  %0 = tuner.neg %seed {tuner.role = #tuner.role<forward>} : tensor<f32>
  tuner.minimize %x : tensor<4xf32>
}

// -----

tuner.program @program_c4_loss_inherits_the_backward_role(%x: tensor<4xf32>) {
  %seed = tuner.seed
  %0 = tuner.neg %seed : tensor<f32>
  // expected-error @below {{is a forward op, but uses a backward value}}
  tuner.minimize %0 : tensor<f32>
}

// -----

tuner.program @read_c1_unknown_symbol(%x: tensor<4xf32>) {
  // expected-error @below {{@w is no parameter}}
  %w = tuner.read @w : tensor<4xf32>
  tuner.minimize %x : tensor<4xf32>
}

// -----

tuner.parameter @w : tensor<4xf32>
tuner.program @read_c1_other_type(%x: tensor<4xf32>) {
  // expected-error @below {{@w is 'tensor<4xf32>', not 'tensor<2xf32>'}}
  %w = tuner.read @w : tensor<2xf32>
  tuner.minimize %x : tensor<4xf32>
}

// -----

tuner.parameter @buffer frozen : tensor<2xf32>
tuner.program @assign_c1_other_type(%x: tensor<4xf32>) {
  // expected-error @below {{@buffer is 'tensor<2xf32>', not 'tensor<4xf32>'}}
  tuner.assign @buffer, %x : tensor<4xf32>
  tuner.minimize %x : tensor<4xf32>
}

// -----

tuner.parameter @w : tensor<4xf32>
tuner.program @assign_c2_trainable(%x: tensor<4xf32>) {
  // expected-error @below {{@w must be frozen}}
  tuner.assign @w, %x : tensor<4xf32>
  tuner.minimize %x : tensor<4xf32>
}

// -----

tuner.parameter @buffer frozen : tensor<4xf32>
tuner.program @assign_c3_twice(%x: tensor<4xf32>) {
  tuner.assign @buffer, %x : tensor<4xf32>
  // expected-error @below {{assigns @buffer a second time}}
  tuner.assign @buffer, %x : tensor<4xf32>
  tuner.minimize %x : tensor<4xf32>
}

// -----

tuner.parameter @w : tensor<2xf32>
tuner.program @gradient_c1_other_type(%x: tensor<4xf32>) {
  // expected-error @below {{@w is 'tensor<2xf32>', not 'tensor<4xf32>'}}
  tuner.gradient @w, %x : tensor<4xf32>
  tuner.minimize %x : tensor<4xf32>
}

// -----

tuner.parameter @buffer frozen : tensor<4xf32>
tuner.program @gradient_c2_frozen(%x: tensor<4xf32>) {
  // expected-error @below {{@buffer must not be frozen}}
  tuner.gradient @buffer, %x : tensor<4xf32>
  tuner.minimize %x : tensor<4xf32>
}

// -----

tuner.program @narrow_losses(%x: tensor<4xbf16>) {
  // expected-error @below {{must be statically shaped tensor of f32}}
  tuner.minimize %x : tensor<4xbf16>
}

// -----

func.func @seed_outside_a_program() {
  // expected-error @below {{expects parent op 'tuner.program'}}
  %seed = tuner.seed
  return
}
