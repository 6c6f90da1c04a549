// Notices when an exporter has changed a model's parameters in ways that keep
// its outputs, but not how it trains.

#include "Import/Errors.h"
#include "Import/Trainability.h"
#include "llvm/ADT/Sequence.h"

using namespace tuner;
using namespace tuner::importer;

namespace {

/// The cases of one kind of damage, of which a warning quotes the first.
class Damage {
public:
  void add(const Twine &description) {
    if (count++ == 0)
      example = description.str();
  }

  void report(StringRef what, std::vector<std::string> &warnings) const {
    if (count == 1)
      warnings.push_back(llvm::formatv("{0}: {1}", what, example));
    else if (count > 1)
      warnings.push_back(
          llvm::formatv("{0}: {1}, and {2} more", what, example, count - 1));
  }

private:
  int64_t count = 0;
  std::string example;
};

struct Findings {
  Damage folded, merged, untied;
};

} // namespace

static void inspectDynamoExport(const Model &model,
                                const DenseSet<StringRef> &learned,
                                Findings &findings) {
  DenseMap<StringRef, SmallVector<StringRef, 1>> holders;
  for (StringRef source : model.sourceParameters)
    holders[source];
  bool isOptimized = false;
  for (const InitializerRecord &initializer : model.initializers) {
    isOptimized |= initializer.kind.empty();
    if (!learned.contains(initializer.name))
      continue;
    holders[initializer.name].push_back(initializer.name);
    for (StringRef source : initializer.foldedFrom) {
      auto known = holders.find(source);
      if (known == holders.end() || source == initializer.name)
        continue;
      known->second.push_back(initializer.name);
      findings.folded.add("'" + initializer.name + "' for '" + source + "'");
    }
  }
  for (StringRef source : model.sourceParameters) {
    ArrayRef<StringRef> names = holders[source];
    // An intact export also has a tied weight under only one of its names.
    if (names.empty() && isOptimized)
      findings.merged.add("'" + source + "'");
    if (names.size() > 1)
      findings.untied.add("'" + names[0] + "' and '" + names[1] + "'");
  }
}

/// Compares the first row of one matrix with the first column of another.
static bool looksTransposed(const TensorRecord &matrix,
                            const TensorRecord &other, TensorReader &reader) {
  if (matrix.element != other.element ||
      !llvm::equal(matrix.shape, llvm::reverse(other.shape)))
    return false;
  std::optional<storage::TensorView> rows = reader.readIfPresent(matrix);
  std::optional<storage::TensorView> columns = reader.readIfPresent(other);
  if (!rows || !columns || rows->bytes.empty())
    return false;
  int64_t width = storage::sizeOf(rows->type.element);
  return llvm::all_of(llvm::seq(matrix.shape[1]), [&](int64_t index) {
    return std::ranges::equal(
        rows->bytes.subspan(index * width, width),
        columns->bytes.subspan(index * matrix.shape[0] * width, width));
  });
}

static void inspectTorchScriptExport(const Model &model,
                                     const DenseSet<StringRef> &learned,
                                     TensorReader &reader, Findings &findings) {
  // Each embedding is compared with each folded matrix.
  constexpr size_t kMaxEmbeddings = 16;
  DenseSet<StringRef> gathered;
  for (const NodeRecord &node : model.nodes) {
    if (node.inputs.empty() || !learned.contains(node.inputs[0]))
      continue;
    if (node.op == "Gather" && gathered.size() < kMaxEmbeddings)
      gathered.insert(node.inputs[0]);
    // An initializer that equals another becomes an Identity under its name.
    if (node.op == "Identity" && !node.outputs.empty() &&
        node.outputs[0].contains('.') && !isGeneratedName(node.outputs[0]))
      findings.merged.add("'" + node.outputs[0] + "'");
  }
  SmallVector<const TensorRecord *> embeddings;
  for (const InitializerRecord &initializer : model.initializers)
    if (gathered.contains(initializer.name) && initializer.shape.size() == 2)
      embeddings.push_back(&initializer);

  for (const InitializerRecord &initializer : model.initializers) {
    if (!isGeneratedName(initializer.name) ||
        !learned.contains(initializer.name))
      continue;
    findings.folded.add("'" + initializer.name + "'");
    for (const TensorRecord *embedding : embeddings)
      if (looksTransposed(*embedding, initializer, reader))
        findings.untied.add("'" + embedding->name + "' and '" +
                            initializer.name + "'");
  }
}

std::vector<std::string>
importer::describeExportDamage(const Model &model,
                               const DenseSet<StringRef> &learned,
                               TensorReader &reader) {
  Findings findings;
  if (model.sourceParameters.empty())
    inspectTorchScriptExport(model, learned, reader, findings);
  else
    inspectDynamoExport(model, learned, findings);

  std::vector<std::string> warnings;
  findings.folded.report("the exporter folded parameters into new "
                         "initializers, which train in their place",
                         warnings);
  findings.merged.report("parameters have no initializer of their own; unless "
                         "they are tied, the exporter merged or dropped them",
                         warnings);
  findings.untied.report("the exporter untied a parameter, whose copies will "
                         "train apart",
                         warnings);
  return warnings;
}
