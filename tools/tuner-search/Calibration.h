// The flags that adapt the cost model, and the files that they name.

#ifndef TUNER_TOOLS_TUNER_SEARCH_CALIBRATION_H
#define TUNER_TOOLS_TUNER_SEARCH_CALIBRATION_H

#include "Search/Fit.h"
#include "llvm/Support/CommandLine.h"

namespace tuner {

/// A built-in device, or else the one in that file.
FailureOr<Device> findDevice(StringRef name, MLIRContext &context);

/// Reads a table of layouts, from a file or `-`. Throws if it cannot.
storage::Table readRuns(StringRef path);

/// Leaves out the rows without a measurement, and throws if none is left.
FailureOr<std::vector<search::Case>> readMeasured(StringRef path,
                                                  search::CaseReader &reader);

/// Warns of a run out of memory that the result does not explain.
FailureOr<Constants> calibrate(const std::vector<search::Case> &runs,
                               const Constants &prior);

struct CalibrationFlags {
  /// The constants of the reader's software, or of the file.
  FailureOr<Constants> readPrior(search::CaseReader &reader) const;
  /// Those, fitted to the measured runs.
  FailureOr<Constants> apply(search::CaseReader &reader) const;

  llvm::cl::opt<std::string> measured{
      "calibrate", llvm::cl::value_desc("FILE"),
      llvm::cl::desc("Adapt the cost model to a table of measured runs")};
  llvm::cl::opt<std::string> constants{
      "constants", llvm::cl::value_desc("FILE"),
      llvm::cl::desc("Start from constants that tuner-search fit wrote")};
};

} // namespace tuner

#endif // TUNER_TOOLS_TUNER_SEARCH_CALIBRATION_H
