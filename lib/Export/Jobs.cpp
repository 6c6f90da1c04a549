// The slots and jobs of a plan as JSON, for a runtime that does not read MLIR.

#include "tuner/Export/Linalg.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace tuner;
namespace json = llvm::json;

constexpr int64_t kJobsVersion = 1;

static json::Value describe(SplitAttr split) {
  return json::Object{{"axis", split.getAxis()},
                      {"units", split.getUnits()},
                      {"segments", json::Array(split.getSegments())}};
}

static json::Value describe(SlotOp slot, SymbolTable &symbols) {
  RankedTensorType type = slot.getTensorType();
  json::Object fields{
      {"kind", stringifySlotKind(slot.getKind())},
      {"lifetime", stringifyLifetime(slot.getLifetime())},
      {"type", llvm::formatv("{0}", type.getElementType()).str()},
      {"shape", json::Array(type.getShape())}};
  if (auto stream = dyn_cast_or_null<IntegerAttr>(slot.getLabelAttr()))
    fields["stream"] = stream.getInt();
  else if (slot.getLabelAttr())
    fields["name"] = json::fixUTF8(slot.getLabelText());
  if (FloatAttr initial = slot.getInitialAttr())
    fields["initial"] = initial.getValueAsDouble();
  if (FlatSymbolRefAttr symbol = slot.getParameterSymbol())
    if (SplitAttr split =
            symbols.lookup<ParameterOp>(symbol.getAttr()).getSplitAttr())
      fields["split"] = describe(split);
  if (slot.getSharded())
    fields["sharded"] = true;
  return fields;
}

static json::Value describe(StageOp stage, SymbolTable &symbols) {
  json::Array slots;
  json::Array bindings;
  json::Array jobs;
  DenseMap<Value, size_t> numbers;
  auto list = [&](ValueRange values) {
    return json::Array(llvm::map_range(
        values, [&](Value value) { return numbers.at(value); }));
  };
  auto addJob = [&](auto op, json::Object fields) {
    if (std::optional<int64_t> microBatch = op.getMicroBatch())
      fields["micro_batch"] = *microBatch;
    jobs.push_back(std::move(fields));
  };
  for (Operation &op : *stage.getBody())
    TypeSwitch<Operation *>(&op)
        .Case([&](SlotOp slot) {
          numbers[slot] = slots.size();
          slots.push_back(describe(slot, symbols));
        })
        .Case([&](BindOp bind) {
          numbers[bind] = bindings.size();
          bindings.push_back(
              json::Object{{"kind", stringifyJobKind(bind.getKind())},
                           {"function", json::fixUTF8(bind.getCallee())},
                           {"reads", list(bind.getReads())},
                           {"writes", list(bind.getWrites())},
                           {"accumulates", list(bind.getAccumulates())}});
        })
        .Case([&](JobOp job) {
          addJob(job, json::Object{{"run", numbers.at(job.getBinding())}});
        })
        .Case<SendOp, ReceiveOp>([&](auto transfer) {
          addJob(transfer, json::Object{{op.getName().stripDialect().str(),
                                         list(transfer.getSlots())},
                                        {"peer", transfer.getPeer()},
                                        {"channel", transfer.getChannel()}});
        });
  return json::Object{{"slots", std::move(slots)},
                      {"bindings", std::move(bindings)},
                      {"jobs", std::move(jobs)}};
}

LogicalResult tuner::exportJobs(PlanOp plan, raw_ostream &stream) {
  SymbolTable symbols(plan.getParentOp());
  json::Array stages;
  for (StageOp stage : plan.getOps<StageOp>())
    stages.push_back(describe(stage, symbols));
  MeshAttr mesh = plan.getRanks();
  stream << json::Object{{"version", kJobsVersion},
                         {"micro_batches", plan.getMicroBatches()},
                         {"mesh", json::Object{{"data", mesh.getData()},
                                               {"sharding", mesh.getSharding()},
                                               {"tensor", mesh.getTensor()}}},
                         {"stages", std::move(stages)}}
         << '\n';
  return success();
}
