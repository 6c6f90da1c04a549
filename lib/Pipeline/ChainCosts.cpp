#include "Pipeline/ChainCosts.h"

#include "Analysis/Blocks.h"
#include "Analysis/ChunkCosts.h"
#include "Pipeline/Recompute.h"

using namespace tuner;

FailureOr<std::vector<planning::LinkCost>>
ChainCosts::measureOn(const Placement &placement, bool isWhole,
                      SmallVector<Operation *> recomputed) const {
  planning::Schedule schedule = planning::joinBackward(
      planning::orderOneAtATime(std::vector<int32_t>(placement.chunks), 1),
      std::vector<bool>(placement.chunks, isWhole));
  FailureOr<Trial> trial =
      Trial::run(ops->getDataflow().getProgram(),
                 {placement, schedule, std::move(recomputed)});
  if (failed(trial))
    return failure();
  std::vector<planning::LinkCost> costs = measureChunks(trial->prediction);
  costs.resize(placement.chunks);
  return costs;
}

void ChainCosts::addTransfers(const CostModel &model) {
  ArrayRef<Operation *> all = ops->getOps();
  int64_t ranks = ops->getDataflow().getProgram().getMesh().countRanks();
  for (size_t position : llvm::seq<size_t>(1, all.size()))
    if (int64_t link = links.chunkOf.at(all[position - 1]);
        link != links.chunkOf.at(all[position])) {
      double bytes = ops->getCrossingBytes()[position];
      chain.links[link].sent = static_cast<int64_t>(bytes);
      chain.links[link].transfer = toTicks(model.timeMessage(bytes, 0, ranks));
    }
}

FailureOr<ChainCosts> ChainCosts::measure(const ForwardChain &ops,
                                          Placement links) {
  ChainCosts costs(ops, std::move(links));
  FailureOr<CostModel> model =
      CostModel::get(ops.getDataflow().getProgram().getParentOp());
  if (failed(model))
    return failure();
  auto split = costs.measureOn(costs.links, /*isWhole=*/false);
  if (failed(split))
    return failure();
  auto whole = costs.measureOn(costs.links, /*isWhole=*/true);
  if (failed(whole))
    return failure();
  costs.chain.links = std::move(*split);
  for (auto [link, joined] : llvm::zip_equal(costs.chain.links, *whole))
    link.backward = joined.backwardInput;
  costs.addTransfers(*model);
  return costs;
}

Placement ChainCosts::group(ArrayRef<size_t> firstLinks) const {
  Placement grouped = links;
  grouped.chunks = std::ssize(firstLinks);
  for (int64_t &chunk : llvm::make_second_range(grouped.chunkOf))
    chunk = llvm::upper_bound(firstLinks, static_cast<size_t>(chunk)) -
            firstLinks.begin() - 1;
  return grouped;
}

LogicalResult ChainCosts::measureRecompute() {
  // A block starts with the link in which its first op is.
  SmallVector<size_t> firstLinks = {0};
  for (size_t cut : findBlockCuts(*ops))
    if (cut < ops->getOps().size())
      if (size_t link = links.chunkOf.at(ops->getOps()[cut]);
          link > firstLinks.back())
        firstLinks.push_back(link);
  Placement blocks = group(firstLinks);
  FailureOr<double> flopsPerByte = getFlopsPerByte(*ops);
  auto plain = measureOn(blocks, /*isWhole=*/false);
  if (failed(flopsPerByte) || failed(plain))
    return failure();
  RecomputeLadder ladder(ops->getDataflow(),
                         findRepeatableOps(*ops, blocks, {}), *flopsPerByte);
  firstLinks.push_back(links.chunks);
  for (auto [begin, end] : llvm::zip(firstLinks, llvm::drop_begin(firstLinks)))
    chain.blocks.push_back({begin, end});
  repeats.resize(blocks.chunks);

  constexpr size_t kMaxLevels = 4;
  ArrayRef<size_t> landings = ladder.getLandings();
  size_t levels = std::min(landings.size(), kMaxLevels);
  for (size_t level : llvm::seq<size_t>(1, levels + 1)) {
    SmallVector<Operation *> chosen =
        ladder.getChoice(landings[(level * landings.size() / levels) - 1]);
    auto costs = measureOn(blocks, /*isWhole=*/false, chosen);
    if (failed(costs))
      return failure();
    for (auto [block, ownOps, with, without] :
         llvm::zip_equal(chain.blocks, repeats, *costs, *plain)) {
      // A whole backward pass holds some of the block's stash for a moment.
      block.levels.push_back(
          {with.backwardInput + with.backwardWeight - without.backwardInput -
               without.backwardWeight,
           with.activation - without.activation, with.stash - without.stash,
           with.workspace + (with.stash / 2)});
      ownOps.emplace_back();
    }
    for (Operation *op : chosen)
      repeats[blocks.chunkOf.at(op)].back().push_back(op);
  }
  return success();
}

Layout ChainCosts::getLayout(const planning::Cutting &cutting) const {
  Layout layout{group(cutting.starts),
                planning::joinBackward(cutting.schedule, cutting.isWhole)};
  for (auto [level, ownOps] : llvm::zip(cutting.levels, repeats))
    if (level > 0)
      llvm::append_range(layout.recomputed, ownOps[level - 1]);
  return layout;
}
