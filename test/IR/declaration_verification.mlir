// RUN: tuner-opt %s --split-input-file --verify-diagnostics

// test/Transforms/declaration_errors.test has the range of every setting.

// expected-error @below {{stage must be 1, 2 or 3, got 4}}
module @setting_out_of_range attributes {test.it = #tuner.sharding<degree = 2, stage = 4>} {}

// -----

// expected-error @below {{the bytes of a bucket must be 1 or more, got 0}}
module @empty_bucket attributes {test.it = #tuner.data_parallel<degree = 2, bucket_bytes = 0>} {}

// -----

// expected-error @below {{coefficient must be finite and not negative, got -1.0}}
module @lars_c1_negative attributes {test.it = #tuner.optimizer<lars, coefficient = -1.0>} {}

// -----

// expected-error @below {{beta1 must be below 1, got 1.0}}
module @lamb_c2_beta attributes {test.it = #tuner.optimizer<lamb, beta1 = 1.0>} {}

// -----

// expected-error @below {{cannot declare both #tuner.gradient_merge<steps = 2> and #tuner.gradient_merge<steps = 3>}}
tuner.program @program_c5_twice(%x: tensor<4xf32>)
    with [#tuner.gradient_merge<steps = 2>, #tuner.gradient_merge<steps = 3>] {
  tuner.minimize %x : tensor<4xf32>
}

// -----

// expected-error @below {{localsgd conflicts with fp16_allreduce: localsgd exchanges no gradients}}
tuner.program @program_c5_conflict(%x: tensor<4xf32>)
    with [#tuner.fp16_allreduce, #tuner.localsgd<steps = 2>] {
  tuner.minimize %x : tensor<4xf32>
}

// -----

// expected-error @below {{dgc conflicts with lars: each replaces the momentum optimizer}}
tuner.program @program_c5_conflict_with_the_optimizer(%x: tensor<4xf32>)
    optimizer <lars> with [#tuner.dgc<begin_step = 0, rampup_steps = 1, min_elements = 1, sparsity = [0.5]>] {
  tuner.minimize %x : tensor<4xf32>
}

// -----

// expected-error @below {{dgc needs the optimizer momentum, got adamw}}
tuner.program @dgc_without_momentum(%x: tensor<4xf32>)
    with [#tuner.dgc<begin_step = 0, rampup_steps = 1, min_elements = 1, sparsity = [0.5]>] {
  tuner.minimize %x : tensor<4xf32>
}

// -----

// expected-error @below {{the degrees must multiply to at most 16777216, got 33554432}}
tuner.program @too_many_ranks(%x: tensor<4xf32>)
    with [#tuner.data_parallel<degree = 65536>, #tuner.tensor_parallel<degree = 512>] {
  tuner.minimize %x : tensor<4xf32>
}

// -----

// expected-error @below {{failed to satisfy constraint: declarations}}
tuner.program @no_declaration(%x: tensor<4xf32>)
    with [#tuner.mesh<data = 2>] {
  tuner.minimize %x : tensor<4xf32>
}
