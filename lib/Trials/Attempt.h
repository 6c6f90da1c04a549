// Runs one trial, and judges what came of it.

#ifndef TUNER_TRIALS_ATTEMPT_H
#define TUNER_TRIALS_ATTEMPT_H

#include "tuner/Trials/Job.h"

namespace tuner::trials {

/// The files in a trial's folder.
constexpr std::string_view kLogName = "output.log";
constexpr std::string_view kStateName = "trial.json";

constexpr const char *kStepTime = "step_time_s";
constexpr const char *kPeakMemory = "peak_memory_gib";

/// Such as `TUNER_MICRO_BATCH`.
std::string getVariableName(std::string_view column);

/// Adds the variables that every command gets.
void addEnvironment(Launch &launch, const Search &search, const Trial &trial,
                    const std::filesystem::path &folder);

/// The job's readings, and the step time unless that is the metric.
std::vector<Reading> listReadings(const Job &job);

/// Empties the folder, runs the trial there and fills in its result.
void attempt(const Job &job, const Search &search, const Settings &settings,
             const std::filesystem::path &folder, Trial &trial);

} // namespace tuner::trials

#endif // TUNER_TRIALS_ATTEMPT_H
