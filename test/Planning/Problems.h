// Problems for the tests of the solver, and an oracle for tiny ones.

#ifndef TUNER_TEST_PLANNING_PROBLEMS_H
#define TUNER_TEST_PLANNING_PROBLEMS_H

#include "tuner/Planning/Solver.h"

#include <random>

namespace tuner::planning {

/// Has equal chunks and equal stages.
Problem makeUniformProblem(const PipelineShape &shape, const ChunkCost &cost,
                           int64_t memory = INT64_MAX);

/// Has zero costs, stashes above activations, slow stages, and memory that
/// ranges from too little to unlimited.
Problem makeRandomProblem(const PipelineShape &shape, std::mt19937 &random);

/// The least makespan over all placements and orders, if any fits. It shares no
/// code with the solver, and lets micro-batches overtake each other.
std::optional<int64_t> searchExhaustively(const Problem &problem);
std::optional<int64_t>
searchExhaustively(const Problem &problem,
                   const std::vector<int32_t> &placement);

} // namespace tuner::planning

#endif // TUNER_TEST_PLANNING_PROBLEMS_H
