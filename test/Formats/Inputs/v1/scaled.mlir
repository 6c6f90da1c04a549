module attributes {
    tuner.format = 1,
    tuner.device = {version = "1", name = "t4", memory = "16 GB", fp16_ops = ["all"]}} {
  tuner.parameter @a : tensor<2x2xf32>
  tuner.parameter @b : tensor<2x2xf32>

  tuner.program @step(%x: tensor<2x2xf32>) optimizer <sgd, lr = 0.125>
      loss_scaler <scale = 1024, growth = 4, growth_interval = 3,
                   backoff = 0.25, backoff_interval = 2> {
    %a = tuner.read @a : tensor<2x2xf32>
    %b = tuner.read @b : tensor<2x2xf32>
    %0 = tuner.matmul %x, %a : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32> loc("first")
    %1 = tuner.matmul %0, %b : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32> loc("second")
    %2 = tuner.matmul %1, %a : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32> loc("third")
    %3 = tuner.matmul %2, %a : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32> loc("fourth")
    tuner.minimize %3 : tensor<2x2xf32>
  }
}
