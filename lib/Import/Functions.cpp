// Inlines a model's local functions.

#include "Import/Errors.h"
#include "Import/Model.h"
#include "llvm/ADT/DenseMap.h"

using namespace tuner;
using namespace tuner::importer;

constexpr size_t kMaxDepth = 64;
/// Of the nodes that calls make, with their inputs, outputs and attributes.
constexpr size_t kMaxParts = size_t{1} << 22;

/// The attribute with its value filled in, or nothing if the call has none.
static std::optional<AttributeRecord> resolve(const AttributeRecord &attribute,
                                              const NodeRecord &call,
                                              const FunctionRecord &function) {
  if (attribute.reference.empty())
    return attribute;
  for (const AttributeRecord &given : llvm::concat<const AttributeRecord>(
           call.attributes, function.signature.attributes))
    if (given.name == attribute.reference)
      return AttributeRecord{attribute.name, given.value};
  return std::nullopt;
}

namespace {

class Inliner {
public:
  Inliner(Model &model, ArrayRef<FunctionRecord> records) : model(model) {
    for (const FunctionRecord &function : records)
      functions[getKey(function.signature)] = &function;
  }

  void add(NodeRecord node, size_t depth) {
    const FunctionRecord *function = functions.lookup(getKey(node));
    if (!function)
      return model.nodes.push_back(std::move(node));
    require(depth < kMaxDepth,
            "the function '{0}' calls itself, or calls nest more than {1} deep",
            node.op, kMaxDepth);
    require(node.inputs.size() <= function->signature.inputs.size() &&
                node.outputs.size() <= function->signature.outputs.size(),
            "node '{0}' has more inputs or outputs than the function '{1}'",
            node.name, node.op);
    expand(node, *function, depth);
  }

private:
  using Key = std::tuple<StringRef, StringRef, StringRef>;
  static Key getKey(const NodeRecord &node) {
    return {node.domain, node.op, node.overload};
  }

  void charge(const NodeRecord &node, const NodeRecord &call) {
    parts += 1 + node.inputs.size() + node.outputs.size() +
             (node.attributes.size() * (1 + (call.attributes.size() / 8))) +
             ((node.scope.size() + call.scope.size()) / 64);
    require(parts <= kMaxParts,
            "its functions expand to more than {0} nodes and operands",
            kMaxParts);
  }

  void expand(const NodeRecord &call, const FunctionRecord &function,
              size_t depth) {
    charge(function.signature, call);
    DenseMap<StringRef, StringRef> names = {{"", ""}};
    for (auto [index, formal] : llvm::enumerate(function.signature.inputs))
      names[formal] = index < call.inputs.size() ? call.inputs[index] : "";
    auto rename = [&](StringRef &local) {
      auto [entry, isNew] = names.try_emplace(local);
      if (isNew)
        entry->second = model.save(
            llvm::formatv("{0} (local {1})", local.take_front(64), values++)
                .str());
      local = entry->second;
    };
    for (const NodeRecord &original : function.nodes) {
      charge(original, call);
      NodeRecord node = original;
      node.name = call.name;
      if (!call.scope.empty())
        node.scope = call.scope;
      llvm::for_each(node.inputs, rename);
      llvm::for_each(node.outputs, rename);
      node.attributes.clear();
      for (const AttributeRecord &attribute : original.attributes)
        if (auto resolved = resolve(attribute, call, function))
          node.attributes.push_back(*resolved);
      add(std::move(node), depth + 1);
    }
    for (auto [actual, formal] :
         llvm::zip(call.outputs, function.signature.outputs)) {
      NodeRecord copy{.name = call.name,
                      .op = "Identity",
                      .scope = call.scope,
                      .inputs = {formal},
                      .outputs = {actual}};
      rename(copy.inputs.front());
      model.nodes.push_back(std::move(copy));
    }
  }

  Model &model;
  DenseMap<Key, const FunctionRecord *> functions;
  size_t parts = 0, values = 0;
};

} // namespace

void importer::inlineFunctions(Model &model,
                               ArrayRef<FunctionRecord> functions) {
  Inliner inliner(model, functions);
  for (NodeRecord &node : std::exchange(model.nodes, {}))
    inliner.add(std::move(node), 0);
}
