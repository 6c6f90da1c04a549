!M = tensor<4x4xf32>
#lhs_t = affine_map<(i, j, k) -> (k, i)>
#lhs = affine_map<(i, j, k) -> (i, k)>
#rhs_t = affine_map<(i, j, k) -> (j, k)>
#rhs = affine_map<(i, j, k) -> (k, j)>
#out = affine_map<(i, j, k) -> (i, j)>

// (tanh(x w1) w2 - target)^2, with a backward pass. `last` keeps the latest x.
func.func @step(%w1: !M {tuner.parameter = "w1"}, %w2: !M {tuner.parameter = "w2", tuner.no_decay},
                %last: !M {tuner.parameter = "last", tuner.frozen}, %x: !M {tuner.input = "x"},
                %target: !M, %seed: tensor<f32> {tuner.seed})
    -> (!M {tuner.loss}, tensor<f32> {tuner.count}, !M {tuner.gradient = "w1"},
        !M {tuner.gradient = "w2"}, !M {tuner.assign = "last"})
    attributes {tuner.optimizer = #tuner.optimizer<sgd, lr = 0.1>} {
  %zero = arith.constant 0.0 : f32
  %ones = arith.constant dense<1.0> : !M
  %count = arith.constant dense<16.0> : tensor<f32>
  %empty = tensor.empty() : !M
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !M) -> !M
  %h = linalg.matmul {tuner.stage = 0} ins(%x, %w1 : !M, !M) outs(%zeros : !M) -> !M
  %a = math.tanh %h : !M
  %y = linalg.matmul {tuner.stage = 1} ins(%a, %w2 : !M, !M) outs(%zeros : !M) -> !M
  %error = arith.subf %y, %target : !M
  %losses = arith.mulf %error, %error : !M

  %seeds = linalg.broadcast ins(%seed : tensor<f32>) outs(%empty : !M) dimensions = [0, 1]
  %twice = arith.addf %error, %error {tuner.role = "backward"} : !M
  %dy = arith.mulf %twice, %seeds : !M
  %dw2 = linalg.matmul indexing_maps = [#lhs_t, #rhs, #out]
      ins(%a, %dy : !M, !M) outs(%zeros : !M) -> !M
  %da = linalg.matmul indexing_maps = [#lhs, #rhs_t, #out]
      ins(%dy, %w2 : !M, !M) outs(%zeros : !M) -> !M
  %square = arith.mulf %a, %a {tuner.stage = 0} : !M
  %slope = arith.subf %ones, %square : !M
  %dh = arith.mulf %da, %slope : !M
  %dw1 = linalg.matmul indexing_maps = [#lhs_t, #rhs, #out]
      ins(%x, %dh : !M, !M) outs(%zeros : !M) -> !M
  return %losses, %count, %dw1, %dw2, %x : !M, tensor<f32>, !M, !M, !M
}
