// Predicts the time and memory of a layout without building its whole plan.

#ifndef TUNER_SEARCH_ESTIMATOR_H
#define TUNER_SEARCH_ESTIMATOR_H

#include "tuner/Device/Device.h"
#include "tuner/Import/Onnx.h"
#include "tuner/Search/Layout.h"

namespace tuner {
struct Constants;
} // namespace tuner

namespace tuner::search {

/// What the rules for a layout need to know of a model.
struct ModelFacts {
  int64_t parameters = 0;
  /// The repeated blocks.
  int64_t layers = 0;
  /// Zero for a model without attention.
  int64_t heads = 0, kvHeads = 0, tokens = 0;
  /// The rows of a micro-batch, if a graph fixes them.
  std::optional<int64_t> fixedRows;
};

/// A model, which remembers what its blocks cost under each tensor degree,
/// micro-batch, precision and recompute that it has been asked about. Each new
/// combination takes some tens of milliseconds.
class Model {
public:
  /// The shape's sizes must be positive, and its key heads divide its heads.
  static FailureOr<std::unique_ptr<Model>> fromShape(const ModelShape &shape,
                                                     MLIRContext &context);
  /// Ignores `options.microBatchSize`.
  static FailureOr<std::unique_ptr<Model>>
  fromOnnx(const std::filesystem::path &path, const ImportOptions &options,
           MLIRContext &context);
  virtual ~Model() = default;

  virtual const ModelFacts &getFacts() const = 0;
};

/// What runs the job.
enum class Software : uint8_t {
  Tuner,
  /// One that launches op by op from Python, such as Megatron.
  Framework
};

struct Job {
  Model *model = nullptr;
  /// With its `memory`, `nodeSize` and `networkBandwidth`.
  Device device;
  /// In rows.
  int64_t globalBatch = 1;
  Software software = Software::Framework;
  /// Those of the cost model, if not the software's usual ones.
  const Constants *constants = nullptr;
};

/// Why the job cannot have this layout whatever the memory, or else nothing.
/// Vocabularies are padded and stages may be uneven, so this checks only the
/// batch, the number of blocks, the schedule and the device's precision.
std::optional<std::string> findObstacle(const Job &job, const Layout &layout);

/// The layout must have no obstacle. Takes well under a millisecond once the
/// model knows its blocks.
FailureOr<Estimate> estimate(const Job &job, const Layout &layout);

} // namespace tuner::search

#endif // TUNER_SEARCH_ESTIMATOR_H
