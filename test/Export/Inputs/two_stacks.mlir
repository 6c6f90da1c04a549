!M = tensor<8x8xf32>
tuner.parameter @w : !M
tuner.program @step(%x: !M) {
  %w = tuner.read @w : !M
  %p = tuner.tanh %w : !M loc("p"("positions"))
  %0 = tuner.matmul %x, %p : (!M, !M) -> !M loc("a"("encoder.block.0"))
  %1 = tuner.matmul %0, %w : (!M, !M) -> !M loc("b"("encoder.block.1"))
  %e = tuner.add %1, %w : !M loc("e"("decoder.embed"))
  %2 = tuner.matmul %e, %w : (!M, !M) -> !M loc("c"("decoder.block.0"))
  %3 = tuner.matmul %2, %w : (!M, !M) -> !M loc("d"("decoder.block.1"))
  %n = tuner.mul %3, %w : !M loc("n"("decoder.norm"))
  tuner.minimize %n : !M
}
