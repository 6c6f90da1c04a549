// Reads the two files that paddle.jit.save writes: a program in JSON, and the
// parameters in order of their names, without those.

#include "Import/Paddle/Call.h"
#include "Import/Types.h"
#include "Storage/Bytes.h"
#include "tuner/Storage/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/LEB128.h"

#include <set>

using namespace tuner;
using namespace tuner::importer;
using namespace tuner::importer::paddle;
namespace fs = std::filesystem;

constexpr size_t kMaxProgramBytes = size_t{1} << 28;
constexpr int kMaxNesting = 64;
/// That which the translations are written for.
constexpr int64_t kOpset = 24;

static Json parseProgram(const fs::path &path) {
  storage::MappedFile file(path);
  std::span<const std::byte> bytes = file.getBytes();
  require(bytes.size() <= kMaxProgramBytes, "'{0}' is larger than 256 MiB",
          path.string());
  Json program = Json::parse(
      std::string_view(reinterpret_cast<const char *>(bytes.data()),
                       bytes.size()),
      [&](int depth, Json::parse_event_t, Json &) {
        require(depth <= kMaxNesting, "'{0}' nests more than {1} levels deep",
                path.string(), kMaxNesting);
        return true;
      },
      /*allow_exceptions=*/false);
  require(program.is_object() && program.contains("base_code") &&
              program.contains("program"),
          "'{0}' is no program of Paddle 3, or it is truncated", path.string());
  return program;
}

static DataType readElement(const Json &result) {
  return parseElement(result.at("TT").at("D").at(0).at("#").get<std::string>());
}

static Operand addParameter(const Json &record, Model &model) {
  Operand operand{model.save(record.at("A").at(3).get<std::string>()),
                  readShape(record.at("O"))};
  InitializerRecord parameter{
      {.name = operand.name,
       .element = readElement(record.at("O")),
       .shape = ArrayRef(operand.shape).copy(model.allocator),
       .isAbsent = true}};
  require(!operand.name.empty(), "it has no name");
  checkShape(parameter.shape);
  // Whether it is persistable, stops gradients and is trainable.
  if (record.contains("OA"))
    parameter.kind = record.at("OA").at(1) == 0 ? "PARAMETER" : "BUFFER";
  operand.needsGradient = parameter.kind == "PARAMETER";
  model.initializers.push_back(parameter);
  return operand;
}

static StringRef addInput(const Json &record, Call &op, Model &model) {
  InputRecord &input =
      model.inputs.emplace_back(model.save(op.get<std::string>("name")),
                                readElement(record.at("O").at(0)));
  for (int64_t size : op.getResult().shape) {
    std::string symbol =
        input.axes.empty()
            ? "batch"
            : (input.name + "." + Twine(input.axes.size())).str();
    input.axes.push_back(size < 0 ? InputRecord::Axis{{}, model.save(symbol)}
                                  : InputRecord::Axis{size});
  }
  return input.name;
}

static bool stopsGradient(const Json &record) {
  return llvm::any_of(record.value("OA", Json::array()), [](const Json &entry) {
    return entry.at("N") == "stop_gradient" &&
           entry.at("AT").at("D").at(0).at("D") == true;
  });
}

static void followGradient(const Json &record, Call &op) {
  bool isList = !op.getResult().members.empty();
  bool arrives = llvm::any_of(llvm::seq(record.at("I").size()), [&](size_t i) {
    return op.hasInput(i) && op.getInput(i).needsGradient;
  });
  op.getResult().needsGradient =
      arrives && (isList || isFloat(readElement(record.at("O").at(0))));
  require(!op.getResult().needsGradient || isList || !stopsGradient(record),
          "its result stops the gradient, as under no_grad, which is not "
          "supported; set stop_gradient on parameters instead");
}

