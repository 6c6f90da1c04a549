#include "Import/Paddle/Call.h"

#include "llvm/ADT/StringSwitch.h"

using namespace tuner;
using namespace tuner::importer;
using namespace tuner::importer::paddle;

DataType paddle::parseElement(StringRef name) {
  DataType element = llvm::StringSwitch<DataType>(name)
                         .Cases({"0.t_f32", "float32"}, DataType::Float)
                         .Cases({"0.t_f64", "float64"}, DataType::Double)
                         .Cases({"0.t_f16", "float16"}, DataType::Float16)
                         .Cases({"0.t_bf16", "bfloat16"}, DataType::BFloat16)
                         .Cases({"0.t_bool", "bool"}, DataType::Bool)
                         .Cases({"0.t_ui8", "uint8"}, DataType::UInt8)
                         .Cases({"0.t_i8", "int8"}, DataType::Int8)
                         .Cases({"0.t_i16", "int16"}, DataType::Int16)
                         .Cases({"0.t_i32", "int32"}, DataType::Int32)
                         .Cases({"0.t_i64", "int64"}, DataType::Int64)
                         .Default(DataType::Undefined);
  require(element != DataType::Undefined, "the type '{0}' is not supported",
          name);
  return element;
}

Integers paddle::readIntegers(const Json &list) {
  require(list.is_array(), "a list of integers is malformed");
  Integers integers;
  for (const Json &entry : list) {
    const Json &number = entry.is_object() ? entry.at("D") : entry;
    require(number.is_number_integer(), "a list of integers is malformed");
    integers.push_back(number.get<int64_t>());
  }
  return integers;
}

Integers paddle::readShape(const Json &result) {
  const Json &type = result.at("TT");
  return type.at("#") == "0.t_dtensor" ? readIntegers(type.at("D").at(1))
                                       : Integers();
}

Call::Call(const Json &record, StringRef label, Model &model,
           Operands &operands, bool trains)
    : record(record), label(label), model(model), operands(operands),
      trains(trains), result{.shape = readShape(record.at("O").at(0))} {
  // Such as /Sequential/BasicBlock/Conv2D/.
  for (const Json &entry : record.at("A"))
    if (entry.at("N") == "struct_name")
      scope = StringRef(entry.at("AT").at("D").get<std::string>()).trim('/');
  std::ranges::replace(scope, '/', '.');
}

bool Call::hasInput(size_t index) const {
  return index < record.at("I").size() && record.at("I").at(index).at("%") != 0;
}

const Operand &Call::getInput(size_t index) const {
  require(hasInput(index), "input {0} is missing", index);
  auto found = operands.find(record.at("I").at(index).at("%").get<int64_t>());
  require(found != operands.end(),
          "input {0} is not the first result of an earlier op", index);
  return found->second;
}

StringRef Call::getVector(size_t index) {
  SmallVector<StringRef> parts(ArrayRef(getInput(index).members));
  if (parts.empty())
    parts.push_back((*this)[index]);
  for (StringRef &part : parts)
    part = emit("Reshape", {cast(part, DataType::Int64), integers(-1)});
  return emit("Concat", parts, {{"axis", int64_t{0}}});
}

const Json &Call::getKnown(size_t index) const {
  const Json *known = getInput(index).known;
  if (!known)
    refuse("input {0} must be a constant", index);
  return *known;
}

static const Json &findAttribute(const Json &record, StringRef name) {
  for (const Json &entry : record.at("A"))
    if (entry.at("N") == name.str())
      return entry.at("AT");
  refuse("the attribute '{0}' is missing", name);
}

const Json &Call::getAttribute(StringRef name) const {
  return findAttribute(record, name).at("D");
}

double Call::getReal(StringRef name) const {
  const Json &attribute = findAttribute(record, name);
  if (!attribute.contains("VD"))
    return attribute.at("D").get<double>();
  const Json &special = attribute.at("VD");
  if (special == "NAN")
    return std::numeric_limits<double>::quiet_NaN();
  return special == "INF" ? HUGE_VAL : -HUGE_VAL;
}

StringRef Call::emit(StringRef op, ArrayRef<StringRef> inputs,
                     ArrayRef<AttributeRecord> attributes) {
  StringRef output = model.save("%" + std::to_string(model.nodes.size()));
  model.nodes.push_back({.name = label,
                         .op = op,
                         .scope = scope,
                         .inputs = {inputs.begin(), inputs.end()},
                         .outputs = {output},
                         .attributes = {attributes.begin(), attributes.end()}});
  return output;
}

ArrayRef<int64_t> Call::save(ArrayRef<int64_t> integers) {
  return integers.copy(model.allocator);
}

StringRef Call::integers(ArrayRef<int64_t> values) {
  return emit("Constant", {}, {{"value_ints", save(values)}});
}

StringRef Call::real(double value) {
  TensorRecord scalar{
      .element = DataType::Double,
      .bytes =
          model.save({reinterpret_cast<const char *>(&value), sizeof(value)})};
  return emit("Constant", {}, {{"value", scalar}});
}

StringRef Call::like(StringRef model, double value) {
  return emit("CastLike", {real(value), model});
}

StringRef Call::cast(StringRef input, DataType element) {
  return emit("Cast", input, {{"to", static_cast<int64_t>(element)}});
}
