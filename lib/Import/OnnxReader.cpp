#include "Import/Errors.h"
#include "Import/Model.h"
#include "Import/OnnxFile.h"
#include "tuner/Storage/Files.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"

using namespace tuner;
using namespace tuner::importer;
namespace protobuf = google::protobuf;

template <typename T>
static ArrayRef<T> view(const protobuf::RepeatedField<T> &field) {
  return field.empty() ? ArrayRef<T>() : ArrayRef(field.data(), field.size());
}

template <typename T>
static StringRef viewBytes(const protobuf::RepeatedField<T> &field) {
  return {reinterpret_cast<const char *>(view(field).data()),
          field.size() * sizeof(T)};
}

//===----------------------------------------------------------------------===//
// Metadata
//===----------------------------------------------------------------------===//

/// The numbers of the `metadata_props` fields, which are newer than the schema
/// that we build with.
constexpr int kNodeMetadata = 9;
constexpr int kValueMetadata = 4;
constexpr int kGraphMetadata = 16;
/// So are these.
constexpr int kNodeOverload = 8;
constexpr int kFunctionDefaults = 11;
constexpr int kFunctionOverload = 13;

constexpr StringLiteral kKindKey =
    "pkg.torch.export.graph_signature.InputSpec.kind";

static SmallVector<StringRef>
findFields(const protobuf::UnknownFieldSet &fields, int number) {
  SmallVector<StringRef> found;
  for (int index = 0; index < fields.field_count(); ++index)
    if (const protobuf::UnknownField &field = fields.field(index);
        field.number() == number &&
        field.type() == protobuf::UnknownField::TYPE_LENGTH_DELIMITED)
      found.emplace_back(field.length_delimited());
  return found;
}

/// Takes a string field from the front of an encoded message.
static StringRef takeString(StringRef &message, uint32_t number) {
  constexpr uint32_t kLengthDelimited = 2;
  protobuf::io::CodedInputStream stream(message.bytes_begin(),
                                        static_cast<int>(message.size()));
  uint32_t length = 0;
  if (stream.ReadTag() != (number << 3 | kLengthDelimited) ||
      !stream.ReadVarint32(&length))
    return {};
  StringRef rest = message.drop_front(stream.CurrentPosition());
  message = rest.substr(length);
  return rest.take_front(length);
}

static StringRef findMetadata(const protobuf::UnknownFieldSet &fields,
                              int number, StringRef key) {
  for (StringRef entry : findFields(fields, number))
    if (takeString(entry, 1) == key)
      return takeString(entry, 2);
  return {};
}

/// The strings in a Python list such as `['a', 'b']`.
static SmallVector<StringRef, 8> splitQuoted(StringRef text) {
  SmallVector<StringRef, 8> strings;
  while (text.contains('\'')) {
    auto [string, rest] = text.split('\'').second.split('\'');
    strings.push_back(string);
    text = rest;
  }
  return strings;
}

/// The dynamo exporter lists the modules around a node, and then the node. The
/// TorchScript exporter names it like `/layer1/layer1.0/conv/Conv`, where an
/// item of a container repeats the container's name.
static std::string readScope(const onnx::NodeProto &node) {
  SmallVector<StringRef, 8> scopes = splitQuoted(findMetadata(
      node.unknown_fields(), kNodeMetadata, "pkg.torch.onnx.name_scopes"));
  if (scopes.size() >= 2)
    return scopes[scopes.size() - 2].str();
  StringRef name = node.name();
  if (!name.starts_with('/'))
    return {};
  SmallVector<StringRef> modules;
  for (StringRef module : llvm::split(name.rsplit('/').first, '/')) {
    if (!modules.empty() && module.starts_with(modules.back()) &&
        module.substr(modules.back().size()).starts_with('.'))
      modules.pop_back();
    if (!module.empty())
      modules.push_back(module);
  }
  return llvm::join(modules, ".");
}

static std::vector<StringRef>
readSourceParameters(const onnx::GraphProto &graph) {
  StringRef signature =
      findMetadata(graph.unknown_fields(), kGraphMetadata,
                   "pkg.torch.export.ExportedProgram.graph_signature");
  std::vector<StringRef> names;
  for (StringRef line : llvm::split(signature, '\n'))
    if (StringRef rest = line.split(": PARAMETER target='").second;
        !rest.empty())
      names.push_back(rest.split('\'').first);
  return names;
}

