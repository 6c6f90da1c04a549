# The keys that tuner adds to Paddle's, and some of Paddle's.
version: 1
amp: true
amp_configs:
  use_pure_bf16: true
  level: O1
  custom_black_list: [softmax, gelu]
recompute: true
recompute_configs:
  memory_limit: 80GiB
gradient_clip: true
gradient_clip_configs:
  clip_norm: 0.5
lr_schedule: true
lr_schedule_configs:
  warmup_steps: 100
  decay: cosine
  total_steps: 1000
  final_ratio: 0.1
data_parallel: true
sharding_configs:
  stage: 2
tensor_parallel_configs:
  sequence_parallel: true
pipeline_configs:
  accumulate_steps: 8
hybrid_configs:
  dp_degree: 2
  sharding_degree: 3
  mp_degree: 4
  pp_degree: 5
