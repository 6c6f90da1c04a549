// A job that wants a layout, and the framework that is to run it.

#ifndef TUNER_LIB_SEARCH_LAYOUTS_PROBLEM_H
#define TUNER_LIB_SEARCH_LAYOUTS_PROBLEM_H

#include "Search/Layouts/Names.h"
#include "tuner/Search/Estimator.h"

namespace tuner::search {

struct Target;

struct Problem {
  const ModelFacts &getFacts() const { return job.model->getFacts(); }
  /// In a step, on one replica.
  int64_t countMicroBatches(const Layout &layout) const {
    return job.globalBatch / layout.data / layout.microBatch;
  }

  /// With the target's software.
  Job job;
  int64_t ranks = 1;
  const Target *target = nullptr;
  /// Absent for a graph, to which the rules about these sizes do not apply.
  std::optional<ModelShape> shape;
};

struct Candidate {
  /// Names its schedule.
  Layout layout;
  Estimate estimate;
};

struct Rule {
  StringRef name;
  /// What must hold, as a clause for the user.
  StringRef demand;
  /// May take the rules before it for granted.
  bool (*holds)(const Problem &, const Layout &);
};

/// What a framework can run, and how it is told to.
struct Target {
  StringRef name;
  Software software = Software::Framework;
  /// The simplest value comes first, and wins a tie.
  std::vector<std::string> schedules;
  std::vector<Recompute> recomputes;
  std::vector<Split> splits;
  /// The preferred one comes first.
  std::vector<Precision> precisions;
  /// They follow the common rules.
  std::vector<Rule> rules;
  /// The candidate must have passed the rules.
  void (*write)(const Problem &, const Candidate &, raw_ostream &) = nullptr;
};

const Target &getTunerTarget();
const Target &getMegatronTarget();
const Target &getTorchtitanTarget();
const Target &getPaddleTarget();

} // namespace tuner::search

#endif // TUNER_LIB_SEARCH_LAYOUTS_PROBLEM_H
