tuner.parameter @w : tensor<4x4xf32>
tuner.program @step(%x: tensor<2x4xf32>) optimizer <momentum> {
  %w = tuner.read @w : tensor<4x4xf32>
  %h = tuner.matmul %x, %w : (tensor<2x4xf32>, tensor<4x4xf32>) -> tensor<2x4xf32>
  %y = tuner.matmul %h, %w : (tensor<2x4xf32>, tensor<4x4xf32>) -> tensor<2x4xf32>
  tuner.minimize %y : tensor<2x4xf32>
}
