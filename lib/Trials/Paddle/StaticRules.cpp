#include "Trials/Log.h"
#include "Trials/Paddle/Columns.h"
#include "Trials/Paddle/Rules.h"
#include "Trials/Process.h"
#include "Trials/Text.h"

#include <cmath>
#include <sys/mman.h>

namespace tuner::trials::paddle {

template <typename... Values>
static Pruning prune(const char *rule, std::string_view pattern,
                     const Values &...values) {
  return {rule, fillIn(pattern, values...)};
}

std::optional<Pruning> checkDegrees(const Config &config,
                                    const Layout &layout) {
  const Cluster &cluster = config.cluster;
  if (config.limitsMp && cluster.gpusPerNode % layout.mp != 0)
    return prune("enable_mp_prune", "mp {} does not divide a node's {} GPUs",
                 layout.mp, cluster.gpusPerNode);
  for (std::string key :
       {"hidden_size", "vocab_size", "num_attention_heads", "seq_length"})
    if (config.getSize(key) % layout.mp != 0 &&
        (key != "seq_length" || config.usesSequenceParallel))
      return prune("mp_degree", "{} does not divide {} {}", layout.mp, key,
                   config.getSize(key));
  if (config.limitsPp && cluster.nodes > 1 && layout.pp > cluster.nodes + 1)
    return prune("enable_pp_prune", "pp {} is more than the {} nodes plus one",
                 layout.pp, cluster.nodes);
  if (int64_t layers = config.getSize("num_layers"); layers % layout.pp != 0)
    return prune("pp_degree", "{} does not divide num_layers {}", layout.pp,
                 layers);
  return std::nullopt;
}

std::optional<Pruning> checkLayout(const Config &config, const Layout &layout) {
  if (std::optional<Pruning> pruning = checkDegrees(config, layout))
    return pruning;
  int64_t microBatches = layout.countMicroBatches();
  if (layout.vpp > 1 && layout.pp <= 2)
    return prune("vpp_degree", "interleaving needs pp above 2, got {}",
                 layout.pp);
  if (layout.vpp > 1 && microBatches % layout.pp != 0)
    return prune("vpp_degree", "pp {} does not divide acc_steps {}", layout.pp,
                 microBatches);
  if (microBatches < layout.pp)
    return prune("micro_batch_size", "acc_steps {} is less than pp {}",
                 microBatches, layout.pp);
  if (layout.stage > 1 && layout.pp > 1 && layout.sharding > 1)
    return prune("sharding_stage", "stage {} does not work with pp {}",
                 layout.stage, layout.pp);
  for (const Pattern &pattern : config.invalid)
    if (pattern.matches(layout))
      return prune("invalid_strategy", "matches {}", pattern.getText());
  return std::nullopt;
}

static Command makeToolCommand(const Config &config,
                               const Candidate &candidate) {
  Command command = {std::filesystem::absolute(config.memoryTool)};
  if (config.memoryTool.extension() == ".py")
    command.insert(command.begin(), "python3");
  for (std::string name : {"dp_degree", "mp_degree", "pp_degree", "vpp_degree",
                           "sharding_degree", "sharding_stage", "use_recompute",
                           "micro_batch_size", "recompute_granularity"})
    if (std::optional<Setting> value = findSetting(config, candidate, name))
      command.insert(command.end(), {"--" + name, value->text});
  for (std::string name :
       {"hidden_size", "num_attention_heads", "num_layers",
        "max_sequence_length", "vocab_size", "intermediate_size"})
    if (int64_t size = config.getSize(name))
      command.insert(command.end(), {"--" + name, spell(size)});
  return command;
}

/// Returns the number on the last line that holds nothing else.
static double runTool(const Config &config, const Command &command) {
  constexpr double kLimitSeconds = 60;
  Descriptor memory(::memfd_create("estimate", MFD_CLOEXEC),
                    "run the memory tool");
  std::string log = fillIn("/proc/self/fd/{}", memory.get());
  Ending ending = runCommands({{command}}, log, kLimitSeconds, 1);
  std::optional<double> mib;
  LogReader output({});
  forEachLine(log, [&](std::string_view line) {
    output.readLine(line);
    if (std::optional<double> number = parseNumber(excerpt(line)))
      mib = number;
  });
  if (!ending.isSuccess() || !mib || !std::isfinite(*mib))
    fail("{}: the memory_estimation_tool failed ({}): {}\nThe command was: {}",
         config.path.string(),
         ending.isSuccess() ? "it printed no number" : ending.describe(),
         excerpt(output.getError()), join(command, " "));
  return *mib;
}

void estimateMemory(const Config &config, std::vector<Candidate> &candidates) {
  if (config.memoryTool.empty())
    return;
  std::map<Command, double> estimates;
  for (Candidate &candidate : candidates) {
    std::string &cell =
        candidate.cells.emplace_back("estimated_memory_usage", "").second;
    if (candidate.pruning)
      continue;
    auto [entry, isNew] =
        estimates.try_emplace(makeToolCommand(config, candidate));
    auto &[command, mib] = *entry;
    if (isNew)
      mib = runTool(config, command);
    cell = printNumber(mib);
    if (mib > *config.deviceMiB)
      candidate.pruning =
          prune("memory_estimation_tool", "{} MB is more than the device's {}",
                cell, printNumber(*config.deviceMiB));
  }
}

} // namespace tuner::trials::paddle
