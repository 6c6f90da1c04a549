#include "Runtime/Dataset.h"

#include "Runtime/Conversion.h"
#include "Runtime/Loading.h"
#include "Runtime/Random.h"

#include <array>
#include <cstring>
#include <numeric>

namespace tuner::runtime {

namespace {

/// Keeps the uses of the run's seed independent of each other.
enum SeedUse : uint8_t { kRowOrder, kRandomKeys };

} // namespace

static int64_t countRowElements(TensorType type) {
  type.shape.front() = 1;
  return type.countElements();
}

Dataset::Dataset(const Executable &executable, storage::TensorSource &data,
                 TrainerOptions options)
    : options(options), microBatches(executable.microBatches) {
  if (executable.inputs.empty())
    return;
  const NamedTensor &first = executable.inputs.front();
  const int64_t rows = findRows(data, first).type.shape.front();
  for (const NamedTensor &input : executable.inputs) {
    columns.push_back({.view = findRows(data, input),
                       .inputElement = input.type.element,
                       .rowElements = countRowElements(input.type)});
    const int64_t found = columns.back().view.type.shape.front();
    if (found != rows)
      throw storage::Error(describeTensor(data, input.name) + " has " +
                           std::to_string(found) + " rows, but '" + first.name +
                           "' has " + std::to_string(rows));
  }

  microBatchRows = first.type.shape.front();
  stepRows = microBatchRows * microBatches * executable.mesh.data *
             executable.mesh.sharding;
  if (rows < stepRows)
    throw storage::Error(describeTensor(data, first.name) + " has " +
                         std::to_string(rows) + " rows, but a step needs " +
                         std::to_string(stepRows) + ", in micro-batches of " +
                         std::to_string(microBatchRows));
  if (stepRows == 0)
    return;
  stepsPerEpoch = rows / stepRows;

  try {
    order.resize(options.shuffle ? rows : 0);
  } catch (const std::exception &) {
    throw storage::Error(describeTensor(data, first.name) + " has " +
                         std::to_string(rows) + " rows, too many to shuffle");
  }
}

void Dataset::shuffle(int64_t epoch) {
  SplitMix64 random(deriveSeed(deriveSeed(options.seed, kRowOrder), epoch));
  std::iota(order.begin(), order.end(), int64_t{0});
  for (size_t count = order.size(); count > 1; --count)
    std::swap(order[count - 1], order[random.nextBelow(count)]);
  shuffledEpoch = epoch;
}

void Dataset::seek(int64_t newStep) {
  step = newStep;
  if (const int64_t epoch = step / stepsPerEpoch; epoch != shuffledEpoch)
    shuffle(epoch);
}

void Dataset::load(const LoadInput &load, int64_t replica,
                   std::byte *arena) const {
  const auto &[view, inputElement, rowElements] = columns[load.input];
  const int64_t sourceBytes = rowElements * sizeOf(view.type.element);
  const int64_t inputBytes = rowElements * sizeOf(inputElement);
  const int64_t microBatch = (replica * microBatches) + load.microBatch;
  const int64_t first =
      (step % stepsPerEpoch * stepRows) + (microBatch * microBatchRows);
  for (int64_t i = 0; i < microBatchRows; ++i) {
    const int64_t row = order.empty() ? first + i : order[first + i];
    widen(view.type.element, view.bytes.data() + (row * sourceBytes),
          inputElement, arena + load.offset + (i * inputBytes), rowElements);
  }
}

void Dataset::load(const LoadRandomKey &load, int64_t replica,
                   std::byte *arena) const {
  const uint64_t stepSeed =
      deriveSeed(deriveSeed(options.seed, kRandomKeys), step);
  const int64_t microBatch = (replica * microBatches) + load.microBatch;
  const std::array key = {deriveSeed(stepSeed, load.stream),
                          static_cast<uint64_t>(microBatch)};
  std::memcpy(arena + load.offset, key.data(), sizeof(key));
}

} // namespace tuner::runtime
