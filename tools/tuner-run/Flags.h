// The command line of tuner-run.

#ifndef TUNER_TOOLS_TUNER_RUN_FLAGS_H
#define TUNER_TOOLS_TUNER_RUN_FLAGS_H

#include "tuner-run/Team.h"
#include "llvm/Support/CommandLine.h"

namespace tuner {
namespace cl = llvm::cl;

enum class InstructionSet : uint8_t { Native, AVX2 };

struct Flags {
  cl::OptionCategory category{"Options"};
  cl::cat listed{category};
  cl::value_desc file{"file"};
  cl::value_desc number{"N"};

  cl::opt<std::string> input{cl::Positional, cl::desc("<program or plan>"),
                             cl::init("-"), listed};
  cl::list<std::string> data{
      "data",
      cl::desc("A .safetensors or .npz file with a tensor for each input, or a "
               "folder of them (repeatable)"),
      cl::OneOrMore, file, listed};
  cl::list<std::string> evalData{
      "eval-data", cl::desc("The same, for measuring loss and accuracy"), file,
      listed};
  cl::opt<int64_t> evalEvery{
      "eval-every", cl::desc("Steps between those (default: an epoch's)"),
      number, listed};
  cl::opt<std::string> weights{
      "weights",
      cl::desc("A file of tensors, or a model (default: the imported one)"),
      file, listed};
  cl::opt<int64_t> steps{
      "steps",
      cl::desc("Steps from the start of training, skipped ones included"),
      number, listed};
  cl::opt<int64_t> epochs{"epochs",
                          cl::desc("Passes over the data instead (default: 1)"),
                          cl::init(1), number, listed};
  cl::opt<uint64_t> seed{"seed",
                         cl::desc("Decides shuffling and dropout (default: 0)"),
                         number, listed};
  cl::opt<bool> noShuffle{
      "no-shuffle", cl::desc("Take the rows in the file's order"), listed};
  cl::opt<int64_t> threads{"threads",
                           cl::desc("Threads of each process (default: one a "
                                    "core, shared out among the processes)"),
                           number, listed};
  cl::opt<InstructionSet> isa{
      "isa", cl::desc("Instructions to use"), listed,
      cl::values(clEnumValN(InstructionSet::Native, "native",
                            "All that this CPU has (default)"),
                 clEnumValN(InstructionSet::AVX2, "avx2", "None after AVX2"))};
  cl::opt<std::string> checkpoint{
      "checkpoint",
      cl::desc("Keep all state there: at intervals, on Ctrl-C or SIGTERM, and "
               "at the end"),
      cl::value_desc("folder"), listed};
  cl::opt<int64_t> checkpointEvery{
      "checkpoint-every",
      cl::desc("Steps between checkpoints (default: by time)"), number, listed};
  cl::opt<bool> resume{
      "resume", cl::desc("Go on from the checkpoint, if there is one"), listed};
  cl::opt<std::string> save{
      "save",
      cl::desc("Write the trained weights as .safetensors, or as an .onnx "
               "model for inference"),
      file, listed};
  cl::opt<std::string> report{
      "report", cl::desc("Write losses, times and memory as JSON"), file,
      listed};
  cl::opt<std::string> saveGradients{
      "save-gradients",
      cl::desc("Write the first update's gradients as safetensors"), file,
      listed};
  cl::opt<std::string> saveState{
      "save-state",
      cl::desc("Write the final parameters, optimizer state and loss scale as "
               "safetensors"),
      file, listed};
  cl::opt<std::string> recordRanges{
      "record-ranges",
      cl::desc("Write each forward value's magnitudes, for --amp-fp16=ranges="),
      file, listed};
  cl::opt<std::string> profile{
      "profile",
      cl::desc(
          "Write the times of the last step's launches, for --attach-profile"),
      file, listed};
  cl::opt<std::string> trace{
      "trace", cl::desc("Write the last step's jobs as a trace for Perfetto"),
      file, listed};
  cl::opt<std::string> compare{
      "compare",
      cl::desc("Show how far the first step's gradients are from those of "
               "another program"),
      file, listed};
};

inline bool isGiven(const cl::Option &flag) {
  return flag.getNumOccurrences() > 0;
}
inline bool timesLaunches(const Flags &flags) {
  return isGiven(flags.profile) || isGiven(flags.trace);
}
inline bool savesOnnx(const Flags &flags) {
  return StringRef(flags.save).ends_with_insensitive(".onnx");
}

/// The files that the run writes, but for its checkpoint.
std::vector<std::string> listOutputs(const Flags &flags);

/// Throws for flags that make no sense, alone or together.
void checkFlags(const Flags &flags, const Team &team);

/// Refuses processes that would wait for each other for ever, or train apart.
/// The paths may differ.
void checkAgreement(const Flags &flags, Team &team);

} // namespace tuner

#endif // TUNER_TOOLS_TUNER_RUN_FLAGS_H
