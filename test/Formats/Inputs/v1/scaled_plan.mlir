module attributes {tuner.device = {fp16_ops = ["all"], memory = "16 GB", name = "t4", version = "1"}, tuner.format = 1 : i64} {
  tuner.parameter @a : tensor<2x2xf32>
  tuner.parameter @b : tensor<2x2xf32>
  tuner.subprogram @stage0.prologue(%arg0: tensor<2x2xf32>, %arg1: tensor<2x2xf32>) -> (tensor<2x2xf16>, tensor<2x2xf16>) {
    %0 = tuner.cast %arg0 : tensor<2x2xf32> to tensor<2x2xf16>
    %1 = tuner.cast %arg1 : tensor<2x2xf32> to tensor<2x2xf16>
    tuner.return %0, %1 : tensor<2x2xf16>, tensor<2x2xf16>
  }
  tuner.subprogram @stage0.forward(%arg0: tensor<2x2xf32>, %arg1: tensor<2x2xf16>, %arg2: tensor<2x2xf16>) -> (tensor<2x2xf16>, tensor<2x2xf16>, tensor<2x2xf16>) {
    %0 = tuner.cast %arg0 : tensor<2x2xf32> to tensor<2x2xf16>
    %1 = tuner.matmul %0, %arg1 : (tensor<2x2xf16>, tensor<2x2xf16>) -> tensor<2x2xf16>
    %2 = tuner.matmul %1, %arg2 : (tensor<2x2xf16>, tensor<2x2xf16>) -> tensor<2x2xf16>
    tuner.return %2, %1, %0 : tensor<2x2xf16>, tensor<2x2xf16>, tensor<2x2xf16>
  }
  tuner.subprogram @stage0.backward(%arg0: tensor<2x2xf16>, %arg1: tensor<2x2xf16>, %arg2: tensor<2x2xf16>, %arg3: tensor<2x2xf16>) -> (tensor<2x2xf32>, tensor<2x2xf32>) {
    %0 = tuner.matmul %arg0, %arg1 transpose_rhs : (tensor<2x2xf16>, tensor<2x2xf16>) -> tensor<2x2xf16>
    %1 = tuner.matmul %arg2, %arg0 transpose_lhs : (tensor<2x2xf16>, tensor<2x2xf16>) -> tensor<2x2xf32>
    %2 = tuner.matmul %arg3, %0 transpose_lhs : (tensor<2x2xf16>, tensor<2x2xf16>) -> tensor<2x2xf32>
    tuner.return %1, %2 : tensor<2x2xf32>, tensor<2x2xf32>
  }
  tuner.subprogram @stage0.reduce(%arg0: tensor<2x2xf32>) -> tensor<2x2xf32> {
    tuner.return %arg0 : tensor<2x2xf32>
  }
  tuner.subprogram @stage0.unscale(%arg0: tensor<f32>, %arg1: tensor<2x2xf32>, %arg2: tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>, tensor<f32>) {
    %0 = tuner.constant dense<1.000000e+00> : tensor<f32>
    %1 = tuner.div %0, %arg0 : tensor<f32>
    %2 = tuner.constant dense<0.000000e+00> : tensor<f32>
    %3 = tuner.broadcast %1 dims = [] : tensor<f32> to tensor<2x2xf32>
    %4 = tuner.mul %arg1, %3 : tensor<2x2xf32>
    %5 = tuner.constant dense<0.000000e+00> : tensor<2x2xf32>
    %6 = tuner.mul %4, %5 : tensor<2x2xf32>
    %7 = tuner.reduce_sum %6 axes = [1] : tensor<2x2xf32> to tensor<2xf32>
    %8 = tuner.reduce_sum %7 axes = [0] : tensor<2xf32> to tensor<f32>
    %9 = tuner.broadcast %1 dims = [] : tensor<f32> to tensor<2x2xf32>
    %10 = tuner.mul %arg2, %9 : tensor<2x2xf32>
    %11 = tuner.constant dense<0.000000e+00> : tensor<2x2xf32>
    %12 = tuner.mul %10, %11 : tensor<2x2xf32>
    %13 = tuner.reduce_sum %12 axes = [1] : tensor<2x2xf32> to tensor<2xf32>
    %14 = tuner.reduce_sum %13 axes = [0] : tensor<2xf32> to tensor<f32>
    %15 = tuner.add %8, %14 : tensor<f32>
    tuner.return %4, %10, %15 : tensor<2x2xf32>, tensor<2x2xf32>, tensor<f32>
  }
  tuner.subprogram @stage0.vote(%arg0: tensor<f32>) -> tensor<f32> {
    tuner.return %arg0 : tensor<f32>
  }
  tuner.subprogram @stage0.optimizer(%arg0: tensor<f32>, %arg1: tensor<i64>, %arg2: tensor<i64>, %arg3: tensor<f32>, %arg4: tensor<i64>, %arg5: tensor<2x2xf32>, %arg6: tensor<2x2xf32>, %arg7: tensor<2x2xf32>, %arg8: tensor<2x2xf32>) -> (tensor<i64>, tensor<i64>, tensor<f32>, tensor<i64>, tensor<2x2xf32>, tensor<2x2xf32>) {
    %0 = tuner.constant dense<0.000000e+00> : tensor<f32>
    %1 = tuner.compare eq %arg0, %0 : tensor<f32>
    %2 = tuner.constant dense<0> : tensor<i64>
    %3 = tuner.constant dense<1> : tensor<i64>
    %4 = tuner.add %arg1, %3 : tensor<i64>
    %5 = tuner.constant dense<0> : tensor<i64>
    %6 = tuner.select %1, %4, %5 : tensor<i64>
    %7 = tuner.constant dense<2000> : tensor<i64>
    %8 = tuner.compare eq %6, %7 : tensor<i64>
    %9 = tuner.select %8, %2, %6 : tensor<i64>
    %10 = tuner.not %1 : tensor<i1>
    %11 = tuner.constant dense<0> : tensor<i64>
    %12 = tuner.constant dense<1> : tensor<i64>
    %13 = tuner.add %arg2, %12 : tensor<i64>
    %14 = tuner.constant dense<0> : tensor<i64>
    %15 = tuner.select %10, %13, %14 : tensor<i64>
    %16 = tuner.constant dense<1> : tensor<i64>
    %17 = tuner.compare eq %15, %16 : tensor<i64>
    %18 = tuner.select %17, %11, %15 : tensor<i64>
    %19 = tuner.constant dense<2.000000e+00> : tensor<f32>
    %20 = tuner.mul %arg3, %19 : tensor<f32>
    %21 = tuner.constant dense<0x7F800000> : tensor<f32>
    %22 = tuner.compare lt %20, %21 : tensor<f32>
    %23 = tuner.constant dense<5.000000e-01> : tensor<f32>
    %24 = tuner.mul %arg3, %23 : tensor<f32>
    %25 = tuner.constant dense<1.000000e+00> : tensor<f32>
    %26 = tuner.max %24, %25 : tensor<f32>
    %27 = tuner.and %8, %22 : tensor<i1>
    %28 = tuner.select %27, %20, %arg3 : tensor<f32>
    %29 = tuner.select %17, %26, %28 : tensor<f32>
    %30 = tuner.constant dense<0.000000e+00> : tensor<f32>
    %31 = tuner.compare ne %arg0, %30 : tensor<f32>
    %32 = tuner.constant dense<1> : tensor<i64>
    %33 = tuner.add %arg4, %32 : tensor<i64>
    %34 = tuner.select %31, %arg4, %33 : tensor<i64>
    %new_weight = tuner.apply_update <sgd, lr = 1.250000e-01> %arg5, %arg6 step %33 : tensor<2x2xf32>
    %35 = tuner.broadcast %31 dims = [] : tensor<i1> to tensor<2x2xi1>
    %36 = tuner.select %35, %arg5, %new_weight : tensor<2x2xf32>
    %new_weight_0 = tuner.apply_update <sgd, lr = 1.250000e-01> %arg7, %arg8 step %33 : tensor<2x2xf32>
    %37 = tuner.broadcast %31 dims = [] : tensor<i1> to tensor<2x2xi1>
    %38 = tuner.select %37, %arg7, %new_weight_0 : tensor<2x2xf32>
    tuner.return %9, %18, %29, %34, %36, %38 : tensor<i64>, tensor<i64>, tensor<f32>, tensor<i64>, tensor<2x2xf32>, tensor<2x2xf32>
  }
  tuner.subprogram @stage1.prologue(%arg0: tensor<2x2xf32>) -> tensor<2x2xf16> {
    %0 = tuner.cast %arg0 : tensor<2x2xf32> to tensor<2x2xf16>
    tuner.return %0 : tensor<2x2xf16>
  }
  tuner.subprogram @stage1.count() -> tensor<f32> {
    %0 = tuner.constant dense<4.000000e+00> : tensor<f32>
    tuner.return %0 : tensor<f32>
  }
  tuner.subprogram @stage1.forward(%arg0: tensor<2x2xf16>, %arg1: tensor<2x2xf16>) -> (tensor<2x2xf16>, tensor<f32>) {
    %0 = tuner.matmul %arg0, %arg1 : (tensor<2x2xf16>, tensor<2x2xf16>) -> tensor<2x2xf16>
    %1 = tuner.matmul %0, %arg1 : (tensor<2x2xf16>, tensor<2x2xf16>) -> tensor<2x2xf32>
    %2 = tuner.reduce_sum %1 axes = [0, 1] : tensor<2x2xf32> to tensor<f32>
    tuner.return %0, %2 : tensor<2x2xf16>, tensor<f32>
  }
  tuner.subprogram @stage1.backward(%arg0: tensor<f32>, %arg1: tensor<f32>, %arg2: tensor<2x2xf16>, %arg3: tensor<2x2xf16>, %arg4: tensor<2x2xf16>) -> (tensor<2x2xf16>, tensor<2x2xf32>) {
    %0 = tuner.div %arg1, %arg0 : tensor<f32>
    %1 = tuner.broadcast %0 dims = [] : tensor<f32> to tensor<2x2xf32>
    %2 = tuner.cast %1 : tensor<2x2xf32> to tensor<2x2xf16>
    %3 = tuner.matmul %2, %arg2 transpose_rhs : (tensor<2x2xf16>, tensor<2x2xf16>) -> tensor<2x2xf16>
    %4 = tuner.matmul %arg3, %2 transpose_lhs : (tensor<2x2xf16>, tensor<2x2xf16>) -> tensor<2x2xf32>
    %5 = tuner.matmul %3, %arg2 transpose_rhs : (tensor<2x2xf16>, tensor<2x2xf16>) -> tensor<2x2xf16>
    %6 = tuner.matmul %arg4, %3 transpose_lhs : (tensor<2x2xf16>, tensor<2x2xf16>) -> tensor<2x2xf32>
    %7 = tuner.add %4, %6 : tensor<2x2xf32>
    tuner.return %5, %7 : tensor<2x2xf16>, tensor<2x2xf32>
  }
  tuner.subprogram @stage1.unscale(%arg0: tensor<f32>) -> tensor<f32> {
    %0 = tuner.constant dense<1.000000e+00> : tensor<f32>
    %1 = tuner.div %0, %arg0 : tensor<f32>
    %2 = tuner.constant dense<0.000000e+00> : tensor<f32>
    tuner.return %2 : tensor<f32>
  }
  tuner.subprogram @stage1.optimizer(%arg0: tensor<f32>, %arg1: tensor<i64>, %arg2: tensor<i64>, %arg3: tensor<f32>) -> (tensor<i64>, tensor<i64>, tensor<f32>) {
    %0 = tuner.constant dense<0.000000e+00> : tensor<f32>
    %1 = tuner.compare eq %arg0, %0 : tensor<f32>
    %2 = tuner.constant dense<0> : tensor<i64>
    %3 = tuner.constant dense<1> : tensor<i64>
    %4 = tuner.add %arg1, %3 : tensor<i64>
    %5 = tuner.constant dense<0> : tensor<i64>
    %6 = tuner.select %1, %4, %5 : tensor<i64>
    %7 = tuner.constant dense<2000> : tensor<i64>
    %8 = tuner.compare eq %6, %7 : tensor<i64>
    %9 = tuner.select %8, %2, %6 : tensor<i64>
    %10 = tuner.not %1 : tensor<i1>
    %11 = tuner.constant dense<0> : tensor<i64>
    %12 = tuner.constant dense<1> : tensor<i64>
    %13 = tuner.add %arg2, %12 : tensor<i64>
    %14 = tuner.constant dense<0> : tensor<i64>
    %15 = tuner.select %10, %13, %14 : tensor<i64>
    %16 = tuner.constant dense<1> : tensor<i64>
    %17 = tuner.compare eq %15, %16 : tensor<i64>
    %18 = tuner.select %17, %11, %15 : tensor<i64>
    %19 = tuner.constant dense<2.000000e+00> : tensor<f32>
    %20 = tuner.mul %arg3, %19 : tensor<f32>
    %21 = tuner.constant dense<0x7F800000> : tensor<f32>
    %22 = tuner.compare lt %20, %21 : tensor<f32>
    %23 = tuner.constant dense<5.000000e-01> : tensor<f32>
    %24 = tuner.mul %arg3, %23 : tensor<f32>
    %25 = tuner.constant dense<1.000000e+00> : tensor<f32>
    %26 = tuner.max %24, %25 : tensor<f32>
    %27 = tuner.and %8, %22 : tensor<i1>
    %28 = tuner.select %27, %20, %arg3 : tensor<f32>
    %29 = tuner.select %17, %26, %28 : tensor<f32>
    %30 = tuner.constant dense<0.000000e+00> : tensor<f32>
    %31 = tuner.compare ne %arg0, %30 : tensor<f32>
    tuner.return %9, %18, %29 : tensor<i64>, tensor<i64>, tensor<f32>
  }
  tuner.plan micro_batches = 2 {
    tuner.stage 0 {
      %x = tuner.slot input "x" : tensor<2x2xf32>
      %temporary = tuner.slot temporary : tensor<2x2xf16>
      %a = tuner.slot parameter @a : tensor<2x2xf32>
      %temporary_0 = tuner.slot temporary : tensor<2x2xf16>
      %b = tuner.slot parameter @b : tensor<2x2xf32>
      %activation = tuner.slot activation : tensor<2x2xf16>
      %activation_1 = tuner.slot activation : tensor<2x2xf16>
      %activation_2 = tuner.slot activation : tensor<2x2xf16>
      %grad.b = tuner.slot gradient @b : tensor<2x2xf32>
      %activation_3 = tuner.slot activation : tensor<2x2xf16>
      %grad.a = tuner.slot gradient @a : tensor<2x2xf32>
      %temporary_4 = tuner.slot temporary : tensor<2x2xf32>
      %overflow = tuner.slot overflow : tensor<f32>
      %loss_scale = tuner.slot state "loss_scale" initial 1.024000e+03 : tensor<f32>
      %temporary_5 = tuner.slot temporary : tensor<f32>
      %good_steps = tuner.slot state "good_steps" : tensor<i64>
      %bad_steps = tuner.slot state "bad_steps" : tensor<i64>
      %step = tuner.slot state "step" : tensor<i64>
      %prologue = tuner.bind prologue @stage0.prologue reads(%a, %b) writes(%temporary, %temporary_0)
      %forward = tuner.bind forward @stage0.forward reads(%x, %temporary, %temporary_0) writes(%activation, %activation_2, %activation_3)
      %backward = tuner.bind backward @stage0.backward reads(%activation_1, %temporary_0, %activation_2, %activation_3) accumulates(%grad.b, %grad.a)
      %reduce = tuner.bind reduce @stage0.reduce reads(%temporary_4) accumulates(%grad.a)
      %unscale = tuner.bind unscale @stage0.unscale reads(%loss_scale, %grad.b, %grad.a) writes(%grad.b, %grad.a) accumulates(%overflow)
      %vote = tuner.bind vote @stage0.vote reads(%temporary_5) accumulates(%overflow)
      %optimizer = tuner.bind optimizer @stage0.optimizer reads(%overflow, %good_steps, %bad_steps, %loss_scale, %step, %a, %grad.a, %b, %grad.b) writes(%good_steps, %bad_steps, %loss_scale, %step, %a, %b)
      tuner.send %a to 1 channel 2
      tuner.job %prologue
      tuner.job %forward micro_batch 0
      tuner.send %activation to 1 channel 0 micro_batch 0
      tuner.job %forward micro_batch 1
      tuner.send %activation to 1 channel 0 micro_batch 1
      tuner.receive %activation_1 from 1 channel 1 micro_batch 0
      tuner.job %backward micro_batch 0
      tuner.receive %activation_1 from 1 channel 1 micro_batch 1
      tuner.job %backward micro_batch 1
      tuner.receive %temporary_4 from 1 channel 3
      tuner.job %reduce
      tuner.job %unscale
      tuner.receive %temporary_5 from 1 channel 4
      tuner.job %vote
      tuner.send %overflow to 1 channel 5
      tuner.job %optimizer
    }
    tuner.stage 1 {
      %activation = tuner.slot activation : tensor<2x2xf16>
      %temporary = tuner.slot temporary : tensor<2x2xf16>
      %temporary_0 = tuner.slot temporary : tensor<2x2xf32>
      %count = tuner.slot count : tensor<f32>
      %loss_scale = tuner.slot state "loss_scale" initial 1.024000e+03 : tensor<f32>
      %activation_1 = tuner.slot activation : tensor<2x2xf16>
      %temporary_2 = tuner.slot temporary : tensor<2x2xf32>
      %activation_3 = tuner.slot activation : tensor<2x2xf16>
      %loss = tuner.slot loss : tensor<f32>
      %temporary_4 = tuner.slot temporary : tensor<f32>
      %overflow = tuner.slot overflow : tensor<f32>
      %good_steps = tuner.slot state "good_steps" : tensor<i64>
      %bad_steps = tuner.slot state "bad_steps" : tensor<i64>
      %prologue = tuner.bind prologue @stage1.prologue reads(%temporary_0) writes(%temporary)
      %count_5 = tuner.bind count @stage1.count accumulates(%count)
      %forward = tuner.bind forward @stage1.forward reads(%activation, %temporary) writes(%activation_1) accumulates(%loss)
      %backward = tuner.bind backward @stage1.backward reads(%count, %loss_scale, %temporary, %activation_1, %activation) writes(%activation_3) accumulates(%temporary_2)
      %unscale = tuner.bind unscale @stage1.unscale reads(%loss_scale) accumulates(%temporary_4)
      %optimizer = tuner.bind optimizer @stage1.optimizer reads(%overflow, %good_steps, %bad_steps, %loss_scale) writes(%good_steps, %bad_steps, %loss_scale)
      tuner.receive %temporary_0 from 0 channel 2
      tuner.job %prologue
      tuner.job %count_5 micro_batch 0
      tuner.job %count_5 micro_batch 1
      tuner.receive %activation from 0 channel 0 micro_batch 0
      tuner.job %forward micro_batch 0
      tuner.job %backward micro_batch 0
      tuner.send %activation_3 to 0 channel 1 micro_batch 0
      tuner.receive %activation from 0 channel 0 micro_batch 1
      tuner.job %forward micro_batch 1
      tuner.job %backward micro_batch 1
      tuner.send %activation_3 to 0 channel 1 micro_batch 1
      tuner.send %temporary_2 to 0 channel 3
      tuner.job %unscale
      tuner.send %temporary_4 to 0 channel 4
      tuner.receive %overflow from 0 channel 5
      tuner.job %optimizer
    }
  }
}

