#include "Analysis/Blocks.h"

#include "Support/Names.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace tuner;

/// The module's path up to its first number, such as `model.layers.3`.
static StringRef getNumberedModule(Operation *op) {
  SmallVector<StringRef, 2> names = getSourceNames(op->getLoc());
  if (names.size() < 2)
    return {};
  for (StringRef part : llvm::split(names[1], '.'))
    if (!part.empty() && llvm::all_of(part, llvm::isDigit))
      return names[1].take_front(part.end() - names[1].begin());
  return {};
}

/// Gives up if one module has most of the contractions, since then its number
/// is not that of a block.
static std::set<size_t> cutAtModules(const ForwardChain &chain) {
  struct Module {
    size_t begin = 0, end = 0;
    int64_t contractions = 0;
  };
  llvm::MapVector<StringRef, Module> modules;
  for (auto [position, op] : llvm::enumerate(chain.getOps())) {
    StringRef name = getNumberedModule(op);
    if (name.empty())
      continue;
    Module &module = modules.try_emplace(name, Module{position}).first->second;
    module.end = position + 1;
    module.contractions += isa<ContractionOpInterface>(op) ? 1 : 0;
  }
  modules.remove_if([](auto &entry) { return entry.second.contractions == 0; });
  int64_t all = 0;
  int64_t most = 0;
  std::set<size_t> cuts;
  for (auto &[name, module] : modules) {
    all += module.contractions;
    most = std::max(most, module.contractions);
    cuts.insert(module.begin);
  }
  if (modules.empty() || 2 * most > all)
    return {};
  cuts.insert(modules.back().second.end);
  return cuts;
}

namespace {

/// Finds runs in which a pattern of links repeats, the longest first.
class RepetitionFinder {
public:
  explicit RepetitionFinder(const ForwardChain &chain)
      : chain(chain), starts(chain.findLinkStarts()) {
    for (size_t start : starts) {
      Operation *op = *llvm::find_if(chain.getOps().drop_front(start),
                                     llvm::IsaPred<ContractionOpInterface>);
      // Rows may be flattened in one place and not in another.
      links.emplace_back(op->getName().getAsOpaquePointer(),
                         op->getOperand(1).getType().getAsOpaquePointer());
    }
    starts.push_back(chain.getOps().size());
  }

  std::set<size_t> findCuts() {
    std::set<size_t> cuts;
    SmallVector<std::pair<size_t, size_t>> pending = {{0, links.size()}};
    while (!pending.empty()) {
      auto [begin, end] = pending.pop_back_val();
      Run run = findLongestRun(begin, end);
      if (run.period == 0)
        continue;
      size_t first = chooseStart(run);
      size_t last = first + ((run.end - first) / run.period * run.period);
      for (size_t link = first; link <= last; link += run.period)
        cuts.insert(starts[link]);
      pending.append({{begin, first}, {last, end}});
    }
    return cuts;
  }

private:
  /// Each link in `[begin + period, end)` is like the one a period before.
  struct Run {
    size_t countCovered() const {
      return period == 0 ? 0 : (end - begin) / period * period;
    }
    size_t begin = 0, end = 0, period = 0;
  };

  Run findLongestRun(size_t begin, size_t end) const {
    constexpr size_t kMaxPeriod = 256;
    Run best;
    for (size_t period = 1; period <= std::min(kMaxPeriod, (end - begin) / 2);
         ++period) {
      Run run{begin, begin + period, period};
      for (; run.end <= end; ++run.end) {
        if (run.end < end && links[run.end] == links[run.end - period])
          continue;
        // A multiple of the true period can reach a little further by chance.
        if (run.countCovered() >= 2 * period &&
            run.countCovered() >= best.countCovered() + best.period)
          best = run;
        run.begin = run.end + 1 - period;
      }
    }
    return best;
  }

  /// Of the links at which as many periods can start, that with the cheapest
  /// cuts.
  size_t chooseStart(const Run &run) const {
    auto choices = llvm::to_vector(
        llvm::seq_inclusive(run.begin, run.end - run.countCovered()));
    return *llvm::min_element(choices, [&](size_t lhs, size_t rhs) {
      return chain.getCrossingBytes()[starts[lhs + run.period]] <
             chain.getCrossingBytes()[starts[rhs + run.period]];
    });
  }

  const ForwardChain &chain;
  std::vector<size_t> starts;
  std::vector<std::pair<const void *, const void *>> links;
};

} // namespace

static std::set<size_t> findAllCuts(const ForwardChain &chain) {
  std::set<size_t> cuts = cutAtModules(chain);
  return cuts.empty() ? RepetitionFinder(chain).findCuts() : cuts;
}

std::vector<size_t> tuner::findBlockCuts(const ForwardChain &chain) {
  std::set<size_t> cuts = findAllCuts(chain);
  return {cuts.upper_bound(0), cuts.end()};
}

bool tuner::startsWithBlock(const ForwardChain &chain) {
  return findAllCuts(chain).contains(0);
}

TopModules::TopModules(const ForwardChain &chain) {
  for (Operation *op : chain.getOps())
    for (StringRef name = getNumberedModule(op); name.contains('.');)
      containers.insert(name = name.rsplit('.').first);
}

StringRef TopModules::lookup(Operation *op) const {
  if (StringRef numbered = getNumberedModule(op); !numbered.empty())
    return numbered;
  SmallVector<StringRef, 2> names = getSourceNames(op->getLoc());
  if (names.size() < 2)
    return {};
  for (StringRef part : llvm::split(names[1], '.'))
    if (StringRef path = names[1].take_front(part.end() - names[1].begin());
        !containers.contains(path))
      return path;
  return {};
}

DenseMap<Attribute, size_t>
tuner::findParameterBlocks(const ForwardChain &chain) {
  std::vector<size_t> cuts = findBlockCuts(chain);
  DenseMap<Attribute, size_t> blocks;
  DenseSet<Operation *> seen;
  for (auto [position, op] : llvm::enumerate(chain.getOps())) {
    size_t block = llvm::upper_bound(cuts, position) - cuts.begin();
    SmallVector<Value> pending(getInputs(op));
    while (!pending.empty()) {
      Operation *source = pending.pop_back_val().getDefiningOp();
      if (!source || chain.getPosition(source) || !seen.insert(source).second)
        continue;
      if (auto read = dyn_cast<ReadOp>(source))
        blocks.try_emplace(read.getParameterAttr(), block);
      llvm::append_range(pending, getInputs(source));
    }
  }
  return blocks;
}
