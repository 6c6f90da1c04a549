// Lowers the cross entropy of x up down up down up, on eight ranks.
!X = tensor<2x3xf32>
!Row = tensor<1x3xf32>
!H = tensor<2x2xf32>
!Up = tensor<3x2xf32>
#columns = #tuner.split<axis = 1, parts = 2, units = 4, segments = [4]>
module attributes {tuner.format = 1} {
  tuner.parameter @up split #columns : tensor<3x4xf32>
  tuner.parameter @down no_decay split <axis = 0, parts = 2, units = 4, segments = [4]> : tensor<4x3xf32>

  tuner.program @step(%x: !X, %labels: tensor<2xi64>) optimizer <lamb> with [
      #tuner.data_parallel<degree = 2, bucket_bytes = 16>,
      #tuner.gradient_clip<norm = 0.5>,
      #tuner.gradient_merge<steps = 2>,
      #tuner.lr_schedule<decay = cosine, warmup_steps = 1, total_steps = 8, final_ratio = 0.25>,
      #tuner.sharding<degree = 2, stage = 3, bucket_bytes = 32>,
      #tuner.tensor_parallel<degree = 2>] {
    %up = tuner.read @up : !Up
    %down = tuner.read @down : !X
    %key = tuner.random_key stream = 0
    %0 = tuner.matmul %x, %up : (!X, !Up) -> !H
    %1 = tuner.dropout %0, %key ratio = 0.0 split #columns : !H
    %2 = tuner.matmul %1, %down : (!H, !X) -> !X
    %3 = tuner.reduce_scatter %2 over tensor axis = 0 : !X to !Row
    %4 = tuner.all_gather %3 over tensor axis = 0 : !Row to !X
    %5 = tuner.matmul %4, %up : (!X, !Up) -> !H
    %6 = tuner.matmul %5, %down : (!H, !X) -> !X
    %7 = tuner.all_reduce %6 over tensor : !X
    %8 = tuner.own_part %7 over tensor axis = 0 : !X to !Row
    %9 = tuner.all_gather %8 over tensor axis = 0 shared : !Row to !X
    %10 = tuner.fan_out %9 over tensor : !X
    %11 = tuner.matmul %10, %up : (!X, !Up) -> !H
    %12:2 = tuner.cross_entropy %11, %labels split #columns
        : (!H, tensor<2xi64>) -> (tensor<2xf32>, tensor<2xf32>)
    tuner.minimize %12#0 : tensor<2xf32>
  }
}
