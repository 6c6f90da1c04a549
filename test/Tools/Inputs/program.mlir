tuner.parameter @w : tensor<4xf32>
tuner.program @step(%x: tensor<4xf32>) {
  // A comment ends with its line.
  %w = tuner.read @w : tensor<4xf32>
  %y = tuner.mul %x, %w : tensor<4xf32>
  tuner.minimize %y : tensor<4xf32>
}
