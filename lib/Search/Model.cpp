#include "Search/Model.h"

#include "Search/Decoder.h"
#include "mlir/IR/Verifier.h"
#include "tuner/IR/Shapes.h"

#include <numeric>

using namespace tuner;
using namespace tuner::search;

static int64_t countParameters(ModuleOp module) {
  int64_t count = 0;
  for (auto parameter : module.getOps<ParameterOp>())
    if (!parameter.getFrozen())
      count += cast<ShapedType>(parameter.getType()).getNumElements();
  return count;
}

FailureOr<std::unique_ptr<Model>> Model::fromShape(const ModelShape &shape,
                                                   MLIRContext &context) {
  auto build = [shape, &context](int64_t layers, int64_t rows) {
    ModelShape shortened = shape;
    shortened.layers = layers;
    return buildDecoder(shortened, rows, context);
  };
  int64_t ends = countParameters(*build(0, 1));
  ModelFacts facts{ends +
                       (shape.layers * (countParameters(*build(1, 1)) - ends)),
                   shape.layers, shape.heads, shape.kvHeads, shape.tokens};
  // It takes two blocks to see that they repeat.
  auto source = [=, &context](int64_t rows) -> FailureOr<Sample> {
    constexpr double kMaxElements = 0x1p47;
    int64_t widest =
        std::max({shape.hidden, shape.ffnHidden, shape.vocabulary,
                  3 * shape.heads * shape.headSize,
                  shape.hasFlashAttention ? 1 : shape.heads * shape.tokens});
    if (static_cast<double>(rows * shape.tokens) * static_cast<double>(widest) >
        kMaxElements)
      return emitError(UnknownLoc::get(&context))
             << "a micro-batch of " << rows << " rows of " << shape.tokens
             << " tokens is too large: a tensor would have over 2^47 elements";
    OwningOpRef<ModuleOp> module = build(2, rows);
    if (failed(verify(*module)))
      return failure();
    Sample sample = Sample::take(std::move(module));
    for (Sample::Part &part : sample.parts)
      part.repeats = part.isBlock ? shape.layers : 1;
    return sample;
  };
  return {std::make_unique<SampledModel>(source, facts)};
}

FailureOr<std::unique_ptr<Model>>
Model::fromOnnx(const std::filesystem::path &path, const ImportOptions &options,
                MLIRContext &context) {
  auto import = [path, options, &context](std::optional<int64_t> rows) {
    ImportOptions bound = options;
    bound.microBatchSize = rows;
    return importOnnx(path, bound, context);
  };
  std::optional<int64_t> fixedRows;
  try {
    fixedRows = readFixedRows(path);
  } catch (const storage::Error &error) {
    return emitError(FileLineColLoc::get(&context, path.string(), 0, 0),
                     error.what());
  }
  int64_t rows = fixedRows.value_or(1);
  OwningOpRef<ModuleOp> module = import(rows);
  if (!module)
    return failure();
  ModelFacts facts{.parameters = countParameters(*module),
                   .fixedRows = fixedRows};
  module->walk([&](AttentionOp attention) {
    ArrayRef<int64_t> query = shapeOf(attention.getQuery());
    facts.tokens = std::max(facts.tokens, query[1]);
    facts.heads = std::gcd(facts.heads, query[2]);
    facts.kvHeads = std::gcd(facts.kvHeads, shapeOf(attention.getKey())[2]);
  });
  Sample first = Sample::take(std::move(module));
  for (Sample::Part part : first.parts)
    facts.layers += part.isBlock ? part.repeats : 0;

  auto model = std::make_unique<SampledModel>(
      [import](int64_t rows) -> FailureOr<Sample> {
        if (OwningOpRef<ModuleOp> module = import(rows))
          return Sample::take(std::move(module));
        return failure();
      },
      facts);
  model->samples.emplace(rows, std::move(first));
  return {std::move(model)};
}

const Workload *SampledModel::getWorkload(int64_t rows,
                                          const Variant &variant) {
  if (auto known = workloads.find({rows, variant}); known != workloads.end())
    return &known->second;
  if (!samples.contains(rows)) {
    FailureOr<Sample> sample = source(rows);
    if (failed(sample))
      return nullptr;
    samples.emplace(rows, std::move(*sample));
  }
  FailureOr<Workload> workload = Workload::measure(samples.at(rows), variant);
  if (failed(workload))
    return nullptr;
  return &(workloads[{rows, variant}] = std::move(*workload));
}

const planning::Schedule &
SampledModel::getSchedule(const planning::NamedSchedule &named,
                          const planning::PipelineShape &shape) {
  planning::Schedule &schedule =
      schedules[{named.name, shape.stages, shape.chunks, shape.microBatches}];
  if (schedule.empty())
    schedule = named.generate(shape);
  return schedule;
}
