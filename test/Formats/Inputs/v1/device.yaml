version: 1
name: sample
description: "Every key: a sample"
memory: 24 GiB
memory_bandwidth: 1.5 TB/s
link_bandwidth: 64 GB/s
f32_rate: 800 GFLOP/s
fp16_rate: 12.5 TFLOP/s
fp16_ops: [all]
fp16_forward_ops: [gelu]
fp16_missing_ops: [conv2d]
bf16_rate: 10 TFLOP/s
bf16_ops: [matmul, add, tuner.relu]
bf16_forward_ops: [softmax]
bf16_missing_ops: [add]
unverified: [link_bandwidth, bf16_rate]
