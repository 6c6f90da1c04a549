// Each rule orders the values of one dimension by appetite: a hungrier one
// takes more memory, and is expected to be faster. Siblings are candidates that
// differ in that dimension alone.

#include "Trials/Paddle/Rules.h"
#include "Trials/Text.h"

#include <utility>

namespace tuner::trials::paddle {

namespace {

struct Place {
  int64_t appetite = 0;
  /// Whether a hungrier sibling that ran is surely faster.
  bool losesToHungrier = true;
  /// Whether it is out of memory if a leaner sibling was.
  bool failsWithLeaner = true;
};

/// Resets the dimension in the layout. Returns nothing if the rule does not
/// apply to it.
using Placer = std::function<std::optional<Place>(Layout &)>;

class SiblingRule {
public:
  SiblingRule(std::string name, const Placer &placer,
              const std::vector<Candidate> &candidates)
      : name(std::move(name)), members(candidates.size()) {
    std::map<Layout, size_t> numbers;
    for (size_t index = 0; index < candidates.size(); ++index) {
      Layout layout = candidates[index].layout;
      std::optional<Place> place = placer(layout);
      if (!place || candidates[index].pruning || layout.overlaps)
        continue;
      size_t family = numbers.emplace(layout, numbers.size()).first->second;
      families.resize(numbers.size());
      families[family].push_back(index);
      members[index] = {family, *place};
    }
  }

  std::optional<Pruning> operator()(const Search &search,
                                    size_t candidate) const {
    if (search.trials.empty() || !members[candidate])
      return std::nullopt;
    auto [family, place] = *members[candidate];
    for (size_t sibling : families[family]) {
      int64_t appetite = members[sibling]->place.appetite;
      const Standing &standing = search.standings[sibling];
      Fate fate = standing.presumed.value_or(standing.fate);
      // One that leaves less than `buffer` free may lose to a slower one.
      if (fate == Fate::Ok && place.losesToHungrier &&
          appetite > place.appetite &&
          (!standing.trial ||
           search.objective.admits(search.trials[*standing.trial])))
        return Pruning{name,
                       fillIn("would be slower than candidate {}", sibling + 1),
                       fate};
      if (fate == Fate::OutOfMemory && place.failsWithLeaner &&
          appetite < place.appetite)
        return Pruning{
            name,
            fillIn("would be out of memory like candidate {}", sibling + 1),
            fate};
    }
    return std::nullopt;
  }

private:
  struct Member {
    size_t family;
    Place place;
  };

  std::string name;
  std::vector<std::optional<Member>> members;
  std::vector<std::vector<size_t>> families;
};

} // namespace

/// The first stage holds the activations of all layers, divided by mp.
static std::optional<Place> placeMp(Layout &layout) {
  if (layout.getRecompute() != Recompute::Off)
    return std::nullopt;
  Place place{.appetite = -layout.mp, .losesToHungrier = false};
  layout.mp *= std::exchange(layout.pp, 1);
  return place;
}

/// More chunks hold fewer activations, but no interleaving holds the fewest.
static std::optional<Place> placeVpp(Layout &layout) {
  if (layout.vpp == 1)
    return std::nullopt;
  return Place{.appetite = -std::exchange(layout.vpp, 0),
               .losesToHungrier = false};
}

/// In a pipeline, a larger micro-batch also means a larger bubble.
static std::optional<Place> placeMicroBatch(Layout &layout) {
  return Place{.appetite = std::exchange(layout.microBatch, 0),
               .losesToHungrier = layout.pp == 1};
}

static std::optional<Place> placeStage(Layout &layout) {
  return Place{-std::exchange(layout.stage, 0)};
}

static std::optional<Place> placeRecompute(Layout &layout) {
  Place place{-static_cast<int64_t>(layout.getRecompute())};
  layout.usesRecompute.reset();
  layout.granularity.reset();
  return place;
}

static std::optional<Place> placeRefined(Layout &layout) {
  Recompute recompute = layout.getRecompute();
  if (recompute != Recompute::Off && recompute != Recompute::Full)
    return std::nullopt;
  placeRecompute(layout);
  int64_t skipped = std::exchange(layout.refined, 0);
  return Place{recompute == Recompute::Off ? INT64_MAX : skipped};
}

std::vector<PruneRule>
makeHistoryRules(const Config &config,
                 const std::vector<Candidate> &candidates) {
  std::vector<PruneRule> rules;
  auto add = [&](const std::string &dimension, const Placer &placer) {
    rules.emplace_back(
        SiblingRule("history of " + dimension, placer, candidates));
  };
  add("mp_degree", placeMp);
  add("vpp_degree", placeVpp);
  add("micro_batch_size", placeMicroBatch);
  add("sharding_stage", placeStage);
  add("recompute", placeRecompute);
  if (!config.refinedOperators.empty())
    add("refined_recompute", placeRefined);
  for (size_t index = 0; index < config.custom.size(); ++index)
    if (config.custom[index].prunes)
      add(config.custom[index].name, [index](Layout &layout) {
        return Place{.appetite = -static_cast<int64_t>(
                         std::exchange(layout.custom[index], 0)),
                     .failsWithLeaner = false};
      });
  return rules;
}

} // namespace tuner::trials::paddle
