// RUN: tuner-opt %s --split-input-file --verify-diagnostics

// A stage is verified before the symbols in it, so these cases declare none.

module @stage_c1_read_before_write {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      // expected-note @below {{this is the slot}}
      %y = tuner.slot activation : tensor<f32>
      %forward = tuner.bind forward @f writes(%y)
      %backward = tuner.bind backward @b reads(%y)
      // expected-error @below {{reads a slot before it is written}}
      tuner.job %backward micro_batch 0
      tuner.job %forward micro_batch 0
    }
  }
}

// -----

module @stage_c1_written_for_another_micro_batch {
  tuner.plan micro_batches = 2 {
    tuner.stage 0 {
      // expected-note @below {{this is the slot}}
      %y = tuner.slot activation : tensor<f32>
      %forward = tuner.bind forward @f writes(%y)
      tuner.job %forward micro_batch 0
      // expected-error @below {{reads a slot before it is written}}
      tuner.send %y to 1 channel 0 micro_batch 1
      tuner.job %forward micro_batch 1
    }
  }
}

// -----

module @stage_c1_optimizer_before_the_last_backward {
  tuner.plan micro_batches = 2 {
    tuner.stage 0 {
      // expected-note @below {{this is the slot}}
      %dw = tuner.slot gradient @w : tensor<f32>
      %backward = tuner.bind backward @b accumulates(%dw)
      %optimizer = tuner.bind optimizer @o reads(%dw)
      tuner.job %backward micro_batch 0
      tuner.job %optimizer
      // expected-error @below {{adds to a slot after it was read}}
      tuner.job %backward micro_batch 1
    }
  }
}

// -----

module @stage_c1_gradient_is_never_written {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      // expected-error @below {{is never written}}
      %dw = tuner.slot gradient @w : tensor<f32>
    }
  }
}

// -----

module @stage_c2_missing_micro_batch {
  tuner.plan micro_batches = 3 {
    tuner.stage 0 {
      // expected-error @below {{has 2 jobs, but a step needs 3}}
      %forward = tuner.bind forward @f
      tuner.job %forward micro_batch 0
      tuner.job %forward micro_batch 2
    }
  }
}

// -----

module @stage_c2_missing_optimizer {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      // expected-error @below {{has 0 jobs, but a step needs 1}}
      %optimizer = tuner.bind optimizer @o
    }
  }
}

// -----

module @stage_c2_repeated_job {
  tuner.plan micro_batches = 2 {
    tuner.stage 0 {
      %forward = tuner.bind forward @f
      tuner.job %forward micro_batch 0
      // expected-error @below {{repeats an earlier job}}
      tuner.job %forward micro_batch 0
    }
  }
}

// -----

module @stage_c2_micro_batch_out_of_range {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      %forward = tuner.bind forward @f
      // expected-error @below {{names micro-batch 1, but the plan has 1}}
      tuner.job %forward micro_batch 1
    }
  }
}

// -----

module @stage_c2_forward_for_the_step {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      %forward = tuner.bind forward @f
      // expected-error @below {{of kind forward must name a micro-batch}}
      tuner.job %forward
    }
  }
}

// -----

module @stage_c2_optimizer_for_a_micro_batch {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      %optimizer = tuner.bind optimizer @o
      // expected-error @below {{of kind optimizer must not name a micro-batch}}
      tuner.job %optimizer micro_batch 0
    }
  }
}

// -----

module @stage_c3_prologue_reads_an_input {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      // expected-note @below {{this is the slot}}
      %x = tuner.slot input "x" : tensor<2xf32>
      %prologue = tuner.bind prologue @p reads(%x)
      // expected-error @below {{needs a micro-batch for one of its slots}}
      tuner.job %prologue
    }
  }
}

// -----

module @stage_holds_a_compute_op {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      // expected-error @below {{cannot be part of a stage}}
      %0 = tuner.iota : tensor<2xi64>
    }
  }
}

// -----

module @overflow_is_never_written {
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
      // expected-error @below {{is never written}}
      %overflow = tuner.slot overflow : tensor<f32>
    }
  }
}

// -----

module @gradient_is_never_applied {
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
      // expected-error @below {{holds a gradient that no optimizer job applies}}
      %dw = tuner.slot gradient @w : tensor<f32>
      %0 = tuner.bind reduce @twice reads(%s) writes(%s, %dw)
      tuner.job %0
    }
  }
}
