// The methods that conflict with each other, or with those of divided.mlir.
module attributes {tuner.format = 1} {
  tuner.parameter @w : tensor<4xf32>

  tuner.program @local(%x: tensor<4xf32>) optimizer <lars>
      with [#tuner.data_parallel<degree = 2>, #tuner.localsgd<steps = 4>] {
    tuner.minimize %x : tensor<4xf32>
  }

  tuner.program @adaptive(%x: tensor<4xf32>) optimizer <lars, coefficient = 0.5, epsilon = 0.25>
      with [#tuner.localsgd<steps = 4, begin_step = 8, adaptive = true>,
            #tuner.gradient_merge<steps = 2, average = false>] {
    tuner.minimize %x : tensor<4xf32>
  }

  tuner.program @sparse(%x: tensor<4xf32>) optimizer <momentum>
      with [#tuner.dgc<begin_step = 1, rampup_steps = 2, min_elements = 4, sparsity = [0.5, 0.75]>,
            #tuner.recompute<memory_limit = 1024>] {
    tuner.minimize %x : tensor<4xf32>
  }

  tuner.program @recomputed(%x: tensor<4xf32>) with [#tuner.fp16_allreduce] {
    %w = tuner.read @w : tensor<4xf32>
    %h = tuner.tanh %x {tuner.origin = 0} : tensor<4xf32>
    %y = tuner.mul %h, %w : tensor<4xf32>
    %seed = tuner.seed
    %dy = tuner.broadcast %seed dims = [] : tensor<f32> to tensor<4xf32>
    %saved = tuner.barrier %x {tuner.role = #tuner.role<recompute>} : tensor<4xf32>
    %again = tuner.tanh %saved {tuner.origin = 0, tuner.role = #tuner.role<recompute>} : tensor<4xf32>
    %dw = tuner.mul %dy, %again : tensor<4xf32>
    tuner.gradient @w, %dw : tensor<4xf32>
    tuner.minimize %y : tensor<4xf32>
  }
}
