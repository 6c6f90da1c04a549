#include "Trials/Paddle/Layout.h"

#include "Trials/Text.h"

#include <algorithm>
#include <array>

namespace tuner::trials::paddle {

std::string_view getName(Recompute granularity) {
  static constexpr std::array names = {"", "core_attn", "full_attn", "full"};
  return names[static_cast<size_t>(granularity)];
}

std::optional<Recompute> findGranularity(std::string_view name) {
  for (Recompute granularity :
       {Recompute::Full, Recompute::FullAttention, Recompute::CoreAttention})
    if (getName(granularity) == toLower(name))
      return granularity;
  return std::nullopt;
}

Recompute Layout::getRecompute() const {
  return usesRecompute.value_or(granularity.has_value())
             ? granularity.value_or(Recompute::Full)
             : Recompute::Off;
}

constexpr std::array<std::string_view, 9> kPrefixes = {
    "dp",    "mp",  "pp",        "vpp",        "sharding",
    "stage", "mbs", "recompute", "granularity"};

Pattern::Pattern(std::string text) : text(std::move(text)) {
  for (std::string_view term : split(this->text, '_')) {
    std::string_view prefix = term.substr(0, term.find_first_of("*0123456789"));
    std::string_view value = term.substr(prefix.size());
    const auto *found = std::ranges::find(kPrefixes, prefix);
    if (found == kPrefixes.end() || (value != "*" && !parseInteger(value)))
      fail("'{}' in the pattern '{}' must be one of {}, followed by a number "
           "or *",
           excerpt(term), excerpt(this->text),
           join({kPrefixes.begin(), kPrefixes.end()}, ", "));
    terms.push_back(
        {static_cast<size_t>(found - kPrefixes.begin()), parseInteger(value)});
  }
}

bool Pattern::matches(const Layout &layout) const {
  struct Fact {
    int64_t value;
    bool isInUse;
  };
  bool recomputes = layout.getRecompute() != Recompute::Off;
  std::array<Fact, kPrefixes.size()> facts = {{
      {layout.dp, layout.dp > 1},
      {layout.mp, layout.mp > 1},
      {layout.pp, layout.pp > 1},
      {layout.vpp, layout.vpp > 1},
      {layout.sharding, layout.sharding > 1},
      {layout.stage, layout.sharding > 1},
      {layout.microBatch, true},
      {recomputes, recomputes},
      {static_cast<int64_t>(Recompute::Full) -
           static_cast<int64_t>(layout.getRecompute()),
       recomputes},
  }};
  return std::ranges::all_of(terms, [&](const Term &term) {
    const Fact &fact = facts[term.dimension];
    return term.value ? *term.value == fact.value : fact.isInUse;
  });
}

} // namespace tuner::trials::paddle
