!M = tensor<4x4xf32>
tuner.parameter @up.weight : !M
tuner.parameter @up.bias : tensor<4xf32>
tuner.parameter @down.weight : !M
tuner.program @step(%x: !M) optimizer <adam, lr = 0.5, beta1 = 0.25> {
  %up = tuner.read @up.weight : !M
  %bias = tuner.read @up.bias : tensor<4xf32>
  %down = tuner.read @down.weight : !M
  %h = tuner.matmul %x, %up bias %bias : (!M, !M, tensor<4xf32>) -> !M
  %y = tuner.matmul %h, %down : (!M, !M) -> !M
  tuner.minimize %y : !M
}