static void translate(const Json &record, Model &model, Operands &operands,
                      bool trains) {
  auto name = record.at("#").get<std::string>();
  if (name == "p") {
    operands[record.at("O").at("%").get<int64_t>()] =
        addParameter(record, model);
    return;
  }
  auto number = record.at("O").at(0).at("%").get<int64_t>();
  Call op(record,
          model.save((StringRef(name).split('.').second.rtrim('_') + "_" +
                      Twine(number))
                         .str()),
          model, operands, trains);
  if (name == "1.fetch") {
    if (op.get<int64_t>("col") == 0)
      model.outputs = {op[0]};
    return;
  }
  op.getResult().name = name == "1.data" ? addInput(record, op, model)
                                         : findTranslation(name)(op);
  followGradient(record, op);
  if (!model.nodes.empty() &&
      model.nodes.back().outputs.front() == op.getResult().name)
    model.nodes.back().expectedShape = op.save(op.getResult().shape);
  operands[number] = op.getResult();
}

static void translateAll(const Json &ops, Model &model, bool trains) {
  std::set<std::string> unsupported;
  for (const Json &record : ops)
    if (auto name = record.at("#").get<std::string>();
        name != "p" && name != "1.data" && name != "1.fetch" &&
        !findTranslation(name))
      unsupported.insert(StringRef(name).rsplit('.').second.str());
  require(unsupported.empty(), "these Paddle ops are not supported: {0}",
          llvm::join(unsupported, ", "));

  Operands operands;
  for (auto [index, record] : llvm::enumerate(ops)) {
    try {
      translate(record, model, operands, trains);
    } catch (const std::exception &error) {
      refuse("op {0}, {1}: {2}", index, record.at("#").get<std::string>(),
             error.what());
    }
  }
}

/// A record has two versions with levels of detail between them, a type as a
/// message of Protobuf, and the elements.
static void takeValues(storage::ByteReader &file, InitializerRecord &tensor) {
  require(file.take<uint32_t>() == 0 && file.take<uint64_t>() == 0 &&
              file.take<uint32_t>() == 0,
          "its record is of an unknown kind");
  storage::TensorType type{getStoredElement(tensor.element), tensor.shape};
  // Paddle's codes, in the order of `ElementType`.
  constexpr std::array<char, 10> kCodes = {0, 20, 21, 1, 2, 3, 22, 4, 5, 6};
  std::string expected = {8, kCodes[llvm::to_underlying(type.element)]};
  llvm::raw_string_ostream stream(expected);
  for (int64_t size : type.shape)
    llvm::encodeULEB128(size, stream << char{16});
  require(file.takeText(file.take<uint32_t>()) == expected,
          "its record is not of {0}", type.str());
  tensor.bytes = file.takeText(type.countBytes());
  tensor.isAbsent = false;
}

static void readValues(const fs::path &path, Model &model) {
  auto mapping = std::make_shared<storage::MappedFile>(path);
  model.storage = mapping;
  storage::ByteReader file(mapping->getBytes());
  for (InitializerRecord &tensor : model.initializers) {
    try {
      takeValues(file, tensor);
    } catch (const storage::Error &error) {
      refuse("'{0}' in '{1}': {2}", tensor.name, path.string(), error.what());
    }
  }
  require(file.size() == 0, "'{0}' has more parameters than the program",
          path.string());
}

Model importer::readPaddle(const fs::path &file, bool keepsTestMode) {
  require(file.extension() != ".pdmodel",
          "'{0}' is in the format of Paddle 2; load the model in Paddle 3, and "
          "save it again",
          file.string());
  // Paddle itself takes what the two paths start with.
  fs::path prefix = file;
  if (file.extension() == ".json" || file.extension() == ".pdiparams")
    prefix.replace_extension();
  Json program = parseProgram(prefix.string() + ".json");
  Model model{.opset = kOpset};
  model.setPath(prefix.string() + ".json");
  try {
    const Json &ops =
        program.at("program").at("regions").at(0).at("blocks").at(0).at("ops");
    require(ops.is_array(), "'{0}' has no list of ops", model.path.string());
    translateAll(ops, model, !keepsTestMode);
  } catch (const Json::exception &error) {
    refuse("'{0}' is malformed: {1}", model.path.string(), error.what());
  }

  std::ranges::sort(model.initializers, {}, &TensorRecord::name);
  auto repeated =
      std::ranges::unique(model.initializers, {}, &TensorRecord::name);
  model.initializers.erase(repeated.begin(), repeated.end());
  std::error_code error;
  if (fs::path values = prefix.string() + ".pdiparams";
      fs::exists(values, error))
    readValues(values, model);
  return model;
}
