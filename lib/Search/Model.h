// The one kind of `Model`, with all that it remembers.

#ifndef TUNER_LIB_SEARCH_MODEL_H
#define TUNER_LIB_SEARCH_MODEL_H

#include "Search/Workload.h"
#include "tuner/Planning/Schedule.h"
#include "tuner/Search/Estimator.h"

#include <map>

namespace tuner::search {

class SampledModel final : public Model {
public:
  /// Takes the rows of a micro-batch, and fails after a diagnostic.
  using Source = std::function<FailureOr<Sample>(int64_t)>;

  SampledModel(Source source, const ModelFacts &facts)
      : source(std::move(source)), facts(facts) {}

  const ModelFacts &getFacts() const final { return facts; }

  /// Null after a diagnostic.
  const Workload *getWorkload(int64_t rows, const Variant &variant);

  /// Throws as the generator does.
  const planning::Schedule &getSchedule(const planning::NamedSchedule &named,
                                        const planning::PipelineShape &shape);

private:
  friend class Model;

  Source source;
  ModelFacts facts;
  std::map<int64_t, Sample> samples;
  std::map<std::pair<int64_t, Variant>, Workload> workloads;
  std::map<std::tuple<std::string, int32_t, int32_t, int32_t>,
           planning::Schedule>
      schedules;
};

} // namespace tuner::search

#endif // TUNER_LIB_SEARCH_MODEL_H
