// Each materialized value starts as a kernel of its own. In program order, it
// then joins an earlier kernel whose loops it can share, if that is the last
// one to produce its inputs or comes after them and reads some of the same.

#include "Analysis/Fusion.h"

#include "Analysis/KernelBuilder.h"

using namespace tuner;

SmallVector<Value> tuner::listReads(const Group &group) {
  SmallVector<Value> reads;
  if (const auto *kernel = std::get_if<Kernel>(&group)) {
    for (const Expr &expr : kernel->exprs)
      if (expr.tensor)
        reads.push_back(expr.tensor);
    return reads;
  }
  const auto &call = std::get<LibraryCall>(group);
  llvm::append_range(reads,
                     llvm::map_range(call.op->getOperands(), getUnderlying));
  if (call.addend)
    reads.push_back(call.addend);
  return reads;
}

SmallVector<Value> tuner::listWrites(const Group &group) {
  if (const auto *kernel = std::get_if<Kernel>(&group))
    return llvm::to_vector_of<Value>(llvm::map_range(
        kernel->stores, [](const Store &store) { return store.tensor; }));
  const auto &call = std::get<LibraryCall>(group);
  if (call.sum)
    return {call.sum};
  if (isa<CheckLabelsOp>(call.op))
    return {};
  return call.op->getResults();
}

/// Whether a kernel with these reduced loops is a good place for work on every
/// point: it must walk memory in order, and have rows for several threads.
static bool suitsFullStores(const Kernel &kernel) {
  constexpr int64_t kManyRows = 8;
  constexpr int64_t kFewPoints = 1 << 15;
  int64_t rows = 1;
  for (auto [size, reduced] : llvm::zip_equal(kernel.shape, kernel.isReduced))
    rows *= reduced ? 1 : size;
  return kernel.isReduced.back() &&
         (rows >= kManyRows || llvm::product_of(kernel.shape) < kFewPoints);
}

/// Which loop of `host` each loop of `guest` would become: all of them, or
/// those that are not reduced.
static std::optional<Axes> matchLoops(const Kernel &host, const Kernel &guest) {
  if (host.shape == guest.shape) {
    bool fits = host.isReduced == guest.isReduced;
    if (host.hasReductions() != guest.hasReductions())
      fits = suitsFullStores(host.hasReductions() ? host : guest);
    return fits ? std::optional(axisRange(0, std::ssize(host.shape)))
                : std::nullopt;
  }
  Axes kept;
  for (int64_t loop : llvm::seq(std::ssize(host.shape)))
    if (!host.isReduced[loop])
      kept.push_back(loop);
  if (guest.hasReductions() || selectSizes(host.shape, kept) != guest.shape)
    return std::nullopt;
  return kept;
}

/// Adds `guest` to `host`, unless it needs another point's results from there.
static bool tryMerge(Kernel &host, const Kernel &guest) {
  constexpr size_t kMaxExprs = 128;
  std::optional<Axes> loops = matchLoops(host, guest);
  if (!loops || host.exprs.size() + guest.exprs.size() > kMaxExprs)
    return false;
  auto translate = [&](const Access &access) {
    Access moved{access.offset, Shape(host.shape.size(), 0)};
    for (auto [loop, stride] : llvm::zip_equal(*loops, access.strides))
      moved.strides[loop] = stride;
    return moved;
  };
  auto findStore = [&](const Expr &expr) -> const Store * {
    auto *store = llvm::find_if(host.stores, [&](const Store &each) {
      return each.tensor == expr.tensor;
    });
    return store == host.stores.end() ? nullptr : store;
  };
  for (const Expr &expr : guest.exprs)
    if (const Store *store = findStore(expr);
        store && store->access != translate(expr.access))
      return false;

  SmallVector<ExprId> ids;
  for (Expr expr : guest.exprs) {
    if (const Store *store = findStore(expr)) {
      ids.push_back(store->value);
      continue;
    }
    for (ExprId &operand : expr.operands)
      operand = ids[operand];
    if (expr.kind == Expr::Kind::Load || expr.kind == Expr::Kind::Position)
      expr.access = translate(expr.access);
    ids.push_back(host.intern(std::move(expr)));
  }
  for (const Store &store : guest.stores)
    host.stores.push_back(
        {store.tensor, translate(store.access), ids[store.value]});
  if (guest.hasReductions())
    host.isReduced = guest.isReduced;
  return true;
}

