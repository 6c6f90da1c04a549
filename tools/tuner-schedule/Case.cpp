#include "Case.h"

#include "Input.h"
#include "Support/Names.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>
#include <nlohmann/json.hpp>

using namespace tuner;
using namespace tuner::planning;
using nlohmann::json;

constexpr int64_t kVersion = 1;
constexpr size_t kMaxFileMiB = 4;
constexpr int64_t kMaxRanks = 1024;
constexpr int64_t kMaxSlices = 4096;
constexpr int64_t kMaxMicroBatches = 65536;
constexpr int64_t kMaxForwards = 1 << 19;
constexpr int64_t kMaxPercent = 10'000;
// With these, every sum of sizes fits 64 bits, and every time a double.
constexpr int64_t kMaxCost = 1'000'000'000'000;
constexpr int64_t kMaxSerialTime = 1'000'000'000'000'000;

namespace {
/// A value in the file, and the way to it.
class Node {
public:
  explicit Node(const json &value, std::string path = "")
      : value(&value), path(std::move(path)) {}

  /// Refuses anything but an object with no other keys.
  void expectObject(ArrayRef<std::string> keys) const;
  /// An optional field may also be null.
  bool has(const char *key) const {
    return value->contains(key) && !value->at(key).is_null();
  }
  Node operator[](const char *key) const;

  std::vector<Node> getList(size_t most) const;
  int64_t getInteger(int64_t least, int64_t most) const;
  std::string getText() const;

private:
  [[noreturn]] void refuseValue(StringRef expected) const;

  const json *value;
  std::string path;
};
} // namespace

void Node::refuseValue(StringRef expected) const {
  std::string found;
  if (value->is_string())
    found = '"' + excerpt(getText()) + '"';
  else if (value->is_structured())
    found = value->is_array() ? "a list" : "an object";
  else
    found = value->dump();
  refuse("{0} must be {1}, got {2}",
         path.empty() ? "the case" : "'" + path + "'", expected, found);
}

void Node::expectObject(ArrayRef<std::string> keys) const {
  if (!value->is_object())
    refuseValue("an object");
  for (const auto &entry : value->items()) {
    if (llvm::is_contained(keys, entry.key()))
      continue;
    std::string hint = suggest(entry.key(), keys);
    refuse("unknown field '{0}'{1}", appendKey(path, entry.key()),
           hint.empty() ? "; the fields are " + llvm::join(keys, ", ") : hint);
  }
}

Node Node::operator[](const char *key) const {
  if (!value->contains(key))
    refuse("'{0}' is missing", appendKey(path, key));
  return Node(value->at(key), appendKey(path, key));
}

std::vector<Node> Node::getList(size_t most) const {
  if (!value->is_array())
    refuseValue("a list");
  if (value->size() > most)
    refuse("'{0}' may have at most {1} entries, got {2}", path, most,
           value->size());
  std::vector<Node> entries;
  for (const json &entry : *value)
    entries.emplace_back(entry,
                         llvm::formatv("{0}[{1}]", path, entries.size()));
  return entries;
}

int64_t Node::getInteger(int64_t least, int64_t most) const {
  if (!value->is_number())
    refuseValue("a whole number");
  // Holds every integer of 64 bits, as well as `8.0` and `1e6`.
  auto number = value->get<long double>();
  if (number < static_cast<long double>(least))
    refuseValue(llvm::formatv("at least {0}", least).str());
  if (number > static_cast<long double>(most))
    refuseValue(llvm::formatv("at most {0}", most).str());
  if (number != std::floor(number))
    refuseValue(most < kMaxCost ? "a whole number"
                                : "a whole number (choose a smaller unit)");
  return static_cast<int64_t>(number);
}

std::string Node::getText() const {
  if (!value->is_string())
    refuseValue("a string");
  return value->get<std::string>();
}

