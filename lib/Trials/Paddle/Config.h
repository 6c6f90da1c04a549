// The configuration file of Paddle's auto-tuner, as plain data.

#ifndef TUNER_TRIALS_PADDLE_CONFIG_H
#define TUNER_TRIALS_PADDLE_CONFIG_H

#include "Trials/Paddle/Layout.h"
#include "tuner/Trials/Paddle.h"

namespace tuner::trials::paddle {

constexpr int64_t kMaxDegree = 1 << 20;
constexpr int64_t kMaxSize = 1 << 30;

/// A value, as Python prints it and as JSON.
struct Setting {
  static Setting from(const Value &value);
  /// Takes text that spells a number or a Boolean for one.
  static Setting infer(const std::string &text);

  std::string text, json;
};

/// The values that the file allows for a dimension.
struct Allowed {
  /// If empty, the built-in values between the bounds.
  std::vector<int64_t> listed;
  int64_t least = 1, most = kMaxSize;
};

struct CustomDimension {
  std::string name;
  std::vector<Setting> values;
  /// Whether a value that has run prunes those after it.
  bool prunes = false;
};

struct Edit {
  std::filesystem::path file;
  /// Keys with dots between them.
  std::string key;
  std::string json;
};

/// What is added to the command, and changed in the files that it reads.
struct Changes {
  Command words;
  std::vector<Edit> edits;
};

/// An entry of `run_cmd`: how a dimension's value reaches the command.
struct Binding {
  std::string dimension;
  /// If `file` is empty, two words: this, and the value after the prefix.
  std::string flag;
  std::filesystem::path file;
  std::string key, prefix;
};

/// How `dp_estimation` turns a replica's result into the cluster's.
struct Conversion {
  std::string stepTimeWord;
  std::vector<double> bandwidths = {100};
  double billionsOfParameters = 7;
  bool usesAmp = false, isPerDevice = false;
};

struct Config {
  /// Returns 0 for a key that `model_cfg` lacks.
  int64_t getSize(const std::string &key) const {
    return model.contains(key) ? model.at(key) : 0;
  }

  std::filesystem::path path;
  Cluster cluster;
  std::vector<std::string> warnings;

  Allowed dp, mp, pp, vpp, sharding, stage, microBatch;
  std::vector<bool> recomputeSwitches;
  std::vector<Recompute> granularities;
  std::vector<std::string> refinedOperators;
  std::vector<CustomDimension> custom;
  std::map<std::string, int64_t> model;
  /// Nothing for "auto".
  std::optional<int64_t> globalBatch;

  std::string algorithm = "grid";
  bool startsWithFastest = false, needsBaseline = false;
  std::vector<Pattern> prior, invalid;
  bool limitsMp = true, limitsPp = true, usesSequenceParallel = false;
  std::filesystem::path memoryTool, listedLayouts;
  std::optional<double> deviceMiB;
  int64_t estimatedGpus = 0;
  std::optional<Conversion> conversion;

  Objective objective;
  /// The history and the limits.
  Settings settings;
  bool runsBest = true;
  std::filesystem::path bestFolder;

  std::vector<Binding> bindings;
  Changes searchStage, bestStage;
  /// By the keys of `sharding_overlap`.
  std::map<std::string, Changes> overlaps;
};

/// Throws with the file and the key.
Config readConfig(const std::filesystem::path &path);

} // namespace tuner::trials::paddle

#endif // TUNER_TRIALS_PADDLE_CONFIG_H
