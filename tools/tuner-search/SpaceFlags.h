// The flags that describe a job, a cluster and the layouts to consider.

#ifndef TUNER_TOOLS_TUNER_SEARCH_SPACEFLAGS_H
#define TUNER_TOOLS_TUNER_SEARCH_SPACEFLAGS_H

#include "Search/Layouts/Space.h"
#include "tuner-search/Calibration.h"

namespace tuner {

/// What the flags ask for. The problem points to the model and the constants.
struct Request {
  std::unique_ptr<search::Model> model;
  std::unique_ptr<Constants> constants;
  search::Problem problem;
  search::Space space;
};

/// Throws if there is none of that name.
const search::Target &findTarget(StringRef name);

/// The value of `--gpus` or `--gpus-per-node`, if it is given. Throws if it is
/// wrong.
std::optional<int64_t> readRanks(const llvm::cl::opt<std::string> &flag);

struct SpaceFlags {
  SpaceFlags();

  /// `path` is an ONNX file or, with any other extension, a Hugging Face
  /// config. Throws if a flag is missing or wrong, and fails after a diagnostic
  /// about a file.
  FailureOr<Request> read(StringRef path, const search::Target &target,
                          const CalibrationFlags &calibration,
                          MLIRContext &context) const;

  using Text = llvm::cl::opt<std::string>;
  using List = llvm::cl::list<std::string>;

  llvm::cl::OptionCategory job{"The job and the cluster"};
  Text device, gpus, gpusPerNode, interNodeGbps, memoryLimit;
  Text globalBatch, tokens, precision, loss;
  List dims;

  llvm::cl::OptionCategory layout{
      "Dimensions of a layout",
      "Each takes values with commas between them. By default, all are tried."};
  List data, tensor, pipeline, chunks, shardingStage, microBatch;
  List recompute, sequenceParallel, schedule, split;
};

/// For the ONNX file at `path`.
ImportOptions readImportOptions(const SpaceFlags &flags, StringRef path);

} // namespace tuner

#endif // TUNER_TOOLS_TUNER_SEARCH_SPACEFLAGS_H
