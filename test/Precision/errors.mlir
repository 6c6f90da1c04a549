// RUN: tuner-opt %s --amp-bf16 --verify-diagnostics

// expected-error @below {{the precision of @stage0.forward is fixed already; run --amp-bf16 before --pipeline-split}}
tuner.subprogram @stage0.forward(%x: tensor<4xf32>) -> tensor<4xf32> {
  tuner.return %x : tensor<4xf32>
}