namespace {

class Grouper {
public:
  void append(Group group, bool acceptsGuests) {
    for (Value written : listWrites(group))
      producers[written] = groups.size();
    groups.push_back(std::move(group));
    isOpen.push_back(acceptsGuests);
  }

  void place(Group guest) {
    // How far back to look for a kernel that merely reads the same tensor.
    constexpr size_t kReach = 6;
    SmallVector<Value> reads = listReads(guest);
    std::optional<size_t> lastProducer;
    for (Value read : reads)
      if (auto found = producers.find(read); found != producers.end())
        lastProducer = std::max(lastProducer.value_or(0), found->second);
    const auto &kernel = std::get<Kernel>(guest);
    if (lastProducer && join(*lastProducer, kernel))
      return;

    int64_t points = llvm::product_of(kernel.shape);
    auto isSharedAndLarge = [&](Value read) {
      return countElements(read) >= points && llvm::is_contained(reads, read);
    };
    size_t first = std::max(lastProducer ? *lastProducer + 1 : 0,
                            groups.size() - std::min(groups.size(), kReach));
    for (size_t host = groups.size(); host-- > first;)
      if (llvm::any_of(listReads(groups[host]), isSharedAndLarge) &&
          join(host, kernel))
        return;
    append(std::move(guest), /*acceptsGuests=*/true);
  }

  /// Drops the stores that neither another group nor `terminator` needs.
  std::vector<Group> finish(Operation *terminator) && {
    DenseSet<Value> needed;
    needed.insert_range(
        llvm::map_range(terminator->getOperands(), getUnderlying));
    for (const Group &group : groups)
      needed.insert_range(listReads(group));
    for (Group &group : groups) {
      auto *kernel = std::get_if<Kernel>(&group);
      if (!kernel)
        continue;
      llvm::erase_if(kernel->stores, [&](const Store &store) {
        return !needed.contains(store.tensor);
      });
      kernel->simplify();
    }
    return std::move(groups);
  }

private:
  bool join(size_t host, const Kernel &guest) {
    if (!isOpen[host] || !tryMerge(std::get<Kernel>(groups[host]), guest))
      return false;
    producers[guest.stores.front().tensor] = host;
    return true;
  }

  std::vector<Group> groups;
  std::vector<bool> isOpen;
  /// The last group that writes each value.
  DenseMap<Value, size_t> producers;
};

} // namespace

std::vector<Group> tuner::fuse(Block &block,
                               const Materialization &materialization) {
  Grouper grouper;
  for (Operation &op : block.without_terminator()) {
    if (getFixedContent(&op))
      continue;
    if (auto accumulation = materialization.getAccumulation(&op)) {
      grouper.append(LibraryCall{accumulation->producer, accumulation->addend,
                                 op.getResult(0)},
                     /*acceptsGuests=*/false);
      continue;
    }
    if (!isFusible(&op)) {
      if (!materialization.isDeferred(&op))
        grouper.append(LibraryCall{&op}, /*acceptsGuests=*/false);
      continue;
    }

    Value result = op.getResult(0);
    if (!materialization.isMaterialized(result) || isa<ReshapeOp>(op) ||
        countElements(result) == 0)
      continue;
    for (Kernel &kernel : buildKernels(&op, materialization)) {
      if (isa<ConcatOp>(op))
        grouper.append(std::move(kernel), /*acceptsGuests=*/false);
      else
        grouper.place(std::move(kernel));
    }
  }
  return std::move(grouper).finish(block.getTerminator());
}