//===----------------------------------------------------------------------===//
// Records
//===----------------------------------------------------------------------===//

TensorRecord importer::readTensor(const onnx::TensorProto &tensor) {
  TensorRecord record{.name = tensor.name(),
                      .element = static_cast<DataType>(tensor.data_type()),
                      .shape = view(tensor.dims())};
  if (tensor.data_location() == onnx::TensorProto::EXTERNAL) {
    TensorRecord::External &external = record.external.emplace();
    for (const onnx::StringStringEntryProto &entry : tensor.external_data()) {
      if (entry.key() == "location")
        external.location = entry.value();
      else if (entry.key() == "offset")
        external.offset = entry.value();
      else if (entry.key() == "length")
        external.length = entry.value();
    }
  } else if (!tensor.raw_data().empty()) {
    record.bytes = tensor.raw_data();
  } else if (record.element == DataType::Float) {
    record.bytes = viewBytes(tensor.float_data());
  } else if (record.element == DataType::Double) {
    record.bytes = viewBytes(tensor.double_data());
  } else if (record.element == DataType::Int64) {
    record.bytes = viewBytes(tensor.int64_data());
  } else {
    record.words = view(tensor.int32_data());
  }
  return record;
}

static AttributeRecord readAttribute(const onnx::AttributeProto &attribute) {
  StringRef name = attribute.name();
  if (!attribute.ref_attr_name().empty())
    return {name, std::monostate(), attribute.ref_attr_name()};
  switch (attribute.type()) {
  case onnx::AttributeProto::INT:
    return {name, attribute.i()};
  case onnx::AttributeProto::FLOAT:
    return {name, attribute.f()};
  case onnx::AttributeProto::STRING:
    return {name, StringRef(attribute.s())};
  case onnx::AttributeProto::INTS:
    return {name, view(attribute.ints())};
  case onnx::AttributeProto::FLOATS:
    return {name, view(attribute.floats())};
  case onnx::AttributeProto::TENSOR:
    return {name, readTensor(attribute.t())};
  default:
    return {name, std::monostate()};
  }
}

static bool isStandardDomain(StringRef domain) {
  return domain.empty() || domain == "ai.onnx";
}

static NodeRecord readNode(const onnx::NodeProto &node) {
  NodeRecord record{.name = node.name(),
                    .op = node.op_type(),
                    .scope = readScope(node),
                    .inputs = {node.input().begin(), node.input().end()},
                    .outputs = {node.output().begin(), node.output().end()}};
  if (!isStandardDomain(node.domain()))
    record.domain = node.domain();
  for (StringRef overload : findFields(node.unknown_fields(), kNodeOverload))
    record.overload = overload;
  if (record.name.empty() && !record.outputs.empty())
    record.name = record.outputs.front();
  for (const onnx::AttributeProto &attribute : node.attribute())
    record.attributes.push_back(readAttribute(attribute));
  return record;
}

static FunctionRecord readFunction(const onnx::FunctionProto &function,
                                   protobuf::Arena &arena) {
  FunctionRecord record{
      {.op = function.name(),
       .domain = isStandardDomain(function.domain()) ? StringRef()
                                                     : function.domain(),
       .inputs = {function.input().begin(), function.input().end()},
       .outputs = {function.output().begin(), function.output().end()}}};
  for (StringRef name :
       findFields(function.unknown_fields(), kFunctionOverload))
    record.signature.overload = name;
  for (StringRef bytes :
       findFields(function.unknown_fields(), kFunctionDefaults)) {
    auto *fallback =
        protobuf::Arena::CreateMessage<onnx::AttributeProto>(&arena);
    require(fallback->ParseFromString(bytes.str()),
            "the function '{0}' has a malformed attribute", function.name());
    record.signature.attributes.push_back(readAttribute(*fallback));
  }
  for (const onnx::NodeProto &node : function.node())
    record.nodes.push_back(readNode(node));
  return record;
}

static InputRecord readInput(const onnx::ValueInfoProto &input) {
  const onnx::TypeProto::Tensor &type = input.type().tensor_type();
  InputRecord record{.name = input.name(),
                     .element = static_cast<DataType>(type.elem_type())};
  for (const onnx::TensorShapeProto::Dimension &axis : type.shape().dim()) {
    record.axes.push_back({.symbol = axis.dim_param()});
    if (axis.has_dim_value() && axis.dim_value() >= 0)
      record.axes.back().size = axis.dim_value();
  }
  return record;
}

