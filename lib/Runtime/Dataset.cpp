#include "Runtime/Dataset.h"

#include "Runtime/Conversion.h"
#include "Runtime/Loading.h"
#include "Runtime/Random.h"

#include <array>
#include <cstring>

namespace tuner::runtime {

namespace {

/// Keeps the uses of the run's seed independent of each other.
enum SeedUse : uint8_t { kRowOrder, kRandomKeys };

} // namespace

static int64_t countRowElements(TensorType type) {
  type.shape.front() = 1;
  return type.countElements();
}

Dataset::Dataset(const Executable &executable, const Shards &data,
                 TrainerOptions options)
    : inputs(executable.inputs), options(options),
      microBatches(executable.microBatches) {
  if (inputs.empty())
    return;
  for (storage::TensorSource *source : data)
    addShard(*source);
  microBatchRows = inputs.front().type.shape.front();
  stepRows = microBatchRows * microBatches * executable.mesh.data *
             executable.mesh.sharding;
}

void Dataset::addShard(storage::TensorSource &source) {
  Shard &shard = shards.emplace_back(&source);
  const std::string &first = inputs.front().name;
  const int64_t rows = findRows(source, inputs.front()).type.shape.front();
  for (const NamedTensor &input : inputs) {
    const int64_t found =
        shard.columns.emplace_back(findRows(source, input)).type.shape.front();
    if (found != rows)
      throw storage::Error(describeTensor(source, input.name) + " has " +
                           std::to_string(found) + " rows, but '" + first +
                           "' has " + std::to_string(rows));
  }
  // Rows without elements take no space in a file.
  constexpr int64_t kMaxRows = int64_t{1} << 48;
  if (rows > kMaxRows - getRows())
    throw storage::Error(describeTensor(source, first) + " has " +
                         std::to_string(rows) + " rows, which is too many");
  ends.push_back(getRows() + rows);
  source.release();
}

void Dataset::checkEnoughRows() const {
  if (getRows() >= stepRows)
    return;
  throw storage::Error(
      (shards.size() == 1
           ? describeTensor(*shards.front().source, inputs.front().name)
           : "the data") +
      " has " + std::to_string(getRows()) + " rows, but a step needs " +
      std::to_string(stepRows) + ", in micro-batches of " +
      std::to_string(microBatchRows));
}

Position Dataset::settle(Position wanted) const {
  if (stepRows == 0 ? wanted.epoch < wanted.steps
                    : wanted.rows > getRows() - stepRows)
    return {wanted.steps, wanted.epoch + 1};
  return wanted;
}

void Dataset::load(const LoadInput &load, int64_t replica,
                   std::byte *destination) {
  const ElementType element = inputs[load.input].type.element;
  const int64_t elements = countRowElements(inputs[load.input].type);
  const int64_t microBatch = (replica * microBatches) + load.microBatch;
  const uint64_t order =
      deriveSeed(deriveSeed(options.seed, kRowOrder), position.epoch);
  for (int64_t i = 0; i < microBatchRows; ++i) {
    int64_t row = position.rows + (microBatch * microBatchRows) + i;
    if (row >= getRows())
      row = 0;
    else if (options.shuffle)
      row = static_cast<int64_t>(permute(row, getRows(), order));
    const size_t index = std::ranges::upper_bound(ends, row) - ends.begin();
    row -= index == 0 ? 0 : ends[index - 1];
    const storage::TensorView &view = shards[index].columns[load.input];
    widen(view.type.element,
          view.bytes.data() + (row * elements * sizeOf(view.type.element)),
          element, destination + (i * elements * sizeOf(element)), elements);
    touched.insert(shards[index].source);
  }
}

void Dataset::release() {
  for (storage::TensorSource *source : touched)
    source->release();
  touched.clear();
}

void Dataset::load(const LoadRandomKey &load, int64_t replica,
                   std::byte *destination) const {
  const uint64_t stepSeed =
      deriveSeed(deriveSeed(options.seed, kRandomKeys), position.steps);
  const int64_t microBatch = (replica * microBatches) + load.microBatch;
  const std::array key = {deriveSeed(stepSeed, load.stream),
                          static_cast<uint64_t>(microBatch)};
  std::memcpy(destination, key.data(), kRandomKeyBytes);
}

} // namespace tuner::runtime
