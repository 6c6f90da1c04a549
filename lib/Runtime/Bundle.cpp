#include "tuner/Runtime/Bundle.h"

#include "Runtime/Encoding.h"
#include "Runtime/Loading.h"

#include <array>
#include <cstring>
#include <fstream>

namespace tuner::runtime {

using storage::Error;

constexpr int64_t kVersion = 1;
constexpr const char *kVersionName = "bundle.version";
constexpr const char *kStepName = "bundle.step";
constexpr const char *kChecksumName = "bundle.checksum";

/// FNV-1a, by Fowler, Noll and Vo.
static int64_t computeChecksum(std::span<const std::byte> bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const std::byte byte : bytes)
    hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return static_cast<int64_t>(hash);
}

static storage::TensorView viewNumber(const int64_t &number) {
  return {{ElementType::I64}, std::as_bytes(std::span(&number, 1))};
}

void writeBundle(const std::filesystem::path &path, Bundle bundle,
                 storage::TensorSource *weights) {
  bundle.lacksWeights = weights == nullptr;
  const std::vector<uint8_t> step = encode(bundle);
  const std::span bytes = std::as_bytes(std::span(step));
  const int64_t checksum = computeChecksum(bytes);
  storage::TensorViews tensors = {
      {kVersionName, viewNumber(kVersion)},
      {kChecksumName, viewNumber(checksum)},
      {kStepName, {{ElementType::U8, {std::ssize(step)}}, bytes}}};
  for (const Stage &stage : bundle.training.stages) {
    for (const PlacedTensor &parameter : stage.parameters) {
      const std::string &name = parameter.name;
      if (name == kVersionName || name == kChecksumName || name == kStepName)
        throw Error("a bundle cannot hold a parameter named '" + name + "'");
      if (weights)
        tensors[name] = findWhole(*weights, parameter);
    }
  }
  storage::writeSafetensors(path, tensors);
}

bool looksLikeBundle(const std::filesystem::path &path) {
  // The length of the header, which is below 2^32, and then its brace.
  std::array<char, 9> start{};
  std::error_code error;
  return std::filesystem::is_regular_file(path, error) &&
         std::ifstream(path, std::ios::binary)
             .read(start.data(), start.size()) &&
         std::string_view(&start[4], 5) == std::string_view("\0\0\0\0{", 5);
}

static int64_t readNumber(storage::TensorSource &file,
                          const std::string &name) {
  const std::optional<storage::TensorView> view = file.find(name);
  if (!view || view->type != TensorType{ElementType::I64})
    throw Error("'" + file.getPath().string() +
                "' is not a bundle: it has no number '" + name + "'");
  int64_t number = 0;
  std::memcpy(&number, view->bytes.data(), sizeof(number));
  return number;
}

int64_t readBundleChecksum(storage::TensorSource &file) {
  return readNumber(file, kChecksumName);
}

Bundle readBundle(storage::TensorSource &file) {
  const std::string place = "'" + file.getPath().string() + "'";
  if (const int64_t version = readNumber(file, kVersionName);
      version != kVersion)
    throw Error(place + " has format version " + std::to_string(version) +
                ", but this release of tuner reads 1 to " +
                std::to_string(kVersion));
  const std::optional<storage::TensorView> step = file.find(kStepName);
  if (!step || computeChecksum(step->bytes) != readBundleChecksum(file))
    throw Error(place + " is damaged: its step does not match its checksum");

  Bundle bundle;
  try {
    bundle = decode(step->bytes);
  } catch (const Error &error) {
    throw Error(place + " is damaged: " + error.what());
  }
  bundle.training.loadKernels();
  bundle.evaluation.loadKernels();
  return bundle;
}

} // namespace tuner::runtime
