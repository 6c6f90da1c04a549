#include "Analysis/Timeline.h"

#include "tuner/Runtime/Executable.h"

#include <map>

using namespace tuner;

namespace {

/// Follows a stage through one step. Each launch and each other event takes one
/// unit of time.
class TimelineBuilder {
public:
  TimelineBuilder(StageOp stage, const SymbolTable &symbols,
                  Libraries libraries)
      : stage(stage), symbols(symbols), libraries(libraries) {}

  FailureOr<Timeline> build() && {
    for (SlotOp slot : stage.getOps<SlotOp>())
      if (slot.getLifetime() == Lifetime::Persistent)
        timeline.residents.emplace_back(slot, memory.getSlot(slot, {}));
    for (Operation &op : *stage.getBody()) {
      if (auto job = dyn_cast<JobOp>(op); job && failed(addJob(job)))
        return failure();
      if (auto send = dyn_cast<SendOp>(op)) {
        load(send.getSlots(), send.getMicroBatch());
        addTransfer(send);
      }
      if (auto receive = dyn_cast<ReceiveOp>(op))
        addTransfer(receive);
    }
    finishIf([](const Pending &) { return true; });
    reportResults();
    orderEvents();

    std::optional<planning::ArenaLayout> arena =
        memory.layOut(runtime::kAlignment);
    if (!arena)
      return emitError(stage.getLoc(), "stage ")
             << stage.getIndex() << " needs more memory than can be addressed";
    timeline.arena = std::move(*arena);
    timeline.preloaded = memory.getPreloaded();
    timeline.pieces = std::move(memory).takePieces();
    return std::move(timeline);
  }

private:
  using Id = Timeline::Id;

  struct Pending {
    Timeline::Start start;
    ExchangeOp op;
    SmallVector<Id> ids;
  };

  void finishIf(function_ref<bool(const Pending &)> isDue) {
    llvm::erase_if(pending, [&](const Pending &each) {
      if (!isDue(each))
        return false;
      for (Id id : each.ids) {
        memory.use(id, std::ssize(events));
        busy.erase(id);
      }
      events.emplace_back(Timeline::Finish{each.start.job, each.start.launch});
      return true;
    });
  }

  /// Finishes the collectives that have a hold on any of `ids`.
  void release(ArrayRef<Id> ids) {
    for (Id id : ids)
      if (auto holder = busy.find(id); holder != busy.end())
        finishIf([start = holder->second](const Pending &each) {
          return each.start.job == start.job &&
                 each.start.launch == start.launch;
        });
  }

  void add(Timeline::Event event, ArrayRef<Id> ids) {
    release(ids);
    for (Id id : ids)
      memory.use(id, std::ssize(events));
    events.push_back(std::move(event));
  }

  void start(Pending collective, BindOp binding) {
    if (binding.runsPerMicroBatch())
      finishIf([&](Pending other) {
        return other.start.job == collective.start.job &&
               other.op.getKind() == collective.op.getKind() &&
               other.op.getAxes() == collective.op.getAxes();
      });
    release(collective.ids);
    int64_t time = std::ssize(events);
    if (binding.getKind() == JobKind::Synchronize) {
      time = 0;
      for (Id id : collective.ids)
        time = std::max(time, memory.getLastUse(id) + 1);
    }
    for (Id id : collective.ids) {
      memory.use(id, time);
      busy[id] = collective.start;
    }
    starts.emplace(time, collective.start);
    pending.push_back(std::move(collective));
  }

  /// Puts each start before the event of its time, and joins runs of launches.
  void orderEvents() {
    std::vector<Timeline::Event> &ordered = timeline.events;
    auto next = starts.begin();
    for (auto [time, event] : llvm::enumerate(events)) {
      for (; next != starts.end() && std::cmp_equal(next->first, time); ++next)
        ordered.emplace_back(next->second);
      const auto *launches = std::get_if<Timeline::Launches>(&event);
      auto *last = ordered.empty()
                       ? nullptr
                       : std::get_if<Timeline::Launches>(&ordered.back());
      if (launches && last && last->job == launches->job &&
          last->end == launches->begin)
        last->end = launches->end;
      else
        ordered.push_back(std::move(event));
    }
  }

