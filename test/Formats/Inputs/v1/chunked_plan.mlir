// Lowers the mean of x * a * b, in two chunks whose backward passes are split.
!M = tensor<2x2xf32>
!S = tensor<f32>
module attributes {tuner.format = 1, tuner.profile = {"kernel 2898668d9c225017" = array<f64: 2.200000e-07, 0.000000e+00, 2.000000e+01>, "kernel 3a0d475858b9c88d" = array<f64: 4.710000e-07, 0.000000e+00, 8.000000e+00>, "kernel 3d64209b4c5bbc5a" = array<f64: 2.728000e-05, 0.000000e+00, 2.400000e+01>, "kernel 730c754a043bb64b" = array<f64: 3.900000e-07, 0.000000e+00, 2.000000e+01>, "kernel 809a4e131c5ee919" = array<f64: 2.810000e-07, 0.000000e+00, 2.400000e+01>, "kernel bff813b2a0e5a24f" = array<f64: 4.810000e-07, 0.000000e+00, 1.200000e+02>, "kernel cb4d23f015bd9ff1" = array<f64: 4.010000e-07, 0.000000e+00, 8.000000e+00>, "kernel f9f08d095a191204" = array<f64: 5.310000e-07, 0.000000e+00, 4.000000e+00>, "matmul 057ed67e00527c06" = array<f64: 1.000000e+00, 1.600000e+01, 6.400000e+01>, "matmul 19216496ecd0d744" = array<f64: 1.000000e+01, 1.600000e+01, 4.800000e+01>, "matmul 70f2c49ce613a067" = array<f64: 1.000000e+02, 1.600000e+01, 4.800000e+01>, "matmul d4a376f9504a6879" = array<f64: 1.000000e+03, 1.600000e+01, 4.800000e+01>}} {
  tuner.parameter @a : !M
  tuner.parameter @b : !M
  tuner.subprogram @stage0.count() -> !S {
    %0 = tuner.constant dense<4.000000e+00> : !S
    tuner.return %0 : !S
  }
  tuner.subprogram @chunk0.forward(%arg0: !M, %arg1: !M) -> !M {
    %0 = tuner.matmul %arg0, %arg1 : (!M, !M) -> !M
    tuner.return %0 : !M
  }
  tuner.subprogram @chunk0.backward_weight(%arg0: !M, %arg1: !M) -> !M {
    %0 = tuner.matmul %arg0, %arg1 transpose_lhs : (!M, !M) -> !M
    tuner.return %0 : !M
  }
  tuner.subprogram @chunk1.forward(%arg0: !M, %arg1: !M) -> !S {
    %0 = tuner.matmul %arg0, %arg1 : (!M, !M) -> !M
    %1 = tuner.reduce_sum %0 axes = [0, 1] : !M to !S
    tuner.return %1 : !S
  }
  tuner.subprogram @chunk1.backward_input(%arg0: !S, %arg1: !M) -> (!M, !S) {
    %0 = tuner.constant dense<1.000000e+00> : !S
    %1 = tuner.div %0, %arg0 : !S
    %2 = tuner.broadcast %1 dims = [] : !S to !M
    %3 = tuner.matmul %2, %arg1 transpose_rhs : (!M, !M) -> !M
    tuner.return %3, %1 : !M, !S
  }
  tuner.subprogram @chunk1.backward_weight(%arg0: !M, %arg1: !S) -> !M {
    %0 = tuner.broadcast %arg1 dims = [] : !S to !M
    %1 = tuner.matmul %arg0, %0 transpose_lhs : (!M, !M) -> !M
    tuner.return %1 : !M
  }
  tuner.subprogram @stage0.optimizer(%arg0: tensor<i64>, %arg1: !M, %arg2: !M, %arg3: !M, %arg4: !M, %arg5: !M, %arg6: !M, %arg7: !M, %arg8: !M) -> (tensor<i64>, !M, !M, !M, !M, !M, !M) {
    %0 = tuner.constant dense<1> : tensor<i64>
    %1 = tuner.add %arg0, %0 : tensor<i64>
    %new_weight, %new_state:2 = tuner.apply_update <adamw, lr = 1.000000e-03> %arg2, %arg1 step %1 state(%arg3, %arg4) : !M
    %new_weight_0, %new_state_1:2 = tuner.apply_update <adamw, lr = 1.000000e-03> %arg6, %arg5 step %1 state(%arg7, %arg8) : !M
    tuner.return %1, %new_weight, %new_state#0, %new_state#1, %new_weight_0, %new_state_1#0, %new_state_1#1 : tensor<i64>, !M, !M, !M, !M, !M, !M
  }
  tuner.plan micro_batches = 2 modules [["layers.0"], ["layers.1"]] within 4096 {
    tuner.stage 0 {
      %x = tuner.slot input "x" : !M
      %a = tuner.slot parameter @a : !M
      %activation = tuner.slot activation : !M
      %b = tuner.slot parameter @b : !M
      %count = tuner.slot count : !S
      %grad.b = tuner.slot gradient @b : !M
      %activation_0 = tuner.slot activation : !M
      %grad.a = tuner.slot gradient @a : !M
      %loss = tuner.slot loss : !S
      %activation_1 = tuner.slot activation : !S
      %step = tuner.slot state "step" : tensor<i64>
      %a.exp_avg = tuner.slot state "a.exp_avg" like @a : !M
      %a.exp_avg_sq = tuner.slot state "a.exp_avg_sq" like @a : !M
      %b.exp_avg = tuner.slot state "b.exp_avg" like @b : !M
      %b.exp_avg_sq = tuner.slot state "b.exp_avg_sq" like @b : !M
      %count_2 = tuner.bind count @stage0.count accumulates(%count)
      %forward = tuner.bind forward @chunk0.forward chunk 0 reads(%x, %a) writes(%activation)
      %backward_weight = tuner.bind backward_weight @chunk0.backward_weight chunk 0 reads(%x, %activation_0) accumulates(%grad.a)
      %forward_3 = tuner.bind forward @chunk1.forward chunk 1 reads(%activation, %b) accumulates(%loss)
      %backward_input = tuner.bind backward_input @chunk1.backward_input chunk 1 reads(%count, %b) writes(%activation_0, %activation_1)
      %backward_weight_4 = tuner.bind backward_weight @chunk1.backward_weight chunk 1 reads(%activation, %activation_1) accumulates(%grad.b)
      %optimizer = tuner.bind optimizer @stage0.optimizer reads(%step, %grad.a, %a, %a.exp_avg, %a.exp_avg_sq, %grad.b, %b, %b.exp_avg, %b.exp_avg_sq) writes(%step, %a, %a.exp_avg, %a.exp_avg_sq, %b, %b.exp_avg, %b.exp_avg_sq)
      tuner.job %count_2 micro_batch 0
      tuner.job %count_2 micro_batch 1
      tuner.job %forward micro_batch 0
      tuner.job %forward_3 micro_batch 0
      tuner.job %backward_input micro_batch 0
      tuner.job %backward_weight_4 micro_batch 0
      tuner.job %forward micro_batch 1
      tuner.job %backward_weight micro_batch 0
      tuner.job %forward_3 micro_batch 1
      tuner.job %backward_input micro_batch 1
      tuner.job %backward_weight_4 micro_batch 1
      tuner.job %backward_weight micro_batch 1
      tuner.job %optimizer
    }
  }
}
