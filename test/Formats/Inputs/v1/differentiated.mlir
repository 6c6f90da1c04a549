module attributes {tuner.format = 1 : i64, tuner.weights = "weights.safetensors"} {
  tuner.parameter @table : tensor<5x4xf32>
  tuner.parameter @filter : tensor<4x2x3xf32>
  tuner.parameter @scale : tensor<4xf32>
  tuner.parameter @bias : tensor<4xf32>
  tuner.parameter @"norm/mean" frozen : tensor<4xf32>
  tuner.program @step("input ids" as %input_ids: tensor<2x4xi64>, %labels: tensor<2xi64>) optimizer <adam, lr = 1.000000e-02, beta2 = 0.94999999999999996> {
    %0 = tuner.read @table : tensor<5x4xf32>
    %1 = tuner.read @filter : tensor<4x2x3xf32>
    %2 = tuner.read @scale : tensor<4xf32>
    %3 = tuner.read @bias : tensor<4xf32>
    %4 = tuner.read @"norm/mean" : tensor<4xf32>
    %5 = tuner.constant dense<1.000000e+00> : tensor<4xf32>
    %6 = tuner.gather %0, %input_ids axis = 0 {tuner.origin = 19 : i64, tuner.stage = 0 : i64} : (tensor<5x4xf32>, tensor<2x4xi64>) -> tensor<2x4x4xf32>
    %7 = tuner.transpose %6 [0, 2, 1] {tuner.origin = 18 : i64} : tensor<2x4x4xf32> to tensor<2x4x4xf32>
    %8 = tuner.convolution %7, %1 bias %3 strides = [1] dilations = [2] pads = [3], [1] groups = 2 {tuner.origin = 17 : i64} : (tensor<2x4x4xf32>, tensor<4x2x3xf32>, tensor<4xf32>) -> tensor<2x4x4xf32>
    %9 = tuner.gelu %8 approximate {tuner.origin = 16 : i64} : tensor<2x4x4xf32>
    %result, %mean, %variance = tuner.batch_norm %9, %2 bias %3 epsilon = 1.000000e-05 {tuner.origin = 15 : i64} : (tensor<2x4x4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<2x4x4xf32>, tensor<4xf32>, tensor<4xf32>)
    tuner.assign @"norm/mean", %mean : tensor<4xf32>
    %10 = tuner.max_pool %result size = [2] strides = [2] dilations = [1] pads = [0], [0] {tuner.origin = 14 : i64} : (tensor<2x4x4xf32>) -> tensor<2x4x2xf32>
    %11 = tuner.reshape %10 {tuner.origin = 13 : i64} : tensor<2x4x2xf32> to tensor<2x4x1x2xf32>
    %result_0, %logsumexp = tuner.attention %11, %11, %11 scale = 5.000000e-01 causal {tuner.origin = 12 : i64, tuner.stage = 1 : i64} : (tensor<2x4x1x2xf32>, tensor<2x4x1x2xf32>, tensor<2x4x1x2xf32>) -> (tensor<2x4x1x2xf32>, tensor<2x1x4xf32>)
    %12 = tuner.reduce_max %result_0 axes = [2, 3] {tuner.origin = 11 : i64} : tensor<2x4x1x2xf32> to tensor<2x4xf32>
    %13 = tuner.frozen_norm %12, %2 bias %3 mean %4 variance %5 epsilon = 1.000000e-03 {tuner.origin = 10 : i64} : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
    %result_1, %mean_2, %variance_3 = tuner.layer_norm %13, %2 bias %3 epsilon = 1.000000e-05 {tuner.origin = 9 : i64} : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<2x4xf32>, tensor<2xf32>, tensor<2xf32>)
    %14 = tuner.silu %result_1 {tuner.origin = 8 : i64} : tensor<2x4xf32>
    %result_4, %mean_square = tuner.rms_norm %14, %2 epsilon = 9.9999999999999995E-7 {tuner.origin = 7 : i64} : (tensor<2x4xf32>, tensor<4xf32>) -> (tensor<2x4xf32>, tensor<2xf32>)
    %15 = tuner.random_key stream = 2
    %16 = tuner.dropout %result_4, %15 ratio = 2.500000e-01 {tuner.origin = 6 : i64} : tensor<2x4xf32>
    %17 = tuner.softmax %16 axis = 1 {tuner.origin = 5 : i64} : tensor<2x4xf32> to tensor<2x4xf32>
    %18 = tuner.cumsum %17 axis = 1 reverse {tuner.origin = 4 : i64} : tensor<2x4xf32>
    %19 = tuner.iota : tensor<4xi64>
    %20 = tuner.uniform %19, %19 : tensor<4xi64> to tensor<4xf32>
    %21 = tuner.cast %19 : tensor<4xi64> to tensor<4xf32>
    %22 = tuner.neg %20 : tensor<4xf32>
    %23 = tuner.abs %22 : tensor<4xf32>
    %24 = tuner.exp %23 : tensor<4xf32>
    %25 = tuner.log %24 : tensor<4xf32>
    %26 = tuner.relu %25 : tensor<4xf32>
    %27 = tuner.sqrt %26 : tensor<4xf32>
    %28 = tuner.erf %27 : tensor<4xf32>
    %29 = tuner.sin %28 : tensor<4xf32>
    %30 = tuner.cos %29 : tensor<4xf32>
    %31 = tuner.tanh %30 : tensor<4xf32>
    %32 = tuner.sigmoid %31 : tensor<4xf32>
    %33 = tuner.pow %32, %21 : tensor<4xf32>
    %34 = tuner.div %21, %33 : tensor<4xf32>
    %35 = tuner.floor %34 : tensor<4xf32>
    %36 = tuner.sub %34, %35 : tensor<4xf32>
    %37 = tuner.mul %36, %21 : tensor<4xf32>
    %38 = tuner.max %37, %20 : tensor<4xf32>
    %39 = tuner.min %37, %20 : tensor<4xf32>
    %40 = tuner.compare  eq %21, %5 : tensor<4xf32>
    %41 = tuner.compare  ne %21, %35 : tensor<4xf32>
    %42 = tuner.compare  lt %20, %21 : tensor<4xf32>
    %43 = tuner.compare  le %21, %5 : tensor<4xf32>
    %44 = tuner.not %40 : tensor<4xi1>
    %45 = tuner.and %44, %43 : tensor<4xi1>
    %46 = tuner.and %41, %42 : tensor<4xi1>
    %47 = tuner.or %45, %46 : tensor<4xi1>
    %48 = tuner.select %47, %38, %39 : tensor<4xf32>
    %49 = tuner.broadcast %48 dims = [1] : tensor<4xf32> to tensor<2x4xf32>
    %50 = tuner.add %18, %49 : tensor<2x4xf32>
    %51 = tuner.matmul %50, %0 transpose_rhs {tuner.origin = 3 : i64} : (tensor<2x4xf32>, tensor<5x4xf32>) -> tensor<2x5xf32>
    %52 = tuner.slice %51 axis = 1 start = 3 : tensor<2x5xf32> to tensor<2x2xf32>
    %53 = tuner.concat %51, %52 axis = 1 {tuner.origin = 2 : i64} : (tensor<2x5xf32>, tensor<2x2xf32>) -> tensor<2x7xf32>
    %54 = tuner.check_labels %labels classes = 7 ignore_index = -100 : tensor<2xi64>
    %losses, %logsumexp_5 = tuner.cross_entropy %53, %54 {tuner.origin = 1 : i64} : (tensor<2x7xf32>, tensor<2xi64>) -> (tensor<2xf32>, tensor<2xf32>)
    %55 = tuner.reduce_sum %5 axes = [0] : tensor<4xf32> to tensor<f32>
    %56 = tuner.seed {tuner.origin = 0 : i64}
    %57 = tuner.broadcast %56 dims = [] {tuner.origin = 0 : i64, tuner.role = #tuner.role<backward>} : tensor<f32> to tensor<2xf32>
    %58 = tuner.cross_entropy_grad %53, %54, %logsumexp_5, %57 {tuner.origin = 1 : i64, tuner.role = #tuner.role<backward>} : (tensor<2x7xf32>, tensor<2xi64>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x7xf32>
    %59 = tuner.slice %58 axis = 1 start = 0 {tuner.origin = 2 : i64, tuner.role = #tuner.role<backward>} : tensor<2x7xf32> to tensor<2x5xf32>
    %60 = tuner.slice %58 axis = 1 start = 5 {tuner.origin = 2 : i64, tuner.role = #tuner.role<backward>} : tensor<2x7xf32> to tensor<2x2xf32>
    %61 = tuner.constant dense<0.000000e+00> : tensor<2x3xf32>
    %62 = tuner.concat %61, %60 axis = 1 {tuner.origin = 3 : i64, tuner.role = #tuner.role<backward>} : (tensor<2x3xf32>, tensor<2x2xf32>) -> tensor<2x5xf32>
    %63 = tuner.add %59, %62 {tuner.origin = 3 : i64, tuner.role = #tuner.role<backward>} : tensor<2x5xf32>
    %64 = tuner.matmul %63, %0 {tuner.origin = 3 : i64, tuner.role = #tuner.role<backward>} : (tensor<2x5xf32>, tensor<5x4xf32>) -> tensor<2x4xf32>
    %65 = tuner.matmul %63, %50 transpose_lhs {tuner.origin = 3 : i64, tuner.role = #tuner.role<backward>} : (tensor<2x5xf32>, tensor<2x4xf32>) -> tensor<5x4xf32>
    tuner.gradient @table, %65 {tuner.origin = 3 : i64} : tensor<5x4xf32>
    %66 = tuner.cumsum %64 axis = 1 {tuner.origin = 4 : i64, tuner.role = #tuner.role<backward>} : tensor<2x4xf32>
    %67 = tuner.softmax_grad %66, %17 axis = 1 {tuner.origin = 5 : i64, tuner.role = #tuner.role<backward>} : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
    %68 = tuner.dropout %67, %15 ratio = 2.500000e-01 {tuner.origin = 6 : i64, tuner.role = #tuner.role<backward>} : tensor<2x4xf32>
    %69 = tuner.norm_input_grad %68, %14, %2 variance %mean_square epsilon = 9.9999999999999995E-7 {tuner.origin = 7 : i64, tuner.role = #tuner.role<backward>} : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<4xf32>, tensor<2xf32>) -> tensor<2x4xf32>
    %70 = tuner.norm_scale_grad %68, %14 variance %mean_square epsilon = 9.9999999999999995E-7 {tuner.origin = 7 : i64, tuner.role = #tuner.role<backward>} : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<2xf32>) -> tensor<4xf32>
    tuner.gradient @scale, %70 {tuner.origin = 7 : i64} : tensor<4xf32>
    %71 = tuner.silu_grad %69, %result_1 {tuner.origin = 8 : i64, tuner.role = #tuner.role<backward>} : tensor<2x4xf32>
    %72 = tuner.norm_input_grad %71, %13, %2 mean %mean_2 variance %variance_3 epsilon = 1.000000e-05 {tuner.origin = 9 : i64, tuner.role = #tuner.role<backward>} : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<4xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x4xf32>
    %73 = tuner.norm_scale_grad %71, %13 mean %mean_2 variance %variance_3 epsilon = 1.000000e-05 {tuner.origin = 9 : i64, tuner.role = #tuner.role<backward>} : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
    tuner.gradient @scale, %73 {tuner.origin = 9 : i64} : tensor<4xf32>
    %74 = tuner.reduce_sum %71 axes = [0] {tuner.origin = 9 : i64, tuner.role = #tuner.role<backward>} : tensor<2x4xf32> to tensor<4xf32>
    tuner.gradient @bias, %74 {tuner.origin = 9 : i64} : tensor<4xf32>
    %75 = tuner.constant dense<1.00049984> : tensor<4xf32>
    %76 = tuner.div %2, %75 {tuner.origin = 10 : i64, tuner.role = #tuner.role<backward>} : tensor<4xf32>
    %77 = tuner.norm_scale_grad %72, %12 mean %4 variance %5 over_batch epsilon = 1.000000e-03 {tuner.origin = 10 : i64, tuner.role = #tuner.role<backward>} : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %78 = tuner.broadcast %76 dims = [1] {tuner.origin = 10 : i64, tuner.role = #tuner.role<backward>} : tensor<4xf32> to tensor<2x4xf32>
    %79 = tuner.mul %72, %78 {tuner.origin = 10 : i64, tuner.role = #tuner.role<backward>} : tensor<2x4xf32>
    tuner.gradient @scale, %77 {tuner.origin = 10 : i64} : tensor<4xf32>
    %80 = tuner.reduce_sum %72 axes = [0] {tuner.origin = 10 : i64, tuner.role = #tuner.role<backward>} : tensor<2x4xf32> to tensor<4xf32>
    tuner.gradient @bias, %80 {tuner.origin = 10 : i64} : tensor<4xf32>
    %81 = tuner.broadcast %12 dims = [0, 1] {tuner.origin = 11 : i64, tuner.role = #tuner.role<backward>} : tensor<2x4xf32> to tensor<2x4x1x2xf32>
    %82 = tuner.compare  eq %result_0, %81 {tuner.origin = 11 : i64, tuner.role = #tuner.role<backward>} : tensor<2x4x1x2xf32>
    %83 = tuner.cast %82 {tuner.origin = 11 : i64, tuner.role = #tuner.role<backward>} : tensor<2x4x1x2xi1> to tensor<2x4x1x2xf32>
    %84 = tuner.reduce_sum %83 axes = [2, 3] {tuner.origin = 11 : i64, tuner.role = #tuner.role<backward>} : tensor<2x4x1x2xf32> to tensor<2x4xf32>
    %85 = tuner.div %79, %84 {tuner.origin = 11 : i64, tuner.role = #tuner.role<backward>} : tensor<2x4xf32>
    %86 = tuner.broadcast %85 dims = [0, 1] {tuner.origin = 11 : i64, tuner.role = #tuner.role<backward>} : tensor<2x4xf32> to tensor<2x4x1x2xf32>
    %87 = tuner.constant dense<0.000000e+00> : tensor<2x4x1x2xf32>
    %88 = tuner.select %82, %86, %87 {tuner.origin = 11 : i64, tuner.role = #tuner.role<backward>} : tensor<2x4x1x2xf32>
    %query_grad, %key_grad, %value_grad = tuner.attention_grad %88, %11, %11, %11, %logsumexp scale = 5.000000e-01 causal {tuner.origin = 12 : i64, tuner.role = #tuner.role<backward>} : (tensor<2x4x1x2xf32>, tensor<2x4x1x2xf32>, tensor<2x4x1x2xf32>, tensor<2x4x1x2xf32>, tensor<2x1x4xf32>) -> (tensor<2x4x1x2xf32>, tensor<2x4x1x2xf32>, tensor<2x4x1x2xf32>)
    %89 = tuner.add %query_grad, %key_grad {tuner.origin = 12 : i64, tuner.role = #tuner.role<backward>} : tensor<2x4x1x2xf32>
    %90 = tuner.add %89, %value_grad {tuner.origin = 12 : i64, tuner.role = #tuner.role<backward>} : tensor<2x4x1x2xf32>
    %91 = tuner.reshape %90 {tuner.origin = 13 : i64, tuner.role = #tuner.role<backward>} : tensor<2x4x1x2xf32> to tensor<2x4x2xf32>
    %92 = tuner.max_pool_grad %91, %result size = [2] strides = [2] dilations = [1] pads = [0], [0] {tuner.origin = 14 : i64, tuner.role = #tuner.role<backward>} : (tensor<2x4x2xf32>, tensor<2x4x4xf32>) -> tensor<2x4x4xf32>
    %93 = tuner.norm_input_grad %92, %9, %2 mean %mean variance %variance over_batch epsilon = 1.000000e-05 {tuner.origin = 15 : i64, tuner.role = #tuner.role<backward>} : (tensor<2x4x4xf32>, tensor<2x4x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<2x4x4xf32>
    %94 = tuner.norm_scale_grad %92, %9 mean %mean variance %variance over_batch epsilon = 1.000000e-05 {tuner.origin = 15 : i64, tuner.role = #tuner.role<backward>} : (tensor<2x4x4xf32>, tensor<2x4x4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    tuner.gradient @scale, %94 {tuner.origin = 15 : i64} : tensor<4xf32>
    %95 = tuner.reduce_sum %92 axes = [0, 2] {tuner.origin = 15 : i64, tuner.role = #tuner.role<backward>} : tensor<2x4x4xf32> to tensor<4xf32>
    tuner.gradient @bias, %95 {tuner.origin = 15 : i64} : tensor<4xf32>
    %96 = tuner.gelu_grad %93, %8 approximate {tuner.origin = 16 : i64, tuner.role = #tuner.role<backward>} : tensor<2x4x4xf32>
    %97 = tuner.convolution_input_grad %96, %1 strides = [1] dilations = [2] pads = [3], [1] groups = 2 {tuner.origin = 17 : i64, tuner.role = #tuner.role<backward>} : (tensor<2x4x4xf32>, tensor<4x2x3xf32>) -> tensor<2x4x4xf32>
    %98 = tuner.convolution_filter_grad %96, %7 strides = [1] dilations = [2] pads = [3], [1] groups = 2 {tuner.origin = 17 : i64, tuner.role = #tuner.role<backward>} : (tensor<2x4x4xf32>, tensor<2x4x4xf32>) -> tensor<4x2x3xf32>
    tuner.gradient @filter, %98 {tuner.origin = 17 : i64} : tensor<4x2x3xf32>
    %99 = tuner.reduce_sum %96 axes = [0, 2] {tuner.origin = 17 : i64, tuner.role = #tuner.role<backward>} : tensor<2x4x4xf32> to tensor<4xf32>
    tuner.gradient @bias, %99 {tuner.origin = 17 : i64} : tensor<4xf32>
    %100 = tuner.transpose %97 [0, 2, 1] {tuner.origin = 18 : i64, tuner.role = #tuner.role<backward>} : tensor<2x4x4xf32> to tensor<2x4x4xf32>
    %101 = tuner.scatter_add %100, %input_ids axis = 0 {tuner.origin = 19 : i64, tuner.role = #tuner.role<backward>} : (tensor<2x4x4xf32>, tensor<2x4xi64>) -> tensor<5x4xf32>
    tuner.gradient @table, %101 {tuner.origin = 19 : i64} : tensor<5x4xf32>
    tuner.minimize %losses count %55 {tuner.origin = 0 : i64} : tensor<2xf32>
  }
}