static ChunkCost readSlice(const Node &slice, int64_t transfer,
                           int64_t memoryLimit, size_t index) {
  slice.expectObject({"forward", "backward_input", "backward_weight",
                      "activation", "weight_grad_stash"});
  auto readCost = [&](const char *key) {
    return slice[key].getInteger(0, kMaxCost);
  };
  auto readSize = [&](const char *key) {
    int64_t size = readCost(key);
    if (size > memoryLimit)
      refuse("'memory_limit' is {0}, which is {1} less than "
             "'slices[{2}].{3}' alone",
             memoryLimit, size - memoryLimit, index, key);
    return size;
  };
  return {.forward = readCost("forward"),
          .backwardInput = readCost("backward_input"),
          .backwardWeight = readCost("backward_weight"),
          .activation = readSize("activation"),
          .stash = readSize("weight_grad_stash"),
          .transfer = transfer};
}

static std::vector<StageLimits> readRanks(const Node &root) {
  int64_t ranks = root["ranks"].getInteger(1, kMaxRanks);
  std::vector<StageLimits> stages(
      ranks, {.memory = root["memory_limit"].getInteger(0, INT64_MAX)});
  if (!root.has("rank_time_percent"))
    return stages;
  std::vector<Node> percents = root["rank_time_percent"].getList(kMaxRanks);
  if (percents.size() != stages.size())
    refuse("'rank_time_percent' must have an entry for each of the {0} "
           "'ranks', got {1}",
           ranks, percents.size());
  for (auto [stage, percent] : llvm::zip_equal(stages, percents))
    stage.timePercent = percent.getInteger(100, kMaxPercent);
  return stages;
}

static void checkTotals(const Problem &problem) {
  int64_t forwards = std::ssize(problem.chunks) * problem.microBatches;
  if (forwards > kMaxForwards)
    refuse("'microbatches' times the number of 'slices' must be at most {0}, "
           "got {1}",
           kMaxForwards, forwards);

  int64_t percent =
      std::ranges::max(problem.stages, {}, &StageLimits::timePercent)
          .timePercent;
  int64_t time = 0;
  for (const ChunkCost &cost : problem.chunks)
    time += (cost.forward + cost.backwardInput + cost.backwardWeight) *
                percent / 100 +
            2 * cost.transfer;
  if (time > kMaxSerialTime / problem.microBatches)
    refuse("the times of 'slices' and 'transfer' over all 'microbatches' add "
           "up to more than {0}; choose a larger unit",
           kMaxSerialTime);
}

static void fillCase(const Node &root, Case &result) {
  // A later version may have any other fields.
  if (root.has("version"))
    if (int64_t version = root["version"].getInteger(1, INT32_MAX);
        version > kVersion)
      refuse("the file has format version {0}, but this release of tuner reads "
             "1 to {1}",
             version, kVersion);
  root.expectObject({"version", "family", "description", "ranks",
                     "microbatches", "transfer", "memory_limit",
                     "rank_time_percent", "slices"});
  if (root.has("family"))
    result.family = root["family"].getText();
  if (root.has("description"))
    result.description = root["description"].getText();

  Problem &problem = result.problem;
  problem.stages = readRanks(root);
  problem.microBatches = static_cast<int32_t>(
      root["microbatches"].getInteger(1, kMaxMicroBatches));
  int64_t transfer = root["transfer"].getInteger(0, kMaxCost);
  std::vector<Node> slices = root["slices"].getList(kMaxSlices);
  if (slices.empty() || slices.size() % problem.stages.size() != 0)
    refuse("the number of 'slices' must be a positive multiple of 'ranks', "
           "which is {0}, got {1}",
           problem.stages.size(), slices.size());
  for (auto [index, slice] : llvm::enumerate(slices))
    problem.chunks.push_back(
        readSlice(slice, transfer, result.getMemoryLimit(), index));
  checkTotals(problem);
}

Case tuner::readCase(StringRef path) {
  Case result{.name = getInputName(path).str()};
  std::string text = readBoundedText(path, kMaxFileMiB);
  try {
    json document = parseJson(text);
    fillCase(Node(document), result);
  } catch (const storage::Error &error) {
    refuse("{0}: {1}", result.name, error.what());
  }
  return result;
}
