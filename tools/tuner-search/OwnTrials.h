// Trials in which tuner itself imports, plans and runs a model.

#ifndef TUNER_TOOLS_TUNER_SEARCH_OWNTRIALS_H
#define TUNER_TOOLS_TUNER_SEARCH_OWNTRIALS_H

#include "tuner-search/SpaceFlags.h"
#include "tuner/Trials/Job.h"

namespace tuner {

struct OwnTrialFlags {
  llvm::cl::OptionCategory category{"Trials of tuner-run"};
  llvm::cl::opt<std::string> data{"data", llvm::cl::value_desc("file"),
                                  llvm::cl::desc("As for tuner-run"),
                                  llvm::cl::cat(category)};
  llvm::cl::opt<unsigned> steps{
      "steps", llvm::cl::init(5), llvm::cl::value_desc("count"),
      llvm::cl::desc("In a trial; the first is not timed (default: 5)"),
      llvm::cl::cat(category)};
  llvm::cl::opt<std::string> launcher{
      "launcher", llvm::cl::init("mpirun"), llvm::cl::value_desc("words"),
      llvm::cl::desc("Starts several ranks when given -n N (default: mpirun)"),
      llvm::cl::cat(category)};
};

/// Replaces the job's command. The arguments must outlive the job. A variable
/// whose name has a dot is a key of the strategy.
void runOwnTrials(trials::Job &job, const std::string &model,
                  const OwnTrialFlags &flags, const SpaceFlags &space,
                  const search::Problem &problem, search::CaseReader &reader);

} // namespace tuner

#endif // TUNER_TOOLS_TUNER_SEARCH_OWNTRIALS_H
