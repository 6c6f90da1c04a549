// The command line of tuner-run and tuner-runner.

#ifndef TUNER_TOOLS_DRIVER_FLAGS_H
#define TUNER_TOOLS_DRIVER_FLAGS_H

#include "Driver/Team.h"

namespace tuner {

/// A path is empty if it was not given.
struct Flags {
  std::string input = "-";
  std::vector<std::string> data, evalData;
  std::string weights, checkpoint, compare;
  std::string save, report, saveGradients, saveState, recordRanges, profile,
      trace;
  std::optional<int64_t> steps, epochs, threads, evalEvery, checkpointEvery,
      breakdown;
  std::optional<uint64_t> seed;
  /// The last that may be used.
  std::optional<runtime::InstructionSet> isa;
  /// By default the CPU, or for a bundle its own.
  std::optional<runtime::Backend> backend;
  bool noShuffle = false, resume = false, help = false, version = false;
};

/// Takes `--name=value` and `--name value`, also with one dash, or throws.
Flags parseFlags(std::span<char *const> arguments);

/// The list of them, for `--help`.
std::string describeFlags();

/// In any letter case.
bool hasExtension(const std::filesystem::path &path, std::string_view wanted);

inline bool savesOnnx(const Flags &flags) {
  return hasExtension(flags.save, ".onnx");
}

/// The files that the run writes, but for its checkpoint.
std::vector<std::string> listOutputs(const Flags &flags);

/// Throws for flags that make no sense, alone or together.
void checkFlags(const Flags &flags, const Team &team);

/// Refuses processes that would wait for each other for ever, or train apart.
/// The paths may differ.
void checkAgreement(const Flags &flags, Team &team);

} // namespace tuner

#endif // TUNER_TOOLS_DRIVER_FLAGS_H
