#include "Import/Weights.h"

#include "Import/Errors.h"
#include "Import/Types.h"
#include "tuner/Import/Onnx.h"

#include <set>

using namespace tuner;
using namespace tuner::importer;
namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little,
              "ONNX tensors are read in place");

static storage::TensorType getStoredType(const TensorRecord &tensor) {
  checkShape(tensor.shape);
  return {getStoredElement(tensor.element), tensor.shape.vec()};
}

static uint64_t parseCount(StringRef digits, uint64_t fallback) {
  uint64_t count = fallback;
  require(digits.empty() || !digits.getAsInteger(10, count),
          "'{0}' is no offset or length of external data", digits);
  return count;
}

TensorReader::DataFile &TensorReader::locate(StringRef location) {
  if (auto known = files.find(location); known != files.end())
    return known->second;
  fs::path relative = location.str();
  require(!relative.empty() && relative.is_relative() &&
              !location.contains('\0') && !llvm::is_contained(relative, ".."),
          "the external data file '{0}' must be a path within the model's "
          "folder, without '..'",
          location);
  std::error_code error;
  fs::path path = fs::weakly_canonical(folder / relative, error);
  require(!error, "cannot follow the path of the external data file '{0}': {1}",
          location, error.message());
  require(std::ranges::mismatch(folder, path).in1 == folder.end(),
          "a symbolic link takes the external data file '{0}' out of the "
          "model's folder",
          location);
  DataFile &file = files[location];
  file.path = std::move(path);
  return file;
}

void TensorReader::check(const TensorRecord &tensor) {
  storage::TensorType type = getStoredType(tensor);
  if (tensor.isAbsent)
    return;
  uint64_t size =
      tensor.bytes.size() + tensor.words.size() * storage::sizeOf(type.element);
  if (tensor.external) {
    locate(tensor.external->location);
    parseCount(tensor.external->offset, 0);
    size = parseCount(tensor.external->length, type.countBytes());
  }
  if (std::cmp_not_equal(size, type.countBytes()))
    refuse("{0} takes {1} bytes, but the model has {2}", type.str(),
           type.countBytes(), size);
}

std::span<const std::byte>
TensorReader::readExternal(const TensorRecord &tensor, uint64_t size) {
  const TensorRecord::External &external = tensor.external.value();
  DataFile &file = locate(external.location);
  if (!file.mapping)
    file.mapping.emplace(file.path);
  std::span<const std::byte> bytes = file.mapping->getBytes();
  uint64_t offset = parseCount(external.offset, 0);
  require(offset <= bytes.size() && size <= bytes.size() - offset,
          "'{0}' is truncated: it has {1} bytes, and {2} are to be read at "
          "offset {3}",
          external.location, bytes.size(), size, offset);
  return bytes.subspan(offset, size);
}

storage::TensorView TensorReader::read(const TensorRecord &tensor) {
  check(tensor);
  require(!tensor.isAbsent,
          "the model was saved without it; give --weights=FILE");
  storage::TensorType type = getStoredType(tensor);
  size_t size = type.countBytes();
  if (tensor.external)
    return {type, readExternal(tensor, size)};
  if (tensor.words.empty())
    return {type,
            std::as_bytes(std::span(tensor.bytes.begin(), tensor.bytes.end()))};
  auto *bytes = packed.Allocate<std::byte>(size);
  size_t width = storage::sizeOf(type.element);
  for (auto [index, word] : llvm::enumerate(tensor.words))
    std::memcpy(bytes + index * width, &word, width);
  return {type, {bytes, size}};
}

std::optional<storage::TensorView>
TensorReader::readIfPresent(const TensorRecord &tensor) {
  std::error_code error;
  if (tensor.isAbsent ||
      (tensor.external &&
       !fs::exists(locate(tensor.external->location).path, error)))
    return std::nullopt;
  return read(tensor);
}

void TensorReader::release() const {
  for (const auto &[location, file] : files)
    if (file.mapping)
      file.mapping->release();
}

namespace {

class ModelWeights final : public storage::TensorSource {
public:
  ModelWeights(fs::path path, Model source)
      : path(std::move(path)), model(std::move(source)), reader(model) {
    for (const InitializerRecord &initializer : model.initializers)
      tensors[initializer.name] = &initializer;
  }

  const fs::path &getPath() const override { return path; }

  std::vector<std::string> getNames() const override {
    std::vector<std::string> names;
    names.reserve(model.initializers.size());
    for (const InitializerRecord &initializer : model.initializers)
      names.push_back(initializer.name.str());
    return names;
  }

  std::optional<storage::TensorView> find(const std::string &name) override {
    const TensorRecord *tensor = tensors.lookup(name);
    if (!tensor)
      return std::nullopt;
    try {
      return reader.read(*tensor);
    } catch (const storage::Error &error) {
      refuse("initializer '{0}' of '{1}': {2}", name, path.string(),
             error.what());
    }
  }

  void release() override { reader.release(); }

private:
  fs::path path;
  Model model;
  TensorReader reader;
  DenseMap<StringRef, const TensorRecord *> tensors;
};

} // namespace

static bool hasExtension(const fs::path &path, ArrayRef<StringRef> extensions) {
  return llvm::is_contained(extensions,
                            StringRef(path.extension().native()).lower());
}

static bool isTensorFile(const fs::path &path) {
  return hasExtension(path, {".safetensors", ".npz"});
}

static bool isPaddleFile(const fs::path &path) {
  return hasExtension(path, {".json", ".pdiparams"});
}

std::unique_ptr<storage::TensorSource>
tuner::openWeights(const fs::path &path) {
  if (isTensorFile(path))
    return storage::openTensors(path);
  return std::make_unique<ModelWeights>(
      path, isPaddleFile(path) ? readPaddle(path, /*keepsTestMode=*/false)
                               : readOnnx(path));
}

std::vector<std::string> tuner::listWeightFiles(const fs::path &path) {
  if (isTensorFile(path))
    return {path};
  if (isPaddleFile(path))
    return {fs::path(path).replace_extension(".json"),
            fs::path(path).replace_extension(".pdiparams")};
  Model model;
  try {
    model = readOnnx(path);
  } catch (const storage::Error &) {
    return {path};
  }
  std::set<std::string> files = {path};
  auto add = [&](const TensorRecord *tensor) {
    if (tensor && tensor->external)
      files.insert(path.parent_path() / tensor->external->location.str());
  };
  for (const InitializerRecord &initializer : model.initializers)
    add(&initializer);
  for (const NodeRecord &node : model.nodes)
    for (const AttributeRecord &attribute : node.attributes)
      add(std::get_if<TensorRecord>(&attribute.value));
  return {files.begin(), files.end()};
}
