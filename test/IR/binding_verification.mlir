// RUN: tuner-opt %s --split-input-file --verify-diagnostics

tuner.subprogram @returns_another_type(%x: tensor<f32>) -> tensor<2xf32> {
  // expected-error @below {{must return ('tensor<2xf32>')}}
  tuner.return %x : tensor<f32>
}

// -----

// expected-error @below {{must end in tuner.return}}
tuner.subprogram @ends_in_another_terminator() {
  llvm.unreachable
}

// -----

module @bind_to_unknown_symbol {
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
      // expected-error @below {{@missing is no sub-program}}
      %0 = tuner.bind optimizer @missing
      tuner.job %0
    }
  }
}

// -----

module @bind_c1_too_few_results {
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
      // expected-error @below {{has 1 slots for the 2 results of @twice}}
      %0 = tuner.bind optimizer @twice reads(%s) writes(%s)
      tuner.job %0
    }
  }
}

// -----

module @bind_c1_argument_of_another_type {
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
      %step = tuner.slot state "step" : tensor<i64>
      // expected-error @below {{argument 0 of @twice is 'tensor<f32>', but its slot holds 'tensor<i64>'}}
      %0 = tuner.bind optimizer @twice reads(%step) writes(%s, %loss)
      tuner.job %0
    }
  }
}

// -----

module @bind_c2_accumulates_in_bf16 {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      %s = tuner.slot state "s" : tensor<f32>
      %sum = tuner.slot temporary : tensor<bf16>
      // expected-error @below {{can accumulate only into f32 slots that last for a step, and that it does not read}}
      %0 = tuner.bind forward @f reads(%s) accumulates(%sum)
    }
  }
}

// -----

module @bind_c2_accumulates_into_an_activation {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      %s = tuner.slot state "s" : tensor<f32>
      %sum = tuner.slot activation : tensor<f32>
      // expected-error @below {{can accumulate only into f32 slots that last for a step, and that it does not read}}
      %0 = tuner.bind forward @f reads(%s) accumulates(%sum)
    }
  }
}

// -----

module @bind_c2_reads_what_it_accumulates {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      %s = tuner.slot state "s" : tensor<f32>
      %sum = tuner.slot temporary : tensor<f32>
      // expected-error @below {{can accumulate only into f32 slots that last for a step, and that it does not read}}
      %0 = tuner.bind forward @f reads(%sum) accumulates(%sum)
    }
  }
}

// -----

module @bind_c3_writes_twice {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      %s = tuner.slot state "s" : tensor<f32>
      // expected-error @below {{changes a slot twice}}
      %0 = tuner.bind optimizer @f writes(%s, %s)
    }
  }
}

// -----

module @bind_c3_writes_and_accumulates {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      %sum = tuner.slot temporary : tensor<f32>
      // expected-error @below {{changes a slot twice}}
      %0 = tuner.bind reduce @f writes(%sum) accumulates(%sum)
    }
  }
}

// -----

module @bind_overwrites_a_sum_in_each_micro_batch {
  tuner.plan micro_batches = 2 {
    tuner.stage 0 {
      %loss = tuner.slot loss : tensor<f32>
      // expected-error @below {{would keep only the last micro-batch's value in a slot that lasts for a step}}
      %0 = tuner.bind forward @f writes(%loss)
    }
  }
}