static std::vector<InitializerRecord>
readInitializers(const onnx::GraphProto &graph) {
  DenseMap<StringRef, const onnx::ValueInfoProto *> infos;
  for (const auto *list : {&graph.input(), &graph.value_info()})
    for (const onnx::ValueInfoProto &info : *list)
      if (!info.unknown_fields().empty())
        infos[info.name()] = &info;

  std::vector<InitializerRecord> records;
  for (const onnx::TensorProto &tensor : graph.initializer()) {
    InitializerRecord record{readTensor(tensor)};
    if (const onnx::ValueInfoProto *info = infos.lookup(record.name)) {
      record.kind =
          findMetadata(info->unknown_fields(), kValueMetadata, kKindKey);
      record.foldedFrom =
          splitQuoted(findMetadata(info->unknown_fields(), kValueMetadata,
                                   "pkg.onnxscript.optimizer.folded_from"));
    }
    records.push_back(std::move(record));
  }
  return records;
}

onnx::ModelProto &importer::parseOnnx(const std::filesystem::path &path,
                                      protobuf::Arena &arena) {
  storage::MappedFile file(path);
  std::span<const std::byte> bytes = file.getBytes();
  require(std::in_range<int>(bytes.size()),
          "'{0}' is no ONNX model: those are smaller than 2 GiB",
          path.string());
  auto *model = protobuf::Arena::CreateMessage<onnx::ModelProto>(&arena);
  require(model->ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) &&
              model->has_graph() && model->opset_import_size() > 0,
          "'{0}' is no ONNX model, or it is truncated", path.string());
  return *model;
}

/// An export without weights has them as inputs, with the exporter's mark.
static void addInput(const onnx::ValueInfoProto &input, Model &model) {
  InputRecord record = readInput(input);
  StringRef kind =
      findMetadata(input.unknown_fields(), kValueMetadata, kKindKey);
  if (kind != "PARAMETER" && kind != "BUFFER" && kind != "CONSTANT_TENSOR")
    return model.inputs.push_back(std::move(record));
  SmallVector<int64_t> shape;
  for (const InputRecord::Axis &axis : record.axes) {
    if (!axis.size)
      refuse("the input '{0}' is marked as {1}, but has no fixed shape",
             record.name, kind);
    shape.push_back(*axis.size);
  }
  model.initializers.push_back({{.name = record.name,
                                 .element = record.element,
                                 .shape = ArrayRef(shape).copy(model.allocator),
                                 .isAbsent = true},
                                kind});
}

Model importer::readOnnx(const std::filesystem::path &file) {
  auto arena = std::make_shared<protobuf::Arena>();
  const onnx::ModelProto &proto = parseOnnx(file, *arena);
  Model model{.storage = arena};
  model.setPath(file);
  for (const onnx::OperatorSetIdProto &entry : proto.opset_import())
    if (isStandardDomain(entry.domain()))
      model.opset = entry.version();

  const onnx::GraphProto &graph = proto.graph();
  require(graph.sparse_initializer().empty(),
          "'{0}' has sparse initializers, which are not supported",
          file.string());
  model.initializers = readInitializers(graph);
  DenseSet<StringRef> initialized;
  for (const InitializerRecord &initializer : model.initializers)
    require(!initializer.name.empty() &&
                initialized.insert(initializer.name).second,
            "the initializers of '{0}' need distinct names, but one is '{1}'",
            file.string(), initializer.name);
  for (const onnx::ValueInfoProto &input : graph.input()) {
    require(!input.name().empty(), "an input of '{0}' has no name",
            file.string());
    if (!initialized.contains(input.name()))
      addInput(input, model);
  }
  for (const onnx::ValueInfoProto &output : graph.output())
    model.outputs.emplace_back(output.name());
  model.nodes.reserve(graph.node_size());
  for (const onnx::NodeProto &node : graph.node())
    model.nodes.push_back(readNode(node));
  model.sourceParameters = readSourceParameters(graph);

  std::vector<FunctionRecord> functions;
  for (const onnx::FunctionProto &function : proto.functions())
    functions.push_back(readFunction(function, *arena));
  if (!functions.empty())
    inlineFunctions(model, functions);
  return model;
}
