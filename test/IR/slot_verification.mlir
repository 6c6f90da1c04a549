// RUN: tuner-opt %s --split-input-file --verify-diagnostics

module @slot_c1_parameter_without_symbol {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      // expected-error @below {{of kind parameter must have a parameter's symbol}}
      %0 = tuner.slot parameter "w" : tensor<f32>
    }
  }
}

// -----

module @slot_c1_state_without_name {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      // expected-error @below {{of kind state must have a name}}
      %0 = tuner.slot state : tensor<f32>
    }
  }
}

// -----

module @slot_c1_input_without_rows {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      // expected-error @below {{of kind input must have a name and rows}}
      %0 = tuner.slot input "x" : tensor<f32>
    }
  }
}

// -----

module @slot_c1_key_of_another_type {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      // expected-error @below {{of kind random_key must have a stream and type tensor<2xi64>}}
      %0 = tuner.slot random_key 0 : tensor<i64>
    }
  }
}

// -----

module @slot_c1_loss_is_no_scalar {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      // expected-error @below {{of kind loss must have no label and type tensor<f32>}}
      %0 = tuner.slot loss : tensor<2xf32>
    }
  }
}

// -----

module @slot_c1_labelled_activation {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      // expected-error @below {{of kind activation must have no label}}
      %0 = tuner.slot activation "y" : tensor<f32>
    }
  }
}

// -----

module @slot_c1_unknown_parameter {
  tuner.subprogram @twice(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
    tuner.return %x, %x : tensor<f32>, tensor<f32>
  }
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      %s = tuner.slot state "s" : tensor<f32>
      %loss = tuner.slot loss : tensor<f32>
      %count = tuner.slot count : tensor<f32>
      %report = tuner.bind reduce @twice reads(%s) writes(%loss, %count)
      tuner.job %report
      // expected-error @below {{@w is no parameter}}
      %w = tuner.slot parameter @w : tensor<f32>
    }
  }
}

// -----

module @slot_c1_parameter_of_another_type {
  tuner.parameter @w : tensor<f32>
  tuner.subprogram @twice(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
    tuner.return %x, %x : tensor<f32>, tensor<f32>
  }
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      %s = tuner.slot state "s" : tensor<f32>
      %loss = tuner.slot loss : tensor<f32>
      %count = tuner.slot count : tensor<f32>
      %report = tuner.bind reduce @twice reads(%s) writes(%loss, %count)
      tuner.job %report
      // expected-error @below {{@w is 'tensor<f32>', not 'tensor<2xf32>'}}
      %w = tuner.slot parameter @w : tensor<2xf32>
    }
  }
}

// -----

module @slot_c1_gradient_of_frozen {
  tuner.parameter @w frozen : tensor<f32>
  tuner.subprogram @twice(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
    tuner.return %x, %x : tensor<f32>, tensor<f32>
  }
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      %s = tuner.slot state "s" : tensor<f32>
      %loss = tuner.slot loss : tensor<f32>
      %count = tuner.slot count : tensor<f32>
      %report = tuner.bind reduce @twice reads(%s) writes(%loss, %count)
      tuner.job %report
      // expected-error @below {{@w must not be frozen}}
      %dw = tuner.slot gradient @w : tensor<f32>
      %0 = tuner.bind optimizer @twice reads(%s) writes(%s, %dw)
      tuner.job %0
    }
  }
}

// -----

module @slot_c1_overflow_is_no_scalar {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      // expected-error @below {{of kind overflow must have no label and type tensor<f32>}}
      %0 = tuner.slot overflow : tensor<2xf32>
    }
  }
}

// -----

module @slot_c2_initial_temporary {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      // expected-error @below {{has an initial value, but is no tensor<f32> of state}}
      %0 = tuner.slot temporary initial 1.0 : tensor<f32>
    }
  }
}

// -----

module @slot_c2_initial_vector {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      // expected-error @below {{has an initial value, but is no tensor<f32> of state}}
      %0 = tuner.slot state "s" initial 1.0 : tensor<2xf32>
    }
  }
}

// -----

module @slot_c2_initial_integer {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      // expected-error @below {{has an initial value, but is no tensor<f32> of state}}
      %0 = tuner.slot state "s" initial 1.0 : tensor<i64>
    }
  }
}
