#include "tuner-run/Flags.h"

#include "Common/Tool.h"
#include "tuner/Storage/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

using namespace tuner;

constexpr int64_t kMaxThreads = 1024;

std::vector<std::string> tuner::listOutputs(const Flags &flags) {
  std::vector<std::string> paths;
  for (const cl::opt<std::string> *flag :
       {&flags.report, &flags.save, &flags.saveGradients, &flags.saveState,
        &flags.recordRanges, &flags.profile, &flags.trace})
    if (isGiven(*flag))
      paths.push_back(*flag);
  return paths;
}

static void checkPartners(const Flags &flags) {
  auto require = [](const cl::Option &flag, const cl::Option &needed) {
    if (isGiven(flag) && !isGiven(needed))
      throw storage::Error(
          llvm::formatv("--{0} needs --{1}", flag.ArgStr, needed.ArgStr));
  };
  require(flags.resume, flags.checkpoint);
  require(flags.checkpointEvery, flags.checkpoint);
  require(flags.evalEvery, flags.evalData);
  if (isGiven(flags.checkpoint) && isGiven(flags.recordRanges))
    throw storage::Error("give --checkpoint or --record-ranges, not both");
  if (isGiven(flags.save) && !savesOnnx(flags) &&
      !StringRef(flags.save).ends_with_insensitive(".safetensors"))
    throw storage::Error(
        llvm::formatv("--save needs a .safetensors or .onnx file, got '{0}'",
                      flags.save.getValue()));
}

void tuner::checkFlags(const Flags &flags, const Team &team) {
  for (const cl::opt<int64_t> *count :
       {&flags.steps, &flags.epochs, &flags.threads, &flags.evalEvery,
        &flags.checkpointEvery})
    if (isGiven(*count) && *count < 1)
      throw storage::Error(llvm::formatv("--{0} must be 1 or more, got {1}",
                                         count->ArgStr, count->getValue()));
  if (flags.threads > kMaxThreads)
    throw storage::Error(
        llvm::formatv("--threads must be at most {0}", kMaxThreads));
  if (isGiven(flags.steps) && isGiven(flags.epochs))
    throw storage::Error("give --steps or --epochs, not both");
  if (isGiven(flags.compare) &&
      (!listOutputs(flags).empty() || isGiven(flags.checkpoint) ||
       isGiven(flags.evalData) || flags.steps > 1 || isGiven(flags.epochs)))
    throw storage::Error("--compare runs one step, and writes no files");
  if (team.hasSeveral() && isGiven(flags.compare))
    throw storage::Error("--compare runs all ranks of both programs in one "
                         "process; run it without mpirun or srun");
  if (team.hasSeveral() && flags.input == "-")
    throw storage::Error("several processes cannot all read standard input; "
                         "name the plan's file");
  checkPartners(flags);
  checkDistinct(listOutputs(flags), {flags.input, flags.compare});
  for (const std::string &output : listOutputs(flags))
    if (output != "-" && team.isLeader())
      storage::checkWritable(output);
}

void tuner::checkAgreement(const Flags &flags, Team &team) {
  uint64_t hash = 0;
  team.together(
      [&] { hash = llvm::xxh3_64bits(readInput(flags.input)->getBuffer()); });
  team.requireSame("plan", "one with the hash " + llvm::utohexstr(hash));

  auto requireSame = [&](const cl::Option &flag, const std::string &value) {
    team.requireSame(("--" + flag.ArgStr).str(), value);
  };
  for (const auto *count : {&flags.steps, &flags.epochs, &flags.threads,
                            &flags.evalEvery, &flags.checkpointEvery})
    requireSame(*count, *count ? std::to_string(*count) : "none");
  requireSame(flags.seed, std::to_string(flags.seed));
  requireSame(flags.isa, flags.isa == InstructionSet::AVX2 ? "avx2" : "native");
  requireSame(flags.noShuffle, flags.noShuffle ? "it" : "none");
  requireSame(flags.resume, flags.resume ? "it" : "none");
  requireSame(flags.evalData, isGiven(flags.evalData) ? "some" : "none");
  for (const auto *path :
       {&flags.weights, &flags.checkpoint, &flags.save, &flags.saveGradients,
        &flags.saveState, &flags.recordRanges, &flags.profile, &flags.trace})
    requireSame(*path, isGiven(*path) ? "one" : "none");
}
