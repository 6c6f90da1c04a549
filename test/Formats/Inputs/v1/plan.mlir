// Lowers the mean of exp(x * w * w), on two stages.
module attributes {tuner.format = 1} {
  tuner.parameter @w : tensor<2xf32>

  tuner.subprogram @square(%w: tensor<2xf32>) -> tensor<2xf32> {
    %0 = tuner.mul %w, %w : tensor<2xf32>
    tuner.return %0 : tensor<2xf32>
  }
  tuner.subprogram @scale(%x: tensor<2xf32>, %factor: tensor<2xf32>) -> tensor<2xf32> {
    %0 = tuner.mul %x, %factor : tensor<2xf32>
    tuner.return %0 : tensor<2xf32>
  }
  tuner.subprogram @square_grad(%gradient: tensor<2xf32>, %w: tensor<2xf32>) -> tensor<2xf32> {
    %0 = tuner.add %w, %w : tensor<2xf32>
    %1 = tuner.mul %gradient, %0 : tensor<2xf32>
    tuner.return %1 : tensor<2xf32>
  }
  tuner.subprogram @update(%w: tensor<2xf32>, %gradient: tensor<2xf32>,
                           %steps: tensor<i64>, %velocity: tensor<2xf32>)
      -> (tensor<2xf32>, tensor<i64>, tensor<2xf32>) {
    %one = tuner.constant dense<1> : tensor<i64>
    %step = tuner.add %steps, %one : tensor<i64>
    %0:2 = tuner.apply_update <momentum, lr = 0.125> %w, %gradient step %step state(%velocity)
        : tensor<2xf32>
    tuner.return %0#0, %step, %0#1 : tensor<2xf32>, tensor<i64>, tensor<2xf32>
  }
  tuner.subprogram @count() -> tensor<f32> {
    %0 = tuner.constant dense<2.0> : tensor<f32>
    tuner.return %0 : tensor<f32>
  }
  tuner.subprogram @loss(%h: tensor<2xf32>, %key: tensor<2xi64>) -> (tensor<2xf32>, tensor<f32>) {
    %0 = tuner.dropout %h, %key ratio = 0.0 : tensor<2xf32>
    %1 = tuner.exp %0 : tensor<2xf32>
    %2 = tuner.reduce_sum %1 axes = [0] : tensor<2xf32> to tensor<f32>
    tuner.return %1, %2 : tensor<2xf32>, tensor<f32>
  }
  tuner.subprogram @loss_grad(%y: tensor<2xf32>, %count: tensor<f32>) -> tensor<2xf32> {
    %0 = tuner.broadcast %count dims = [] : tensor<f32> to tensor<2xf32>
    %1 = tuner.div %y, %0 : tensor<2xf32>
    tuner.return %1 : tensor<2xf32>
  }

  tuner.plan micro_batches = 2 {
    tuner.stage 0 {
      %w = tuner.slot parameter @w : tensor<2xf32>
      %dw = tuner.slot gradient @w : tensor<2xf32>
      %steps = tuner.slot state "step" : tensor<i64>
      %velocity = tuner.slot state "w.momentum_buffer" : tensor<2xf32>
      %square = tuner.slot temporary : tensor<2xf32>
      %dsquare = tuner.slot temporary : tensor<2xf32>
      %x = tuner.slot input "x" : tensor<2xf32>
      %h = tuner.slot activation : tensor<2xf32>
      %dh = tuner.slot activation : tensor<2xf32>
      %prologue = tuner.bind prologue @square reads(%w) writes(%square)
      %forward = tuner.bind forward @scale reads(%x, %square) writes(%h)
      %backward = tuner.bind backward @scale reads(%dh, %x) accumulates(%dsquare)
      %reduce = tuner.bind reduce @square_grad reads(%dsquare, %w) accumulates(%dw)
      %optimizer = tuner.bind optimizer @update
          reads(%w, %dw, %steps, %velocity) writes(%w, %steps, %velocity)
      tuner.job %prologue
      tuner.job %forward micro_batch 0
      tuner.send %h to 1 channel 0 micro_batch 0
      tuner.job %forward micro_batch 1
      tuner.send %h to 1 channel 0 micro_batch 1
      tuner.receive %dh from 1 channel 1 micro_batch 0
      tuner.job %backward micro_batch 0
      tuner.receive %dh from 1 channel 1 micro_batch 1
      tuner.job %backward micro_batch 1
      tuner.job %reduce
      tuner.job %optimizer
    }
    tuner.stage 1 {
      %loss = tuner.slot loss : tensor<f32>
      %elements = tuner.slot count : tensor<f32>
      %key = tuner.slot random_key 0 : tensor<2xi64>
      %h = tuner.slot activation : tensor<2xf32>
      %y = tuner.slot activation : tensor<2xf32>
      %dh = tuner.slot activation : tensor<2xf32>
      %count = tuner.bind count @count accumulates(%elements)
      %forward = tuner.bind forward @loss reads(%h, %key) writes(%y) accumulates(%loss)
      %backward = tuner.bind backward @loss_grad reads(%y, %elements) writes(%dh)
      tuner.job %count micro_batch 0
      tuner.job %count micro_batch 1
      tuner.receive %h from 0 channel 0 micro_batch 0
      tuner.job %forward micro_batch 0
      tuner.job %backward micro_batch 0
      tuner.send %dh to 0 channel 1 micro_batch 0
      tuner.receive %h from 0 channel 0 micro_batch 1
      tuner.job %forward micro_batch 1
      tuner.job %backward micro_batch 1
      tuner.send %dh to 0 channel 1 micro_batch 1
    }
  }
}
