// The fields of Paddle's DistributedStrategy that belong to no meta-optimizer.

#include "Strategy/Keys.h"

using namespace tuner;

using Names = std::initializer_list<const char *>;

/// Adds inert keys of the type of `sample`.
static void addInert(StrategyKeys &keys, const std::string &prefix,
                     const StrategyValue &sample, Names names) {
  for (const char *name : names)
    keys[prefix + name] = inert(sample);
}

static void addUnimplemented(StrategyKeys &keys) {
  constexpr const char *kServer = "the parameter server";
  constexpr const char *kAuto = "Paddle's automatic choice of strategies";
  keys["mode"] = unimplemented("COLLECTIVE", "any mode but COLLECTIVE");
  keys["mode"].choices = {"COLLECTIVE", "PS", "PIPELINE", "HETER"};
  for (const char *name : {"adam_d2sum", "is_fl_ps_mode", "with_coordinator",
                           "is_with_coordinator"})
    keys[name] = unimplemented(false, kServer);
  for (const char *name :
       {"downpour_table_param", "sparse_table_configs", "fleet_desc_configs"})
    keys[name] = {
        .initial = false, .missingFeature = kServer, .isOpaque = true};
  for (const char *name : {"auto", "semi_auto", "auto_search"})
    keys[name] = unimplemented(false, kAuto);
  keys["asp"] = unimplemented(false, "2:4 sparsity (ASP)");
  keys["qat"] = unimplemented(false, "quantisation-aware training (QAT)");
  keys["qat_configs.channel_wise_abs_max"] = {true};
  keys["qat_configs.weight_bits"] = {8};
  keys["qat_configs.activation_bits"] = {8};
  keys["qat_configs.not_quant_pattern"] = {std::vector<std::string>()};
  keys["qat_configs.algo"] = {""};
  keys["elastic"] = unimplemented(false, "elastic training");
  keys["heter_ccl_mode"] = unimplemented(false, "training on mixed devices");
  keys["sync_batch_norm"] =
      unimplemented(false, "batch statistics across replicas");
  keys["split_data"] = unimplemented(true, "replicas that take the same rows");
  keys["gradient_scale_configs.scale_strategy"] = {
      .initial = "avg",
      .choices = {"avg", "sum", "customized"},
      .missingFeature = "any scaling of gradients but their mean"};
}

static void addExecutorKeys(StrategyKeys &keys) {
  addInert(keys, "", false,
           {"sync_nccl_allreduce", "use_hierarchical_allreduce",
            "fuse_all_reduce_ops", "cudnn_exhaustive_search",
            "cudnn_batchnorm_spatial_persistent", "find_unused_parameters",
            "without_graph_optimization", "calc_comm_same_stream",
            "_calc_comm_same_stream", "fuse_grad_merge",
            "gradient_scale_configs.scale_gradient"});
  addInert(keys, "", 0,
           {"nccl_comm_num", "hierarchical_allreduce_inter_nranks",
            "conv_workspace_size_limit", "fuse_grad_size_in_num",
            "build_strategy.reduce_strategy"});
  addInert(keys, "", 0.0,
           {"fuse_grad_size_in_TFLOPS", "_fuse_grad_size_in_TFLOPS",
            "last_comm_group_size_MB"});
  addInert(keys, "build_strategy.", "", {"debug_graphviz_path"});
  addInert(keys, "build_strategy.", false,
           {"fuse_elewise_add_act_ops", "fuse_bn_act_ops",
            "fuse_relu_depthwise_conv", "fuse_broadcast_ops",
            "fuse_all_optimizer_ops", "enable_inplace",
            "enable_backward_optimizer_op_deps", "cache_runtime_context",
            "fuse_bn_add_act_ops", "enable_auto_fusion", "enable_addto",
            "allow_cuda_graph_capture", "fuse_gemm_epilogue", "fused_attention",
            "fused_feedforward", "fuse_dot_product_attention", "fuse_resunit"});
}

/// These take effect only with a parameter server, which is refused.
static void addServerKeys(StrategyKeys &keys) {
  keys["a_sync"] = inert(true);
  keys["a_sync_configs.k_steps"] = inert(-1);
  addInert(keys, "a_sync_configs.", 0,
           {"max_merge_var_num", "send_queue_size",
            "min_send_grad_num_before_recv", "thread_pool_size",
            "send_wait_times", "lr_decay_steps", "use_ps_gpu",
            "use_gpu_graph"});
  addInert(
      keys, "a_sync_configs.", false,
      {"independent_recv_thread", "runtime_split_send_recv", "launch_barrier"});
  addInert(keys, "a_sync_configs.", "", {"heter_worker_device_guard"});
  addInert(keys, "trainer_desc_configs.", "",
           {"dump_fields_path", "trainer", "device_worker"});
  addInert(keys, "trainer_desc_configs.", std::vector<std::string>(),
           {"dump_fields", "dump_param", "stat_var_names", "local_sparse",
            "remote_sparse"});
  addInert(keys, "fs_client_param.", "",
           {"uri", "user", "passwd", "hadoop_bin"});
}

