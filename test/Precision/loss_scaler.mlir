// RUN: tuner-opt %s --amp-fp16 | FileCheck %s --check-prefix=DEFAULT
// DEFAULT: loss_scaler <scale = 65536> {

// RUN: tuner-opt %s -o %t --amp-fp16="init-loss-scaling=128 incr-ratio=4 decr-ratio=0.25 \
// RUN:   incr-every-n-steps=10 decr-every-n-nan-or-inf=3"
// RUN: FileCheck %s --check-prefix=CUSTOM < %t
// CUSTOM:      loss_scaler <scale = 128, growth = 4, growth_interval = 10,
// CUSTOM-SAME:   backoff = 2.500000e-01, backoff_interval = 3> {

// The defaults do not replace a scaler that the program declares.
// RUN: tuner-opt %t --amp-fp16 | FileCheck %s --check-prefix=CUSTOM

// RUN: tuner-opt %s --amp-fp16="use-dynamic-loss-scaling=false init-loss-scaling=8" \
// RUN:   | FileCheck %s --check-prefix=CONSTANT
// CONSTANT: loss_scaler <scale = 8, growth = 1.000000e+00, backoff = 1.000000e+00> {

// There is no scaler for a constant 1, for bf16, or if nothing is narrow.
// DEFINE: %{none} = --pipeline-split=stages=2 | FileCheck %s --check-prefix=NONE \
// DEFINE:   --implicit-check-not=scale --implicit-check-not=overflow --implicit-check-not=vote
// RUN: tuner-opt %s --amp-fp16="use-dynamic-loss-scaling=false init-loss-scaling=1" %{none}
// RUN: tuner-opt %s --amp-bf16 %{none}
// RUN: tuner-opt %s --amp-fp16=deny=matmul %{none}
// NONE: tuner.plan

// DEFINE: %{error} = 2>&1 | FileCheck %s --check-prefix=ERROR
// RUN: not tuner-opt %s --amp-fp16=init-loss-scaling=0 %{error} -DWHAT=scale
// RUN: not tuner-opt %s --amp-fp16=init-loss-scaling=1e39 %{error} -DWHAT=scale
// RUN: not tuner-opt %s --amp-fp16=init-loss-scaling=nan %{error} -DWHAT=scale
// RUN: not tuner-opt %s --amp-fp16=incr-ratio=0.5 %{error} -DWHAT=growth
// RUN: not tuner-opt %s --amp-fp16=decr-ratio=0 %{error} -DWHAT=backoff
// RUN: not tuner-opt %s --amp-fp16=decr-ratio=2 %{error} -DWHAT=backoff
// RUN: not tuner-opt %s --amp-fp16=incr-every-n-steps=0 %{error} -DWHAT="growth interval"
// RUN: not tuner-opt %s --amp-fp16=decr-every-n-nan-or-inf=-1 %{error} -DWHAT="backoff interval"
// ERROR: error: the loss scaler's [[WHAT]] must be {{.+}}, got

// Each stage unscales its gradients, and stage 0 makes the one decision.
// RUN: tuner-opt %t --pipeline-split="stages=2 micro-batches=2" | FileCheck %s --check-prefix=PLAN
// PLAN-LABEL: tuner.stage 0
// PLAN:         tuner.slot state "loss_scale" initial 1.280000e+02
// PLAN:         tuner.bind unscale {{.+}} reads(%loss_scale, %grad.w) writes(%grad.w) accumulates(%overflow)
// PLAN:         tuner.bind vote {{.+}} reads(%[[ARRIVED:.+]]) accumulates(%overflow)
// PLAN:         tuner.bind optimizer {{.+}} reads(%overflow,
// PLAN:         tuner.job %backward micro_batch 1
// PLAN-NEXT:    tuner.job %unscale
// PLAN-NEXT:    tuner.receive %[[ARRIVED]] from 1
// PLAN-NEXT:    tuner.job %vote
// PLAN-NEXT:    tuner.send %overflow to 1
// PLAN-NEXT:    tuner.job %optimizer
// PLAN-LABEL: tuner.stage 1
// PLAN:         tuner.slot state "loss_scale" initial 1.280000e+02
// PLAN:         tuner.bind backward {{.+}} reads(%count, %loss_scale,
// PLAN:         tuner.bind unscale {{.+}} writes(%grad.v, %[[VOTE:.+]])
// PLAN:         tuner.bind optimizer {{.+}} reads(%overflow,
// PLAN:         tuner.job %unscale
// PLAN-NEXT:    tuner.send %[[VOTE]] to 0
// PLAN-NEXT:    tuner.receive %overflow from 0
// PLAN-NEXT:    tuner.job %optimizer

// One stage needs no vote.
// RUN: tuner-opt %t --pipeline-split=stages=1 \
// RUN:   | FileCheck %s --check-prefix=ALONE --implicit-check-not=vote
// ALONE:      tuner.job %unscale
// ALONE-NEXT: tuner.job %optimizer

!M = tensor<4x4xf32>
tuner.parameter @w : !M
tuner.parameter @v : !M
tuner.program @step(%x: !M) {
  %w = tuner.read @w : !M
  %v = tuner.read @v : !M
  %h = tuner.matmul %x, %w : (!M, !M) -> !M
  %y = tuner.matmul %h, %v : (!M, !M) -> !M
  tuner.minimize %y : !M
}
