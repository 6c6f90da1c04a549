// Writes a model back, with trained weights and for inference.

#include "Import/Errors.h"
#include "Import/OnnxFile.h"
#include "Import/Types.h"
#include "Import/Weights.h"
#include "tuner/Import/Onnx.h"
#include "llvm/Support/Endian.h"

using namespace tuner;
using namespace tuner::importer;
namespace fs = std::filesystem;
using storage::ElementType;
using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

void tuner::checkOnnxTemplate(const fs::path &model,
                              ArrayRef<std::string> weights) {
  require(model.extension() != ".json",
          "a Paddle model can be saved as .safetensors only");
  Model source = readOnnx(model);
  TensorReader reader(source);
  DenseSet<StringRef> names;
  DenseSet<StringRef> replaced(weights.begin(), weights.end());
  for (const InitializerRecord &initializer : source.initializers) {
    names.insert(initializer.name);
    if (initializer.external && !replaced.contains(initializer.name))
      reader.read(initializer);
  }
  for (const std::string &name : weights)
    require(names.contains(name),
            "cannot save into a copy of '{0}', which has no weight '{1}'",
            model.string(), name);
}

/// Later outputs, the running statistics, become what goes in.
static void freezeNorm(onnx::NodeProto &norm, Nodes &nodes) {
  for (onnx::AttributeProto &attribute : *norm.mutable_attribute())
    if (attribute.name() == "training_mode") {
      attribute.clear_ref_attr_name();
      attribute.set_i(0);
    }
  while (norm.output_size() > 1) {
    int index = norm.output_size() - 1;
    if (int input = 4 - (index % 2);
        !norm.output(index).empty() && input < norm.input_size()) {
      onnx::NodeProto &copy = *nodes.Add();
      copy.set_op_type("Identity");
      copy.add_input(norm.input(input));
      copy.add_output(norm.output(index));
    }
    norm.mutable_output()->RemoveLast();
  }
}

static void leaveTrainingMode(Nodes &nodes) {
  Nodes rewritten;
  for (onnx::NodeProto &node : nodes) {
    if (node.op_type() == "Dropout" && node.input_size() == 3)
      node.mutable_input()->RemoveLast();
    if (node.op_type() == "BatchNormalization")
      freezeNorm(node, rewritten);
    *rewritten.Add() = std::move(node);
  }
  nodes = std::move(rewritten);
}

static void embedConstants(Nodes &nodes, TensorReader &reader) {
  for (onnx::NodeProto &node : nodes) {
    for (onnx::AttributeProto &attribute : *node.mutable_attribute()) {
      if (attribute.t().data_location() != onnx::TensorProto::EXTERNAL)
        continue;
      onnx::TensorProto &tensor = *attribute.mutable_t();
      std::span<const std::byte> bytes = reader.read(readTensor(tensor)).bytes;
      tensor.set_raw_data(bytes.data(), bytes.size());
      tensor.clear_data_location();
      tensor.clear_external_data();
    }
  }
}

/// What the runtime holds of a tensor, in the element type of the model's.
static std::string_view narrow(const storage::TensorView &view,
                               const TensorRecord &record, Model &model) {
  ElementType stored = getStoredElement(record.element);
  require(ArrayRef(view.type.shape) == record.shape,
          "'{0}' has another shape in '{1}'", record.name, model.path.string());
  const auto *wide = reinterpret_cast<const char *>(view.bytes.data());
  if (view.type.element == stored)
    return {wide, view.bytes.size()};
  require(sizeOf(view.type.element) == 4 && sizeOf(stored) < 4 &&
              isFloat(record.element) ==
                  (view.type.element == ElementType::F32),
          "'{0}' has another type in '{1}'", record.name, model.path.string());

  size_t count = view.bytes.size() / 4;
  size_t width = sizeOf(stored);
  char *bytes = model.allocator.Allocate<char>(count * width);
  for (size_t index = 0; index < count; ++index) {
    uint64_t bits = llvm::support::endian::read32le(wide + (4 * index));
    if (isFloat(record.element)) {
      APFloat number(APFloat::IEEEsingle(), APInt(32, bits));
      bool losesInfo = false;
      number.convert(stored == ElementType::F16 ? APFloat::IEEEhalf()
                                                : APFloat::BFloat(),
                     APFloat::rmNearestTiesToEven, &losesInfo);
      bits = number.bitcastToAPInt().getZExtValue();
    }
    std::memcpy(bytes + (index * width), &bits, width);
  }
  return {bytes, count * width};
}

