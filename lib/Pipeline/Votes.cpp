#include "Pipeline/Votes.h"

using namespace tuner;

void tuner::sumOverStages(StageBuilders &stages, JobKind kind,
                          ArrayRef<Vote> votes) {
  // The first stage finishes last, so it is the one to collect the votes.
  StageBuilder &first = stages.front();
  SlotOp verdict = votes.front().verdict;
  first.getJob(kind).accumulate(verdict, votes.front().term);
  for (auto [stage, vote] : llvm::drop_begin(llvm::zip_equal(stages, votes))) {
    SlotOp own = stage.addScalarSlot();
    SlotOp arrived = first.addScalarSlot();
    stage.getJob(kind).write(own, vote.term);
    stage.connect(Channel::Votes, own, first, arrived);
    JobBuilder &counting = first.getJob(JobKind::Vote);
    counting.accumulate(verdict, counting.read(arrived));
    first.connect(Channel::Verdict, verdict, stage, vote.verdict);
  }
}
