// The tables of the HTML page.

#include "Analysis/ChunkCosts.h"
#include "Analysis/Slicing.h"
#include "Export/PlanChart.h"
#include "Support/Names.h"
#include "Support/Quantities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>
#include <set>

using namespace tuner;

/// The modules of the first and the last contraction.
static std::string describeExtent(SubprogramOp forward) {
  SmallVector<std::string> names;
  for (auto op : forward.getOps<ContractionOpInterface>()) {
    SmallVector<StringRef, 2> sources = getSourceNames(op.getLoc());
    names.push_back(sources.size() > 1 ? sources[1].str()
                                       : describeSource(op.getLoc()));
  }
  if (names.size() < 2)
    return names.empty() ? "none" : names.front();
  return names.front() + " to " + names.back();
}

static void listRecomputed(SubprogramOp backward, std::set<StringRef> &kinds) {
  TunerDialect::RoleAttrHelper roles(backward.getContext());
  for (Operation &op : backward.getOps())
    if (RoleAttr role = roles.getAttr(&op);
        role && role.getValue() == Role::Recompute && !isa<BarrierOp>(op) &&
        !onlyMoves(&op))
      kinds.insert(op.getName().stripDialect());
}

charts::Table tuner::tabulateChunks(PlanOp plan, const Prediction &prediction) {
  SymbolTable symbols(plan.getParentOp());
  std::map<int64_t, BindOp> chunks;
  std::map<int64_t, std::set<StringRef>> repeated;
  plan.walk([&](BindOp binding) {
    if (binding.isBackward())
      listRecomputed(symbols.lookup<SubprogramOp>(binding.getCallee()),
                     repeated[binding.getChunkNumber()]);
    if (binding.getKind() == JobKind::Forward)
      chunks.try_emplace(binding.getChunkNumber(), binding);
  });
  auto seconds = [](int64_t ticks) {
    return ticks == 0
               ? ""
               : formatSeconds(kSecondsPerTick * static_cast<double>(ticks));
  };
  charts::Table table{"Chunks, for one micro-batch",
                      {"Chunk", "Stage", "Contractions", "Forward",
                       "Backward, or its input part", "Weight part", "Saved",
                       "Recomputes"}};
  std::vector<planning::LinkCost> costs = measureChunks(prediction);
  for (auto [entry, cost] : llvm::zip(chunks, costs)) {
    auto [number, binding] = entry;
    table.rows.push_back(
        {std::to_string(number),
         std::to_string(binding.getParentOp().getIndex()),
         describeExtent(symbols.lookup<SubprogramOp>(binding.getCallee())),
         seconds(cost.forward), seconds(cost.backwardInput),
         seconds(cost.backwardWeight),
         formatBytes(static_cast<double>(cost.activation)),
         llvm::join(repeated[number], ", ")});
  }
  return table;
}

/// The first float type among them.
static std::string nameFloat(TypeRange types) {
  std::string name;
  for (Type type : types)
    if (Type element = getElementTypeOrSelf(type);
        name.empty() && isa<FloatType>(element))
      llvm::raw_string_ostream(name) << element;
  return name;
}

charts::Table tuner::tabulatePrecision(PlanOp plan) {
  struct Tally {
    int64_t forward = 0, backward = 0;
    double flops = 0;
  };
  SymbolTable symbols(plan.getParentOp());
  std::map<std::array<std::string, 3>, Tally> tallies;
  double flops = 0;
  plan.walk([&](BindOp binding) {
    if (binding.getKind() != JobKind::Forward && !binding.isBackward())
      return;
    for (Operation &op :
         symbols.lookup<SubprogramOp>(binding.getCallee()).getOps()) {
      std::array key = {op.getName().stripDialect().str(),
                        nameFloat(op.getOperandTypes()),
                        nameFloat(op.getResultTypes())};
      if (key[1].empty() || key[2].empty() || onlyMoves(&op))
        continue;
      Tally &tally = tallies[key];
      ++(binding.isBackward() ? tally.backward : tally.forward);
      if (auto contraction = dyn_cast<ContractionOpInterface>(op)) {
        tally.flops += contraction.getFlops();
        flops += contraction.getFlops();
      }
    }
  });
  charts::Table table{"Precision",
                      {"Op", "Operands", "Result", "In forward", "In backward",
                       "Share of FLOPs"}};
  auto entries =
      llvm::to_vector_of<std::pair<std::array<std::string, 3>, Tally>>(tallies);
  llvm::sort(entries, [](const auto &lhs, const auto &rhs) {
    return std::tie(rhs.second.flops, lhs.first) <
           std::tie(lhs.second.flops, rhs.first);
  });
  for (const auto &[key, tally] : entries)
    table.rows.push_back(
        {key[0], key[1], key[2], std::to_string(tally.forward),
         std::to_string(tally.backward),
         tally.flops > 0 ? llvm::formatv("{0:P1}", tally.flops / flops).str()
                         : ""});
  return table;
}
