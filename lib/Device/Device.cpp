#include "tuner/Device/Device.h"

#include "Device/Description.h"
#include "Support/Names.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/YAMLParser.h"

#include <map>

using namespace tuner;

constexpr StringLiteral kAttributeName = "tuner.device";

namespace {
struct BuiltinDevice {
  const char *name;
  const char *text;
};
#define GET_BuiltinDevices_IMPL
#include "tuner/Device/Devices.inc"
} // namespace

OpSupport TypeSupport::lookup(OperationName op) const {
  if (missingOps.contains(op))
    return OpSupport::None;
  if (forwardOps.contains(op))
    return OpSupport::ForwardOnly;
  return hasAllOps || ops.contains(op) ? OpSupport::Full : OpSupport::None;
}

/// The descriptions, by their names in lower case.
static std::map<std::string, std::string> &getBuiltins() {
  static std::map<std::string, std::string> builtins = [] {
    std::map<std::string, std::string> shipped;
    for (const BuiltinDevice &device : BuiltinDevices)
      shipped.emplace(device.name, device.text);
    return shipped;
  }();
  return builtins;
}

void Device::registerBuiltin(StringRef name, StringRef description) {
  getBuiltins()[name.lower()] = description;
}

SmallVector<StringRef> Device::getBuiltinNames() {
  return llvm::to_vector_of<StringRef>(llvm::make_first_range(getBuiltins()));
}

static FailureOr<Device> interpret(const FailureOr<std::vector<Field>> &fields,
                                   Location loc) {
  if (failed(fields))
    return failure();
  return interpretDescription(*fields, loc);
}

FailureOr<Device> Device::getBuiltin(StringRef name, Location loc) {
  if (auto found = getBuiltins().find(name.lower());
      found != getBuiltins().end())
    return interpret(parseFields(found->second, name, loc.getContext()), loc);
  auto names = llvm::to_vector_of<std::string>(getBuiltinNames());
  return emitError(loc) << "'" << name << "' is none of the built-in devices ("
                        << llvm::join(names, ", ") << ")"
                        << suggest(name, names);
}

/// Replaces a `base` field by those of that built-in device which are not
/// given.
static LogicalResult inherit(std::vector<Field> &fields) {
  auto find = [&](StringRef key) {
    return llvm::find_if(fields,
                         [&](const Field &field) { return field.key == key; });
  };
  auto named = find("base");
  if (named == fields.end())
    return success();
  Location loc = named->loc;
  FailureOr<Device> base =
      Device::getBuiltin(llvm::join(named->values, " "), loc);
  if (failed(base))
    return failure();
  fields.erase(named);
  FailureOr<std::vector<Field>> inherited =
      unpackDescription(base->fields, loc);
  llvm::StringSet<> given = {"name", "description"};
  for (const Field &field : fields) {
    given.insert(field.key);
    // A new list of ops starts without the base's exceptions.
    if (StringRef type = field.key; type.consume_back("16_ops"))
      for (StringRef exceptions : {"16_forward_ops", "16_missing_ops"})
        given.insert((type + exceptions).str());
  }
  for (Field &field : *inherited) {
    if (field.key == "unverified")
      llvm::erase_if(field.values,
                     [&](StringRef key) { return given.contains(key); });
    if (!given.contains(field.key))
      fields.push_back(std::move(field));
  }
  return success();
}

FailureOr<Device> Device::readFile(StringRef path, MLIRContext *context) {
  FailureOr<std::vector<Field>> fields = readFields(path, context);
  if (failed(fields))
    return failure();
  llvm::StringSet<> keys;
  for (Field &field : *fields) {
    field.key = StringRef(field.key).lower();
    if (!keys.insert(field.key).second)
      return emitError(field.loc) << "'" << field.key << "' is given twice";
  }
  if (failed(inherit(*fields)))
    return failure();
  return interpretDescription(*fields,
                              FileLineColLoc::get(context, path, 1, 1));
}

FailureOr<Device> Device::getAttached(ModuleOp module) {
  for (Operation *op = module; op; op = op->getParentOp())
    if (auto fields = op->getAttrOfType<DictionaryAttr>(kAttributeName))
      return interpret(unpackDescription(fields, op->getLoc()), op->getLoc());
  return interpret(parseFields("{name: generic, fp16_ops: all, bf16_ops: all}",
                               "generic", module.getContext()),
                   module.getLoc());
}

void Device::attachTo(ModuleOp module) const {
  module->setDiscardableAttr(kAttributeName, fields);
}

void Device::print(raw_ostream &stream) const {
  auto printText = [&](Attribute value) {
    StringRef text = cast<StringAttr>(value).getValue();
    auto isPlain = [](char letter) {
      return llvm::isAlnum(letter) || StringRef(" ./_-").contains(letter);
    };
    if (!text.empty() && llvm::isAlnum(text.front()) &&
        llvm::all_of(text, isPlain))
      stream << text;
    else
      stream << '"' << llvm::yaml::escape(text, /*EscapePrintable=*/false)
             << '"';
  };
  for (StringRef key : getDeviceKeys()) {
    Attribute value = fields.get(key);
    if (!value)
      continue;
    stream << key << ": ";
    if (auto list = dyn_cast<ArrayAttr>(value)) {
      stream << '[';
      llvm::interleaveComma(list, stream, printText);
      stream << ']';
    } else {
      printText(value);
    }
    stream << '\n';
  }
}