static void addDegrees(StrategyKeys &keys) {
  keys[kDataDegree] = {.initial = -1, .min = -1};
  for (const char *path : {kShardingDegree, kTensorDegree, kPipelineDegree})
    keys[path] = {.initial = 1, .min = 1};
  for (auto [name, feature] : {std::pair("sep", "segment parallelism"),
                               std::pair("cp", "context parallelism"),
                               std::pair("cp_sharding", "context parallelism"),
                               std::pair("ep", "expert parallelism"),
                               std::pair("moe_sharding", "expert parallelism")})
    keys[std::string("hybrid_configs.") + name + "_degree"] = {
        .initial = 1, .min = 1, .missingFeature = feature};
}

static void addHybridKeys(StrategyKeys &keys) {
  const std::string hybrid = "hybrid_configs.";
  keys[hybrid + "pp_configs.use_dualpipev"] =
      unimplemented(false, "the DualPipeV schedule");
  keys[hybrid + "pp_configs.enable_offload_queue"] =
      unimplemented(false, "offloading");
  keys[hybrid + "sharding_configs.offload_opt_buffer_size"] =
      unimplemented(-1, "offloading");

  addInert(keys, hybrid, false, {"enable_optimizer_timer", "split_norm_comm"});
  addInert(keys, hybrid, std::vector<std::string>(),
           {"order", "mp_configs.sync_param_name"});
  addInert(keys, hybrid, "", {"mp_configs.sync_mode", "pp_configs.sync_mode"});
  addInert(keys, hybrid + "mp_configs.", false,
           {"sync_param", "sync_grad", "sync_moment", "mp_async_allreduce",
            "mp_skip_c_identity", "mp_fused_linear_param_grad_add",
            "need_broadcast_data", "recompute_allgather",
            "sp_async_reduce_scatter"});
  addInert(keys, hybrid + "pp_configs.", false,
           {"dp_comm_overlap", "delay_scale_loss", "enable_timer",
            "sharding_comm_overlap", "profiling", "release_gradients",
            "overlap_p2p_comm", "clear_every_step_cache", "use_batch_p2p_comm",
            "best_unbalanced_scheduler", "enable_dynamic_shape",
            "forward_backward_overlap_scheduler", "sync_param", "sync_moment"});
  addInert(keys, hybrid + "sharding_configs.", false,
           {"tensor_fusion", "comm_overlap", "split_param", "fuse_optimizer",
            "use_reduce_avg", "release_gradients", "free_grads_in_comm",
            "enable_fuse_optimizer_states"});
  addInert(keys, hybrid + "sharding_configs.", 0,
           {"accumulate_steps", "comm_buffer_size_MB"});
}

static void addNcclKeys(StrategyKeys &keys) {
  auto addSections = [&](Names groups, const std::string &section) {
    for (const std::string group : groups) {
      std::string prefix =
          ("hybrid_configs." + Twine(group) + "_configs." + section + ".")
              .str();
      addInert(keys, prefix, "", {"commName", "algoStr", "protoStr"});
      addInert(keys, prefix, 0,
               {"ll_buffsize", "ll128_buffsize", "simple_buffsize",
                "buffsize_align", "nchannels"});
    }
  };
  addSections({"mp", "sharding", "dp", "sep", "dp_sep", "pp_tp", "ep",
               "moe_sharding", "default_comm_group", "cp", "cp_sharding",
               "dp_cp", "cp_mp"},
              "nccl_config");
  addSections({"sharding", "dp", "moe_sharding"}, "check_nccl_config");
  addSections({"ep"}, "grad_nccl_config");
  for (const char *section :
       {"coll_nccl_config", "p2p_nccl_config", "shared_nccl_config"})
    addSections({"pp"}, section);
}

StrategyKeys tuner::getCommonKeys() {
  StrategyKeys keys{{"version", inert(kStrategyVersion)},
                    {"fuse_grad_size_in_MB", {.initial = 32, .min = 1}}};
  addDegrees(keys);
  addUnimplemented(keys);
  addExecutorKeys(keys);
  addServerKeys(keys);
  addHybridKeys(keys);
  addNcclKeys(keys);
  return keys;
}