static void placeExternally(onnx::TensorProto &tensor, const fs::path &file,
                            size_t offset, size_t length) {
  tensor.set_data_location(onnx::TensorProto::EXTERNAL);
  for (auto [key, value] : {std::pair("location", file.filename().string()),
                            std::pair("offset", std::to_string(offset)),
                            std::pair("length", std::to_string(length))}) {
    onnx::StringStringEntryProto &entry = *tensor.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
}

void tuner::saveOnnx(const fs::path &model, const storage::TensorViews &weights,
                     const fs::path &output, int64_t externalBytes) {
  // Runtimes read shapes and axes before they look at other files.
  constexpr size_t kLeastExternal = 1024;
  Model source = readOnnx(model);
  TensorReader reader(source);
  google::protobuf::Arena arena;
  onnx::ModelProto &proto = parseOnnx(model, arena);
  onnx::GraphProto &graph = *proto.mutable_graph();
  SmallVector<Nodes *> bodies = {graph.mutable_node()};
  for (onnx::FunctionProto &function : *proto.mutable_functions())
    bodies.push_back(function.mutable_node());
  for (Nodes *nodes : bodies) {
    leaveTrainingMode(*nodes);
    embedConstants(*nodes, reader);
  }

  // The records are in the order of the initializers, before absent ones.
  SmallVector<std::pair<onnx::TensorProto *, std::string_view>> contents;
  DenseSet<StringRef> wereInputs;
  int64_t total = 0;
  for (auto [index, record] : llvm::enumerate(source.initializers)) {
    auto trained = weights.find(record.name.str());
    if (trained == weights.end() && !record.external)
      continue;
    std::string_view bytes =
        narrow(trained == weights.end() ? reader.read(record) : trained->second,
               record, source);
    onnx::TensorProto *tensor =
        record.isAbsent ? graph.add_initializer()
                        : graph.mutable_initializer(static_cast<int>(index));
    tensor->Clear();
    tensor->set_name(record.name.str());
    tensor->set_data_type(static_cast<int32_t>(record.element));
    tensor->mutable_dims()->Add(record.shape.begin(), record.shape.end());
    contents.emplace_back(tensor, bytes);
    total += std::ssize(bytes);
    if (record.isAbsent)
      wereInputs.insert(record.name);
  }
  for (int index = graph.input_size(); index-- > 0;)
    if (wereInputs.contains(graph.input(index).name())) {
      *graph.add_value_info() = graph.input(index);
      graph.mutable_input()->DeleteSubrange(index, 1);
    }

  fs::path dataFile = output.string() + ".data";
  std::vector<std::string_view> pieces;
  size_t offset = 0;
  for (auto [tensor, bytes] : contents) {
    if (total < externalBytes || bytes.size() < kLeastExternal) {
      tensor->set_raw_data(bytes.data(), bytes.size());
      continue;
    }
    placeExternally(*tensor, dataFile, offset, bytes.size());
    offset += pieces.emplace_back(bytes).size();
  }
  std::string encoded;
  require(proto.SerializeToString(&encoded),
          "cannot write '{0}', which would have more than 2 GiB",
          output.string());
  std::array<std::string_view, 1> whole = {encoded};
  std::array<storage::FileContent, 2> files = {
      {{dataFile, pieces}, {output, whole}}};
  storage::writeFiles(std::span(files).last(pieces.empty() ? 1 : 2));
}
