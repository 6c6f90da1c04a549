// RUN: tuner-opt %s --split-input-file --verify-diagnostics

module @no_micro_batches {
  // expected-error @below {{attribute 'micro_batches' failed to satisfy constraint}}
  tuner.plan micro_batches = 0 {
    tuner.stage 0 {
    }
  }
}

// -----

module @plan_c1_stages_start_at_one {
  tuner.plan micro_batches = 1 {
    // expected-error @below {{must be stage 0 of its plan}}
    tuner.stage 1 {
    }
  }
}

// -----

module @plan_c2_send_without_receive {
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
      // expected-error @below {{has no receive on stage 1}}
      tuner.send %s to 1 channel 0
    }
    tuner.stage 1 {
    }
  }
}

// -----

module @plan_c2_receive_without_send {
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
      // expected-error @below {{has no send on stage 7}}
      tuner.receive %s from 7 channel 0
    }
  }
}

// -----

module @plan_c2_channels_differ {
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
      // expected-error @below {{has no receive on stage 1}}
      tuner.send %s to 1 channel 0
    }
    tuner.stage 1 {
      %s = tuner.slot state "s" : tensor<f32>
      tuner.receive %s from 0 channel 1
    }
  }
}

// -----

module @plan_c2_two_sends_for_one_receive {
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
      tuner.send %s to 1 channel 0
      // expected-error @below {{repeats an earlier one}}
      tuner.send %s to 1 channel 0
    }
    tuner.stage 1 {
      %s = tuner.slot state "s" : tensor<f32>
      tuner.receive %s from 0 channel 0
    }
  }
}

// -----

module @plan_c2_send_to_itself {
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
      // expected-error @below {{must name another stage}}
      tuner.send %s to 0 channel 0
    }
  }
}

// -----

module @plan_c2_types_differ {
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
      // expected-note @below {{this is the send}}
      tuner.send %s to 1 channel 0
    }
    tuner.stage 1 {
      %t = tuner.slot temporary : tensor<bf16>
      // expected-error @below {{must have slots of the types that are sent}}
      tuner.receive %t from 0 channel 0
    }
  }
}

// -----

// Stage 0 is stuck too, but is no part of the cycle.
module @plan_c3_deadlock {
  tuner.subprogram @twice(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
    tuner.return %x, %x : tensor<f32>, tensor<f32>
  }
  // expected-error @below {{the plan deadlocks}}
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      %s = tuner.slot state "s" : tensor<f32>
      %loss = tuner.slot loss : tensor<f32>
      %count = tuner.slot count : tensor<f32>
      %report = tuner.bind reduce @twice reads(%s) writes(%loss, %count)
      tuner.job %report
      tuner.receive %s from 1 channel 0
    }
    tuner.stage 1 {
      %s = tuner.slot state "s" : tensor<f32>
      // expected-note @below {{stage 1 waits here for stage 2}}
      tuner.receive %s from 2 channel 0
      tuner.send %s to 2 channel 0
      tuner.send %s to 0 channel 0
    }
    tuner.stage 2 {
      %s = tuner.slot state "s" : tensor<f32>
      // expected-note @below {{stage 2 waits here for stage 1}}
      tuner.receive %s from 1 channel 0
      tuner.send %s to 1 channel 0
    }
  }
}

// -----

module @plan_c4_no_loss {
  // expected-error @below {{must have the loss on one stage, found it on 0}}
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
    }
  }
}

// -----

module @plan_c4_loss_without_count {
  tuner.subprogram @twice(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
    tuner.return %x, %x : tensor<f32>, tensor<f32>
  }
  tuner.plan micro_batches = 1 {
    // expected-error @below {{must have one loss slot and one count slot}}
    tuner.stage 0 {
      %s = tuner.slot state "s" : tensor<f32>
      %loss = tuner.slot loss : tensor<f32>
      %report = tuner.bind reduce @twice reads(%s) writes(%loss, %s)
      tuner.job %report
    }
  }
}

// -----

module @plan_c5_parameter_on_two_stages {
  tuner.parameter @w : tensor<f32>
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      %w = tuner.slot parameter @w : tensor<f32>
    }
    tuner.stage 1 {
      // expected-error @below {{is a second slot for the trainable @w}}
      %w = tuner.slot parameter @w : tensor<f32>
    }
  }
}

// -----

module @inputs_differ_in_rows {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      %x = tuner.slot input "x" : tensor<2xf32>
    }
    tuner.stage 1 {
      // expected-error @below {{disagrees with another input slot}}
      %y = tuner.slot input "y" : tensor<4xf32>
    }
  }
}
