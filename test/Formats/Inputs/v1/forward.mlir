module attributes {tuner.format = 1, tuner.weights = "weights.safetensors"} {
  tuner.parameter @table : tensor<5x4xf32>
  tuner.parameter @filter : tensor<4x2x3xf32>
  tuner.parameter @scale : tensor<4xf32>
  tuner.parameter @bias : tensor<4xf32>
  tuner.parameter @"norm/mean" frozen : tensor<4xf32>

  tuner.program @step("input ids" as %ids: tensor<2x4xi64>, %labels: tensor<2xi64>)
      optimizer <adam, lr = 0.01, beta2 = 0.95> {
    %table = tuner.read @table : tensor<5x4xf32>
    %filter = tuner.read @filter : tensor<4x2x3xf32>
    %scale = tuner.read @scale : tensor<4xf32>
    %bias = tuner.read @bias : tensor<4xf32>
    %old_mean = tuner.read @"norm/mean" : tensor<4xf32>
    %ones = tuner.constant dense<1.0> : tensor<4xf32>

    %0 = tuner.gather %table, %ids axis = 0 {tuner.stage = 0}
        : (tensor<5x4xf32>, tensor<2x4xi64>) -> tensor<2x4x4xf32>
    %1 = tuner.transpose %0 [0, 2, 1] : tensor<2x4x4xf32> to tensor<2x4x4xf32>
    %2 = tuner.convolution %1, %filter bias %bias
        strides = [1] dilations = [2] pads = [3], [1] groups = 2
        : (tensor<2x4x4xf32>, tensor<4x2x3xf32>, tensor<4xf32>) -> tensor<2x4x4xf32>
    %3 = tuner.gelu %2 approximate : tensor<2x4x4xf32>
    %4, %mean, %variance = tuner.batch_norm %3, %scale bias %bias epsilon = 1.0e-5
        : (tensor<2x4x4xf32>, tensor<4xf32>, tensor<4xf32>)
        -> (tensor<2x4x4xf32>, tensor<4xf32>, tensor<4xf32>)
    tuner.assign @"norm/mean", %mean : tensor<4xf32>
    %5 = tuner.max_pool %4 size = [2] strides = [2] dilations = [1] pads = [0], [0]
        : (tensor<2x4x4xf32>) -> tensor<2x4x2xf32>

    %6 = tuner.reshape %5 : tensor<2x4x2xf32> to tensor<2x4x1x2xf32>
    %7:2 = tuner.attention %6, %6, %6 scale = 0.5 causal {tuner.stage = 1}
        : (tensor<2x4x1x2xf32>, tensor<2x4x1x2xf32>, tensor<2x4x1x2xf32>)
        -> (tensor<2x4x1x2xf32>, tensor<2x1x4xf32>)
    %8 = tuner.reduce_max %7#0 axes = [2, 3] : tensor<2x4x1x2xf32> to tensor<2x4xf32>
    %9 = tuner.frozen_norm %8, %scale bias %bias mean %old_mean variance %ones epsilon = 1.0e-3
        : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>)
        -> tensor<2x4xf32>
    %10:3 = tuner.layer_norm %9, %scale bias %bias epsilon = 1.0e-5
        : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>)
        -> (tensor<2x4xf32>, tensor<2xf32>, tensor<2xf32>)
    %11 = tuner.silu %10#0 : tensor<2x4xf32>
    %12:2 = tuner.rms_norm %11, %scale epsilon = 1.0e-6
        : (tensor<2x4xf32>, tensor<4xf32>) -> (tensor<2x4xf32>, tensor<2xf32>)
    %key = tuner.random_key stream = 2
    %13 = tuner.dropout %12#0, %key ratio = 0.25 : tensor<2x4xf32>
    %14 = tuner.softmax %13 axis = 1 : tensor<2x4xf32> to tensor<2x4xf32>
    %15 = tuner.cumsum %14 axis = 1 reverse : tensor<2x4xf32>

    %positions = tuner.iota : tensor<4xi64>
    %a = tuner.uniform %positions, %positions : tensor<4xi64> to tensor<4xf32>
    %b = tuner.cast %positions : tensor<4xi64> to tensor<4xf32>
    %neg = tuner.neg %a : tensor<4xf32>
    %abs = tuner.abs %neg : tensor<4xf32>
    %exp = tuner.exp %abs : tensor<4xf32>
    %log = tuner.log %exp : tensor<4xf32>
    %relu = tuner.relu %log : tensor<4xf32>
    %sqrt = tuner.sqrt %relu : tensor<4xf32>
    %erf = tuner.erf %sqrt : tensor<4xf32>
    %sin = tuner.sin %erf : tensor<4xf32>
    %cos = tuner.cos %sin : tensor<4xf32>
    %tanh = tuner.tanh %cos : tensor<4xf32>
    %sigmoid = tuner.sigmoid %tanh : tensor<4xf32>
    %pow = tuner.pow %sigmoid, %b : tensor<4xf32>
    %div = tuner.div %b, %pow : tensor<4xf32>
    %floor = tuner.floor %div : tensor<4xf32>
    %sub = tuner.sub %div, %floor : tensor<4xf32>
    %mul = tuner.mul %sub, %b : tensor<4xf32>
    %max = tuner.max %mul, %a : tensor<4xf32>
    %min = tuner.min %mul, %a : tensor<4xf32>
    %eq = tuner.compare eq %b, %ones : tensor<4xf32>
    %ne = tuner.compare ne %b, %floor : tensor<4xf32>
    %lt = tuner.compare lt %a, %b : tensor<4xf32>
    %le = tuner.compare le %b, %ones : tensor<4xf32>
    %not = tuner.not %eq : tensor<4xi1>
    %and = tuner.and %not, %le : tensor<4xi1>
    %both = tuner.and %ne, %lt : tensor<4xi1>
    %or = tuner.or %and, %both : tensor<4xi1>
    %offset = tuner.select %or, %max, %min : tensor<4xf32>

    %16 = tuner.broadcast %offset dims = [1] : tensor<4xf32> to tensor<2x4xf32>
    %17 = tuner.add %15, %16 : tensor<2x4xf32>
    %18 = tuner.matmul %17, %table transpose_rhs
        : (tensor<2x4xf32>, tensor<5x4xf32>) -> tensor<2x5xf32>
    %19 = tuner.slice %18 axis = 1 start = 3 : tensor<2x5xf32> to tensor<2x2xf32>
    %logits = tuner.concat %18, %19 axis = 1
        : (tensor<2x5xf32>, tensor<2x2xf32>) -> tensor<2x7xf32>
    %valid = tuner.check_labels %labels classes = 7 ignore_index = -100 : tensor<2xi64>
    %losses:2 = tuner.cross_entropy %logits, %valid
        : (tensor<2x7xf32>, tensor<2xi64>) -> (tensor<2xf32>, tensor<2xf32>)
    %count = tuner.reduce_sum %ones axes = [0] : tensor<4xf32> to tensor<f32>
    tuner.minimize %losses#0 count %count : tensor<2xf32>
  }
}
