#include "Import/Inputs.h"

#include "Import/Errors.h"
#include "Import/Types.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace tuner;
using namespace tuner::importer;

using Bindings = DenseMap<StringRef, int64_t>;

static Bindings bindSymbols(const Model &model, const ImportOptions &options) {
  llvm::SetVector<StringRef> symbols;
  for (const InputRecord &input : model.inputs)
    for (const InputRecord::Axis &axis : input.axes)
      if (!axis.symbol.empty())
        symbols.insert(axis.symbol);

  Bindings sizes;
  for (const auto &[name, size] : options.dims) {
    require(symbols.contains(name),
            "--dim={0}={1} names no axis; the inputs' symbolic axes are [{2}]",
            name, size, llvm::join(symbols, ", "));
    sizes[name] = size;
  }
  if (options.microBatchSize)
    for (const InputRecord &input : model.inputs)
      if (!input.axes.empty() && !input.axes.front().symbol.empty())
        sizes.try_emplace(input.axes.front().symbol, *options.microBatchSize);
  return sizes;
}

static Shape bindShape(const InputRecord &input, const Bindings &sizes,
                       std::optional<int64_t> rows) {
  require(!input.axes.empty(),
          "it must be a tensor whose leading axis holds the rows of a batch");
  Shape shape;
  for (auto [index, axis] : llvm::enumerate(input.axes)) {
    if (axis.size) {
      shape.push_back(*axis.size);
    } else if (auto bound = sizes.find(axis.symbol); bound != sizes.end()) {
      shape.push_back(bound->second);
    } else if (index == 0) {
      if (!rows)
        refuse("its leading axis has no size; set --micro-batch-size=N");
      shape.push_back(*rows);
    } else if (axis.symbol.empty()) {
      refuse("axis {0} has neither a size nor a name for --dim=NAME=N", index);
    } else {
      refuse("axis '{0}' has no size; set --dim={0}=N", axis.symbol);
    }
  }
  require(shape[0] > 0, "it must have one or more rows");
  if (rows && shape[0] != *rows)
    refuse("its batch size is fixed at {0}, which contradicts "
           "--micro-batch-size={1}",
           shape[0], *rows);
  checkShape(shape);
  return shape;
}

SmallVector<RankedTensorType> importer::bindInputs(const Model &model,
                                                   const ImportOptions &options,
                                                   MLIRContext *context) {
  require(!model.inputs.empty(), "the graph has no input to train on");
  Bindings sizes = bindSymbols(model, options);
  SmallVector<RankedTensorType> types;
  for (const InputRecord &input : model.inputs) {
    try {
      Shape shape = bindShape(input, sizes, options.microBatchSize);
      types.push_back(
          RankedTensorType::get(shape, convertElement(input.element, context)));
      require(shape[0] == types.front().getDimSize(0),
              "it has {0} rows, but '{1}' has {2}", shape[0],
              model.inputs.front().name, types.front().getDimSize(0));
    } catch (const storage::Error &error) {
      refuse("input '{0}': {1}", input.name, error.what());
    }
  }
  return types;
}

std::optional<int64_t> tuner::readFixedRows(const std::filesystem::path &path) {
  Model model = readOnnx(path);
  if (model.inputs.empty() || model.inputs.front().axes.empty())
    return std::nullopt;
  return model.inputs.front().axes.front().size;
}
