// mini-opt model.mlir --attach-device=name=mini-npu --strategy=file=strategy.yaml \
//     --mini-lower -o plan.mlir

func.func @step(%w1: tensor<16x32xf32> {tuner.parameter = "w1"},
                %w2: tensor<32x4xf32> {tuner.parameter = "w2"},
                %x: tensor<8x16xf32> {tuner.input = "x"},
                %y: tensor<8x4xf32> {tuner.input = "y"})
    -> (tensor<8x4xf32> {tuner.loss})
    attributes {tuner.optimizer = #tuner.optimizer<sgd, lr = 0.1>} {
  %0 = mini.dense %x, %w1 : (tensor<8x16xf32>, tensor<16x32xf32>) -> tensor<8x32xf32>
  %1 = mini.softsign %0 : tensor<8x32xf32>
  %2 = mini.dense %1, %w2 : (tensor<8x32xf32>, tensor<32x4xf32>) -> tensor<8x4xf32>
  %3 = mini.squared_error %2, %y : tensor<8x4xf32>
  return %3 : tensor<8x4xf32>
}
