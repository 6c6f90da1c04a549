#include "RanksFixture.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace tuner::runtime {

using enum ElementType;

/// For each place along the split axis of a rank's part, that in the whole, or
/// -1 for padding.
static Shape listHeldPlaces(const Split &split, int64_t ranks, int64_t rank) {
  const int64_t held = divideUp(split.units, ranks);
  Shape places;
  int64_t start = 0;
  for (const int64_t segment : split.segments) {
    const int64_t size = segment / split.units;
    for (int64_t i = rank * held * size; i < (rank + 1) * held * size; ++i)
      places.push_back(i < segment ? start + i : -1);
    start += segment;
  }
  return places;
}

static std::vector<float> toFloats(const Tensor &tensor) {
  const auto *values = reinterpret_cast<const float *>(tensor.bytes.data());
  return {values, values + (tensor.bytes.size() / sizeof(float))};
}

/// Returns `first`, `first + step` and so on.
static std::vector<float> countUp(const PlacedTensor &tensor, float first,
                                  float step = 1) {
  std::vector<float> values(tensor.type.countElements());
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = first + (step * static_cast<float>(i));
  return values;
}

namespace {

class RanksHolding : public Ranks {
protected:
  /// A rank's part of a tensor that holds 1, 2, 3 and so on.
  std::vector<float> getPart(const PlacedTensor &tensor,
                             const Rank &rank) const {
    std::vector<float> part = countUp(tensor, 1);
    if (const std::optional<Split> &split = tensor.layout.split) {
      const Shape places =
          listHeldPlaces(*split, executable.mesh.tensor, rank.tensor);
      Shape shape = tensor.type.shape;
      shape[split->axis] = std::ssize(places);
      part.clear();
      forEachIndex(shape, [&](Shape index) {
        const int64_t place = index[split->axis] = places[index[split->axis]];
        part.push_back(static_cast<float>(
            place < 0 ? 0 : flatten(tensor.type.shape, index) + 1));
      });
    }
    if (!tensor.layout.isSharded)
      return part;
    const int64_t size = divideUp(std::ssize(part), executable.mesh.sharding);
    part.resize(size * executable.mesh.sharding);
    return {part.begin() + (rank.sharding * size),
            part.begin() + ((rank.sharding + 1) * size)};
  }

  PlacedTensor pickTensor(const std::string &name) {
    PlacedTensor tensor{{name}};
    tensor.layout = {.isSharded = flip(), .isPerReplica = flip()};
    Shape &shape = tensor.type.shape;
    shape.resize(pick(0, 3));
    std::ranges::generate(shape, [&] { return pick(0, 20) ? pick(1, 4) : 0; });
    if (!shape.empty() && pick(0, 3) != 0) {
      Split &split = tensor.layout.split.emplace(
          Split{pick(0, std::ssize(shape) - 1), pick(1, 7), Shape(pick(1, 3))});
      std::ranges::generate(split.segments,
                            [&] { return split.units * pick(1, 3); });
      shape[split.axis] =
          std::reduce(split.segments.begin(), split.segments.end());
    }
    // The part is followed by a zero.
    tensor.offset = allocate(4 * (std::ssize(getPart(tensor, {})) + 1));

    const std::vector<float> values = countUp(tensor, 1);
    if (flip())
      weights.set(name, F32, shape, values);
    else
      weights.set(name, F16, shape,
                  std::vector<_Float16>(values.begin(), values.end()));
    return tensor;
  }

  /// Checks what was loaded. Then spoils the padding and the later copies, and
  /// scales each replica's own content by its number from 1.
  void checkAndChange(const PlacedTensor &tensor, const Rank &rank) const {
    std::vector<float> part = getPart(tensor, rank);
    part.push_back(0);
    auto *values = rank.at<float>(tensor.offset);
    EXPECT_EQ(std::vector(values, values + part.size()), part) << tensor.name;
    const Layout &layout = tensor.layout;
    const bool isCopy = (rank.data > 0 && !layout.isPerReplica) ||
                        (rank.sharding > 0 && !layout.isSharded) ||
                        (rank.tensor > 0 && !layout.split);
    for (float &value : std::span(values, part.size()))
      value =
          isCopy || value == 0 ? -7 : value * static_cast<float>(rank.data + 1);
  }

  void checkCollected(Trainer &trainer, size_t stage,
                      const PlacedTensor &tensor, const Gradients &gradients) {
    const Tensor parameter = trainer.collectParameter(stage, tensor);
    const Tensor state = trainer.collectState(stage, tensor);
    if (!hasFirstRank())
      return;
    const int64_t count = tensor.layout.isPerReplica ? executable.mesh.data : 1;
    std::vector<float> stacked;
    float sum = 0;
    for (int64_t replica = 1; replica <= count; ++replica) {
      const auto scale = static_cast<float>(replica);
      std::ranges::copy(countUp(tensor, scale, scale),
                        std::back_inserter(stacked));
      sum += scale;
    }
    const float mean = sum / static_cast<float>(count);
    EXPECT_EQ(gradients.at(tensor.name).type, tensor.type);
    EXPECT_EQ(gradients.at(tensor.name).values, countUp(tensor, sum, sum));
    EXPECT_EQ(parameter.type, tensor.type);
    EXPECT_EQ(toFloats(parameter), countUp(tensor, mean, mean));
    TensorType type = tensor.type;
    if (tensor.layout.isPerReplica)
      type.shape.insert(type.shape.begin(), count);
    EXPECT_EQ(state.type, type);
    EXPECT_EQ(toFloats(state), stacked);
  }
};

} // namespace

TEST_F(RanksHolding, PartsFollowTheLayoutAndFormTheWholeAgain) {
  for (const Mesh mesh :
       {Mesh{2, 3, 2}, Mesh{1, 2, 3}, Mesh{3, 1, 4}, Mesh{1, 4, 1}, Mesh{}}) {
    arrange(mesh);
    for (int i = 0; i < 48; ++i) {
      const PlacedTensor tensor = pickTensor("w" + std::to_string(i));
      executable.trainable.push_back(tensor);
      executable.stages[i % executable.stages.size()].parameters.push_back(
          tensor);
    }
    addCall([&](const Rank &rank) {
      for (const PlacedTensor &tensor :
           executable.stages[rank.stage].parameters)
        checkAndChange(tensor, rank);
    });
    for (Stage &stage : executable.stages)
      stage.instructions.emplace_back(ReportGradients{stage.parameters});

    Trainer trainer = createTrainer();
    Gradients gradients;
    trainer.step(&gradients);
    EXPECT_EQ(gradients.empty(), !hasFirstRank());
    for (size_t stage = 0; stage < executable.stages.size(); ++stage)
      for (const PlacedTensor &tensor : executable.stages[stage].parameters)
        checkCollected(trainer, stage, tensor, gradients);
  }
}

} // namespace tuner::runtime
