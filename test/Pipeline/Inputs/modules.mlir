// An embedding, five layers of two products, and a head as large as two layers.
!M = tensor<64x64xf32>
!H = tensor<64x256xf32>
tuner.parameter @table : !M
tuner.parameter @w : !M
tuner.parameter @head : !H
tuner.program @step(%x: !M) {
  %table = tuner.read @table : !M
  %w = tuner.read @w : !M
  %head = tuner.read @head : !H
  %e = tuner.add %x, %table : !M loc("e"("model.embed"))
  %0 = tuner.matmul %e, %w : (!M, !M) -> !M loc("a"("model.layers.0.up"))
  %1 = tuner.matmul %0, %w : (!M, !M) -> !M loc("b"("model.layers.0.down"))
  %2 = tuner.matmul %1, %w : (!M, !M) -> !M loc("c"("model.layers.1.up"))
  %3 = tuner.matmul %2, %w : (!M, !M) -> !M loc("d"("model.layers.1.down"))
  %4 = tuner.matmul %3, %w : (!M, !M) -> !M loc("f"("model.layers.2.up"))
  %5 = tuner.matmul %4, %w : (!M, !M) -> !M loc("g"("model.layers.2.down"))
  %6 = tuner.matmul %5, %w : (!M, !M) -> !M loc("h"("model.layers.3.up"))
  %7 = tuner.matmul %6, %w : (!M, !M) -> !M loc("i"("model.layers.3.down"))
  %8 = tuner.matmul %7, %w : (!M, !M) -> !M loc("j"("model.layers.4.up"))
  %9 = tuner.matmul %8, %w : (!M, !M) -> !M loc("k"("model.layers.4.down"))
  %y = tuner.matmul %9, %head : (!M, !H) -> !H loc("l"("lm_head"))
  tuner.minimize %y : !H
}
