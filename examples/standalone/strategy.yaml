l1_penalty: true
l1_penalty_configs: {factor: 0.001}
amp: true
amp_configs: {use_pure_bf16: true}
hybrid_configs: {pp_degree: 2}
pipeline_configs: {accumulate_steps: 4, schedule_mode: one-by-one}
