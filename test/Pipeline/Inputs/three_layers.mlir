// Each layer is a block, and its weight has 64 bytes.
!M = tensor<4x4xf32>
tuner.parameter @a : !M
tuner.parameter @b : !M
tuner.parameter @c : !M
tuner.program @step(%x: !M) optimizer <momentum> {
  %a = tuner.read @a : !M
  %b = tuner.read @b : !M
  %c = tuner.read @c : !M
  %0 = tuner.matmul %x, %a : (!M, !M) -> !M
  %1 = tuner.matmul %0, %b : (!M, !M) -> !M
  %2 = tuner.matmul %1, %c : (!M, !M) -> !M
  tuner.minimize %2 : !M
}
