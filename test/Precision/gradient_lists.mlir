// A gradient follows the list of the op that it was derived from, in either
// order of the passes. That of `tanh` is made of `mul` and `sub`.

// RUN: tuner-opt %s --autodiff --amp-bf16 | FileCheck %s -DTANH=bf16 -DCONV=bf16
// RUN: tuner-opt %s --amp-bf16 --autodiff | FileCheck %s -DTANH=bf16 -DCONV=bf16
// RUN: tuner-opt %s --autodiff --amp-bf16=deny=tanh | FileCheck %s -DTANH=f32 -DCONV=bf16
// RUN: tuner-opt %s --amp-bf16=deny=tanh --autodiff | FileCheck %s -DTANH=f32 -DCONV=bf16
// RUN: tuner-opt %s --autodiff --amp-bf16=deny=conv2d | FileCheck %s -DTANH=f32 -DCONV=f32
// RUN: tuner-opt %s --amp-bf16=deny=conv2d --autodiff | FileCheck %s -DTANH=f32 -DCONV=f32

// So it does on a device that lists only the forward ops.
// RUN: echo '{name: small, bf16_ops: [convolution, tanh]}' > %t.yaml
// RUN: tuner-opt %s --autodiff --attach-device=file=%t.yaml --amp-bf16 \
// RUN:   | FileCheck %s -DTANH=bf16 -DCONV=bf16

!X = tensor<1x2x8xf32>
!W = tensor<2x2x1xf32>
tuner.parameter @w : !W

// CHECK: tuner.tanh {{.+}} : tensor<1x2x8x[[TANH]]>
// CHECK: tuner.seed
// CHECK: tuner.convolution_input_grad {{.+}} : (tensor<1x2x8x[[CONV]]>,
// CHECK: tuner.sub {{.+}} : tensor<1x2x8x[[TANH]]>
// CHECK: tuner.convolution_filter_grad {{.+}} : (tensor<1x2x8x[[CONV]]>, {{.+}} -> tensor<2x2x1xf32>
tuner.program @step(%x: !X) {
  %w = tuner.read @w : !W
  %h = tuner.convolution %x, %w strides = [1] dilations = [1] pads = [0], [0] : (!X, !W) -> !X
  %a = tuner.tanh %h : !X
  %y = tuner.convolution %a, %w strides = [1] dilations = [1] pads = [0], [0] : (!X, !W) -> !X
  tuner.minimize %y : !X
}
