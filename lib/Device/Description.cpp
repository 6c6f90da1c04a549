#include "Device/Description.h"

#include "Support/Names.h"
#include "Support/Quantities.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace tuner;

constexpr int64_t kFormatVersion = 1;

ArrayRef<StringLiteral> tuner::getDeviceKeys() {
  static constexpr auto kKeys =
      std::to_array<StringLiteral>({"version",           "name",
                                    "description",       "memory",
                                    "memory_bandwidth",  "link_bandwidth",
                                    "link_overlap",      "node_size",
                                    "network_bandwidth", "best_share",
                                    "f32_rate",          "fp16_rate",
                                    "fp16_ops",          "fp16_forward_ops",
                                    "fp16_missing_ops",  "bf16_rate",
                                    "bf16_ops",          "bf16_forward_ops",
                                    "bf16_missing_ops",  "attention_rate",
                                    "convolution_share", "pointwise_rate",
                                    "unverified"});
  return kKeys;
}

static bool isList(StringRef key) {
  return key.ends_with("_ops") || key == "unverified";
}

static LogicalResult readQuantity(const Field &field, StringRef unit,
                                  StringRef example,
                                  std::optional<double> &figure) {
  figure = parseQuantity(field.values.front(), unit);
  if (figure)
    return success();
  return emitError(field.loc)
         << "'" << field.key
         << "' must be a positive number with its unit, such "
         << "as " << example << unit << ", got '" << field.values.front()
         << "'";
}

static LogicalResult readCount(const Field &field,
                               std::optional<int64_t> &count) {
  if (llvm::to_integer(field.values.front(), count.emplace(), 10) && *count > 0)
    return success();
  return emitError(field.loc)
         << "'" << field.key << "' must be a whole number above 0, got '"
         << field.values.front() << "'";
}

static LogicalResult readShare(const Field &field,
                               std::optional<double> &share) {
  if (llvm::to_float(field.values.front(), share.emplace()) && *share > 0 &&
      *share <= 1)
    return success();
  return emitError(field.loc)
         << "'" << field.key << "' must be above 0 and at most 1, got '"
         << field.values.front() << "'";
}

static LogicalResult readSupport(const Field &field, StringRef key,
                                 TypeSupport &support) {
  if (key == "rate")
    return readQuantity(field, "FLOP/s", "312 T", support.rate);
  OpSet &ops = *llvm::StringSwitch<OpSet *>(key)
                    .Case("forward_ops", &support.forwardOps)
                    .Case("missing_ops", &support.missingOps)
                    .Default(&support.ops);
  for (StringRef name : field.values) {
    if (key == "ops" && name.equals_insensitive("all"))
      support.hasAllOps = true;
    else if (failed(ops.add(name, field.loc)))
      return failure();
  }
  return success();
}

static LogicalResult verifyKey(StringRef key, Location loc) {
  if (llvm::is_contained(getDeviceKeys(), key))
    return success();
  return emitError(loc) << "a device has no '" << key << "'"
                        << suggest(key, llvm::to_vector_of<std::string>(
                                            getDeviceKeys()));
}

static LogicalResult readField(const Field &field, Device &device) {
  StringRef key = field.key;
  if (failed(verifyKey(key, field.loc)))
    return failure();
  if (!isList(key) && field.values.size() != 1)
    return emitError(field.loc) << "'" << key << "' must have one value";
  if (key == "version")
    return success();
  if (key.consume_front("fp16_"))
    return readSupport(field, key, device.fp16);
  if (key.consume_front("bf16_"))
    return readSupport(field, key, device.bf16);
  if (key == "memory")
    return readQuantity(field, "B", "80 Gi", device.memory);
  if (key == "f32_rate")
    return readQuantity(field, "FLOP/s", "19.5 T", device.f32Rate);
  if (key == "attention_rate")
    return readQuantity(field, "FLOP/s", "90 G", device.attentionRate);
  if (key == "pointwise_rate")
    return readQuantity(field, "op/s", "40 G", device.pointwiseRate);
  if (key.ends_with("_bandwidth"))
    return readQuantity(field, "B/s", "300 G",
                        *llvm::StringSwitch<std::optional<double> *>(key)
                             .StartsWith("link", &device.linkBandwidth)
                             .StartsWith("network", &device.networkBandwidth)
                             .Default(&device.memoryBandwidth));
  if (key == "node_size")
    return readCount(field, device.nodeSize);
  if (auto *share = llvm::StringSwitch<std::optional<double> *>(key)
                        .Case("best_share", &device.bestShare)
                        .Case("convolution_share", &device.convolutionShare)
                        .Case("link_overlap", &device.linkOverlap)
                        .Default(nullptr))
    return readShare(field, *share);
  if (key != "unverified") {
    (key == "name" ? device.name : device.description) = field.values.front();
    return success();
  }
  for (StringRef marked : field.values)
    if (failed(verifyKey(device.unverified.emplace_back(marked.lower()),
                         field.loc)))
      return failure();
  return success();
}

FailureOr<Device> tuner::interpretDescription(ArrayRef<Field> fields,
                                              Location loc) {
  for (const Field &field : fields)
    if (field.key == "version" && failed(verifyVersion(field, kFormatVersion)))
      return failure();

  Builder builder(loc.getContext());
  Device device;
  NamedAttrList written;
  written.set("version", builder.getStringAttr(Twine(kFormatVersion)));
  for (const Field &field : fields) {
    if (failed(readField(field, device)))
      return failure();
    auto values = llvm::to_vector_of<StringRef>(field.values);
    written.set(field.key, isList(field.key)
                               ? Attribute(builder.getStrArrayAttr(values))
                               : builder.getStringAttr(values.front()));
  }
  if (device.name.empty())
    return emitError(loc, "a device must have a 'name'");
  for (StringRef type : {"fp16", "bf16"})
    if (written.get((type + "_rate").str()) &&
        !written.get((type + "_ops").str()))
      return emitError(loc)
             << "a device with a '" << type << "_rate' must have '" << type
             << "_ops', such as `all`";
  device.fields = written.getDictionary(loc.getContext());
  return device;
}

FailureOr<std::vector<Field>> tuner::unpackDescription(DictionaryAttr fields,
                                                       Location loc) {
  std::vector<Field> unpacked;
  for (NamedAttribute entry : fields) {
    Field &field = unpacked.emplace_back(loc, entry.getName().str());
    Attribute scalar = entry.getValue();
    auto list = dyn_cast<ArrayAttr>(scalar);
    for (Attribute item : list ? list.getValue() : ArrayRef(scalar)) {
      auto text = dyn_cast<StringAttr>(item);
      if (!text)
        return emitError(loc) << "the device's '" << field.key
                              << "' must be a string or a list of strings";
      field.values.push_back(text.str());
    }
  }
  return unpacked;
}