  template <typename Op>
  void addTransfer(Op op) {
    SmallVector<Id> ids;
    for (Value slot : op.getSlots())
      ids.push_back(
          memory.getSlot(slot.getDefiningOp<SlotOp>(), op.getMicroBatch()));
    add(Timeline::Transfer{op, ids}, ids);
  }

  /// Has the runtime fill the slots that are about to be read.
  void load(ValueRange slots, std::optional<int64_t> microBatch) {
    for (Value value : slots) {
      auto slot = value.getDefiningOp<SlotOp>();
      if (!microBatch || !slot.isPrefilled() ||
          memory.isInUse(slot, microBatch))
        continue;
      Id id = memory.getSlot(slot, microBatch);
      add(Timeline::Load{slot, *microBatch, id}, id);
    }
  }

  void report(ArrayRef<SlotOp> slots) {
    if (!reported.insert(slots.front()).second)
      return;
    SmallVector<Id, 2> ids;
    for (SlotOp slot : slots)
      ids.push_back(memory.getSlot(slot, {}));
    add(Timeline::Report{slots.front(), ids}, ids);
  }

  void reportResults() {
    SlotOp loss;
    SlotOp count;
    for (SlotOp slot : stage.getOps<SlotOp>()) {
      if (slot.getKind() == SlotKind::Gradient ||
          slot.getKind() == SlotKind::Overflow)
        report(slot);
      loss = slot.getKind() == SlotKind::Loss ? slot : loss;
      count = slot.getKind() == SlotKind::Count ? slot : count;
    }
    if (loss)
      report({loss, count});
  }

  /// A binding has one routine for its first job, which sets the accumulators,
  /// and one for the later jobs, which add to them.
  const Routine *getRoutine(BindOp binding) {
    DenseSet<Value> started;
    std::vector<bool> variant;
    for (Value slot : binding.getAccumulates()) {
      variant.push_back(memory.isInUse(slot.getDefiningOp<SlotOp>(), {}));
      if (variant.back())
        started.insert(slot);
    }
    const Routine *&known = routines[binding][variant];
    if (known)
      return known;
    FailureOr<Routine> routine = Routine::build(
        binding, symbols.lookup<SubprogramOp>(binding.getCallee()), started,
        libraries);
    if (failed(routine))
      return nullptr;
    timeline.routines.push_back(std::make_unique<Routine>(std::move(*routine)));
    known = timeline.routines.back().get();
    return known;
  }

  LogicalResult addJob(JobOp op) {
    BindOp binding = op.getBindOp();
    const Routine *routine = getRoutine(binding);
    if (!routine)
      return failure();
    if (binding.getKind() == JobKind::Optimizer)
      for (Value value : binding.getReads())
        if (auto slot = value.getDefiningOp<SlotOp>();
            slot.getKind() == SlotKind::Gradient)
          report(slot);
    load(binding.getReads(), op.getMicroBatch());

    size_t number = timeline.jobs.size();
    Timeline::Job &job = timeline.jobs.emplace_back(op, routine);
    for (const Buffer &buffer : routine->getBuffers())
      job.buffers.push_back(memory.getBuffer(buffer, op.getMicroBatch()));
    for (size_t launch : llvm::seq<size_t>(routine->countLaunches())) {
      auto ids =
          llvm::map_to_vector(routine->getOperands(launch),
                              [&](size_t index) { return job.buffers[index]; });
      if (ExchangeOp exchange = routine->getExchange(launch))
        start({{number, launch}, exchange, std::move(ids)}, binding);
      else
        add(Timeline::Launches{number, launch, launch + 1}, ids);
    }
    if (binding.runsPerMicroBatch())
      finishIf([&](const Pending &each) { return each.start.job == number; });
    return success();
  }

  StageOp stage;
  const SymbolTable &symbols;
  Libraries libraries;
  Timeline timeline;
  StageMemory memory;
  /// The event of each time, but for the starts, which take none.
  std::vector<Timeline::Event> events;
  std::multimap<int64_t, Timeline::Start> starts;
  std::vector<Pending> pending;
  /// The collective that has a hold on each piece of memory.
  DenseMap<Id, Timeline::Start> busy;
  DenseSet<Operation *> reported;
  DenseMap<Operation *, std::map<std::vector<bool>, const Routine *>> routines;
};

} // namespace

FailureOr<Timeline> Timeline::build(StageOp stage, const SymbolTable &symbols,
                                    Libraries libraries) {
  return TimelineBuilder(stage, symbols, libraries).build();
}
