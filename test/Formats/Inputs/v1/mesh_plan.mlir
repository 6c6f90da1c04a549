// Lowers the mean of x * w on four replicas, at a rate of one over the largest
// element of the gradient.
!S = tensor<f32>
!Row = tensor<1x4xf32>
!Share = tensor<2xf32>
module attributes {tuner.format = 1} {
  tuner.parameter @w : tensor<4xf32>

  tuner.subprogram @count() -> !S {
    %0 = tuner.constant dense<4.0> : !S
    tuner.return %0 : !S
  }
  tuner.subprogram @tally(%count: !S) -> !S {
    %0 = tuner.exchange sum %count over data|sharding : (!S) -> !S
    tuner.return %0 : !S
  }
  tuner.subprogram @loss(%x: !Row, %w: !Share) -> !S {
    %0 = tuner.exchange gather %w over sharding : (!Share) -> !Row
    %1 = tuner.mul %x, %0 : !Row
    %2 = tuner.reduce_sum %1 axes = [0, 1] : !Row to !S
    tuner.return %2 : !S
  }
  tuner.subprogram @loss_grad(%x: !Row, %total: !S) -> !Share {
    %0 = tuner.broadcast %total dims = [] : !S to !Row
    %1 = tuner.div %x, %0 : !Row
    %2 = tuner.exchange scatter_sum %1 over sharding : (!Row) -> !Share
    tuner.return %2 : !Share
  }
  tuner.subprogram @synchronize(%g: !Share) -> !Share {
    %0 = tuner.exchange sum %g over data as_f16 : (!Share) -> !Share
    tuner.return %0 : !Share
  }
  tuner.subprogram @largest(%g: !Share) -> !S {
    %0 = tuner.top_k %g : !Share to tensor<1xi64>
    %1 = tuner.gather %g, %0 axis = 0 : (!Share, tensor<1xi64>) -> tensor<1xf32>
    %2 = tuner.reshape %1 : tensor<1xf32> to !S
    %3 = tuner.exchange max %2 over sharding : (!S) -> !S
    tuner.return %3 : !S
  }
  tuner.subprogram @update(%w: !Share, %g: !Share, %v: !Share, %largest: !S) -> (!Share, !Share) {
    %step = tuner.constant dense<1> : tensor<i64>
    %one = tuner.constant dense<1.0> : !S
    %rate = tuner.div %one, %largest : !S
    %0:2 = tuner.apply_update <momentum, lr = 0.125> %w, %g step %step rate %rate state(%v)
        over sharding : !Share
    tuner.return %0#0, %0#1 : !Share, !Share
  }
  // Only the first rank of the sharding axis keeps the sum.
  tuner.subprogram @sum_weights(%w: !Share) -> !Share {
    %rank = tuner.mesh_index over sharding
    %zero = tuner.constant dense<0> : tensor<i64>
    %is_first = tuner.compare eq %rank, %zero : tensor<i64>
    %0 = tuner.exchange sum %w over data when %is_first : (!Share) -> !Share
    tuner.return %0 : !Share
  }

  tuner.plan micro_batches = 1 mesh <data = 2, sharding = 2> {
    tuner.stage 0 {
      %x = tuner.slot input "x" : !Row
      %w = tuner.slot parameter @w sharded : !Share
      %g = tuner.slot gradient @w sharded : !Share
      %v = tuner.slot state "w.momentum_buffer" like @w sharded : !Share
      %sum = tuner.slot state "w.sum" like @w sharded per_replica : !Share
      %loss = tuner.slot loss : !S
      %count = tuner.slot count : !S
      %total = tuner.slot temporary : !S
      %largest = tuner.slot temporary : !S
      %counting = tuner.bind count @count accumulates(%count)
      %tally = tuner.bind tally @tally reads(%count) writes(%total)
      %forward = tuner.bind forward @loss reads(%x, %w) accumulates(%loss)
      %backward = tuner.bind backward @loss_grad reads(%x, %total) accumulates(%g)
      %synchronize = tuner.bind synchronize @synchronize reads(%g) writes(%g)
      %measure = tuner.bind measure @largest reads(%g) writes(%largest)
      %optimizer = tuner.bind optimizer @update reads(%w, %g, %v, %largest) writes(%w, %v)
      %average = tuner.bind average @sum_weights reads(%w) writes(%sum)
      tuner.job %counting micro_batch 0
      tuner.job %tally
      tuner.job %forward micro_batch 0
      tuner.job %backward micro_batch 0
      tuner.job %synchronize
      tuner.job %measure
      tuner.job %optimizer
      tuner.job %average
    }
  }
}
