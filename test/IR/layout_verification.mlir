// RUN: tuner-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{a degree must be in [1, 65536], got 0}}
module @mesh_c1_no_ranks attributes {test.it = #tuner.mesh<data = 0>} {}

// -----

// expected-error @below {{a degree must be in [1, 65536], got 65537}}
module @mesh_c1_long_axis attributes {test.it = #tuner.mesh<tensor = 65537>} {}

// -----

// expected-error @below {{the degrees must multiply to at most 16777216, got 16842752}}
module @mesh_c1_product attributes {test.it = #tuner.mesh<data = 65536, sharding = 257>} {}

// -----

// expected-error @below {{a split needs an axis, 1 to 65536 parts and some units, got -1, 2 and 8}}
module @split_c1_axis attributes {test.it = #tuner.split<axis = -1, parts = 2, units = 8, segments = [8]>} {}

// -----

// expected-error @below {{got 0, 0 and 8}}
module @split_c1_parts attributes {test.it = #tuner.split<axis = 0, parts = 0, units = 8, segments = [8]>} {}

// -----

// expected-error @below {{got 0, 2 and 0}}
module @split_c1_units attributes {test.it = #tuner.split<axis = 0, parts = 2, units = 0, segments = [8]>} {}

// -----

// expected-error @below {{a segment of 0 is no row of 8 units}}
module @split_c1_empty_segment attributes {test.it = #tuner.split<axis = 0, parts = 2, units = 8, segments = [8, 0]>} {}

// -----

// expected-error @below {{a segment of 12 is no row of 8 units}}
module @split_c2_partial_unit attributes {test.it = #tuner.split<axis = 0, parts = 2, units = 8, segments = [8, 12]>} {}

// -----

// expected-error @below {{has no axis 0 of size 16 to split, got 'tensor<8xf32>'}}
tuner.parameter @split_c3_sum split <axis = 0, parts = 2, units = 8, segments = [8, 8]> : tensor<8xf32>

// -----

// expected-error @below {{has no axis 1 of size 8 to split, got 'tensor<8xf32>'}}
tuner.parameter @parameter_c2_axis split <axis = 1, parts = 2, units = 8, segments = [8]> : tensor<8xf32>

// -----

tuner.parameter @w split <axis = 0, parts = 2, units = 8, segments = [8]> : tensor<8xf32>
tuner.program @read_of_the_whole(%x: tensor<4xf32>) with [#tuner.tensor_parallel<degree = 2>] {
  // expected-error @below {{@w is 'tensor<4xf32>', not 'tensor<8xf32>'}}
  %w = tuner.read @w : tensor<8xf32>
  tuner.minimize %x : tensor<4xf32>
}

// -----

func.func @dropout_c2_no_part(%x: tensor<4xf32>, %key: tensor<2xi64>) {
  // expected-error @below {{a part must have shape [3]}}
  %0 = tuner.dropout %x, %key ratio = 0.5 split <axis = 0, parts = 2, units = 6, segments = [6]> : tensor<4xf32>
  return
}

// -----

func.func @dropout_c2_axis(%x: tensor<4xf32>, %key: tensor<2xi64>) {
  // expected-error @below {{axis must be in [0, 1), got 1}}
  %0 = tuner.dropout %x, %key ratio = 0.5 split <axis = 1, parts = 2, units = 8, segments = [8]> : tensor<4xf32>
  return
}

// -----

func.func @cross_entropy_c2_rows(%x: tensor<2x4xf32>, %labels: tensor<2xi64>) {
  // expected-error @below {{can split only the last axis, got axis 0}}
  %0:2 = tuner.cross_entropy %x, %labels split <axis = 0, parts = 2, units = 4, segments = [4]>
      : (tensor<2x4xf32>, tensor<2xi64>) -> (tensor<2xf32>, tensor<2xf32>)
  return
}

// -----

func.func @cross_entropy_c2_no_part(%x: tensor<2x4xf32>, %labels: tensor<2xi64>) {
  // expected-error @below {{a part must have shape [2, 3]}}
  %0:2 = tuner.cross_entropy %x, %labels split <axis = 1, parts = 2, units = 6, segments = [6]>
      : (tensor<2x4xf32>, tensor<2xi64>) -> (tensor<2xf32>, tensor<2xf32>)
  return
}

// -----

tuner.program @program_c6_other_axis(%x: tensor<4xf32>) with [#tuner.data_parallel<degree = 2>] {
  // expected-error @below {{can name only the axis 'tensor' here, got 'data'}}
  %0 = tuner.all_reduce %x over data : tensor<4xf32>
  tuner.minimize %x : tensor<4xf32>
}

// -----

tuner.parameter @w split <axis = 0, parts = 2, units = 8, segments = [8]> : tensor<8xf32>
tuner.program @program_c6_split_parameter(%x: tensor<4xf32>) {
  // expected-error @below {{has a split in 2 parts, but the tensor degree is 1}}
  %w = tuner.read @w : tensor<4xf32>
  tuner.minimize %x : tensor<4xf32>
}

// -----

tuner.program @program_c6_split_op(%x: tensor<4xf32>) with [#tuner.tensor_parallel<degree = 2>] {
  %key = tuner.random_key stream = 0
  // expected-error @below {{has a split in 4 parts, but the tensor degree is 2}}
  %0 = tuner.dropout %x, %key ratio = 0.5 split <axis = 0, parts = 4, units = 16, segments = [16]> : tensor<4xf32>
  tuner.minimize %x : tensor<4xf32>
}

// -----

module @slot_c3_temporary_like_a_parameter {
  tuner.parameter @w : tensor<4xf32>
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      // expected-error @below {{is like a parameter, but is no state}}
      %0 = tuner.slot temporary like @w : tensor<4xf32>
    }
  }
}

// -----

module @slot_c3_sharded_alone {
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      // expected-error @below {{is sharded, but goes with no parameter}}
      %0 = tuner.slot state "s" sharded : tensor<4xf32>
    }
  }
}

// -----

module @slot_c1_whole_for_a_share {
  tuner.parameter @w : tensor<4xf32>
  tuner.subprogram @one() -> (tensor<f32>, tensor<f32>) {
    %one = tuner.constant dense<1.0> : tensor<f32>
    tuner.return %one, %one : tensor<f32>, tensor<f32>
  }
  tuner.plan micro_batches = 1 mesh <sharding = 3> {
    tuner.stage 0 {
      // expected-error @below {{@w is 'tensor<2xf32>', not 'tensor<4xf32>'}}
      %0 = tuner.slot parameter @w sharded : tensor<4xf32>
      %loss = tuner.slot loss : tensor<f32>
      %count = tuner.slot count : tensor<f32>
      %forward = tuner.bind forward @one accumulates(%loss, %count)
      tuner.job %forward micro_batch 0
    }
  }
}

// -----

module @slot_like_nothing {
  tuner.subprogram @one() -> (tensor<f32>, tensor<f32>) {
    %one = tuner.constant dense<1.0> : tensor<f32>
    tuner.return %one, %one : tensor<f32>, tensor<f32>
  }
  tuner.plan micro_batches = 1 {
    tuner.stage 0 {
      // expected-error @below {{@w is no parameter}}
      %0 = tuner.slot state "s" like @w : tensor<4xf32>
      %loss = tuner.slot loss : tensor<f32>
      %count = tuner.slot count : tensor<f32>
      %forward = tuner.bind forward @one accumulates(%loss, %count)
      tuner.job %forward micro_batch 0
    }
  }
}

// -----

module @slot_split_for_another_mesh {
  tuner.parameter @w split <axis = 0, parts = 2, units = 8, segments = [8]> : tensor<8xf32>
  tuner.subprogram @one() -> (tensor<f32>, tensor<f32>) {
    %one = tuner.constant dense<1.0> : tensor<f32>
    tuner.return %one, %one : tensor<f32>, tensor<f32>
  }
  tuner.plan micro_batches = 1 mesh <tensor = 4> {
    tuner.stage 0 {
      // expected-error @below {{has a split in 2 parts, but the tensor degree is 4}}
      %0 = tuner.slot parameter @w : tensor<4xf32>
      %loss = tuner.slot loss : tensor<f32>
      %count = tuner.slot count : tensor<f32>
      %forward = tuner.bind forward @one accumulates(%loss, %count)
      tuner.job %forward micro_batch 0
    }
  }
}

// -----

module @bind_c4_share_for_another_mesh {
  tuner.subprogram @gather() {
    %x = tuner.constant dense<1.0> : tensor<4xf32>
    // expected-error @below {{cannot share 8 elements among 6 ranks as 4 each}}
    %0 = tuner.exchange gather %x over data|sharding : (tensor<4xf32>) -> tensor<8xf32>
    tuner.return
  }
  tuner.subprogram @one() -> (tensor<f32>, tensor<f32>) {
    %one = tuner.constant dense<1.0> : tensor<f32>
    tuner.return %one, %one : tensor<f32>, tensor<f32>
  }
  tuner.plan micro_batches = 1 mesh <data = 2, sharding = 3> {
    tuner.stage 0 {
      %0 = tuner.bind prologue @gather
      tuner.job %0
      %loss = tuner.slot loss : tensor<f32>
      %count = tuner.slot count : tensor<f32>
      %forward = tuner.bind forward @one accumulates(%loss, %count)
      tuner.job %forward micro_batch 0
    }
  }
}
