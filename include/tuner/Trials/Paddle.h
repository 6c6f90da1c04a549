// Searches from a configuration file of Paddle's auto-tuner.

#ifndef TUNER_TRIALS_PADDLE_H
#define TUNER_TRIALS_PADDLE_H

#include "tuner/Trials/Job.h"

namespace tuner::trials {

struct Cluster {
  int64_t countGpus() const { return nodes * gpusPerNode; }

  int64_t nodes = 1, gpusPerNode = 8;
  /// For the column `gpu`.
  std::string device;
};

/// A configuration file, and what Paddle's launcher takes beside it.
struct PaddleOptions {
  std::filesystem::path config;
  Command command;
  Cluster cluster;
  /// Searched like the file's custom dimensions.
  Space space;
  /// These take precedence over the file, if they are set. The first is a CSV
  /// file that stands for `configs_csv`.
  std::filesystem::path candidates;
  std::string algorithm;
  std::optional<bool> runsBest;
};

/// Searches for the global batch if the file leaves that open, then for the
/// layout, and then launches the winner. The file fills in the history and the
/// limits that `settings` lacks.
Search runPaddleSearch(const PaddleOptions &options, Settings settings);

} // namespace tuner::trials

#endif // TUNER_TRIALS_PADDLE_H
