// Levenberg-Marquardt on a robust loss, in units of each constant's spread.

#include "Search/Fit.h"

#include "Support/FlatFile.h"
#include "Support/Names.h"
#include "llvm/Support/Format.h"

using namespace tuner;
using namespace tuner::search;

constexpr int64_t kFormatVersion = 1;

ArrayRef<ConstantInfo> search::listConstants() {
  static constexpr auto kInfos = std::to_array<ConstantInfo>({
#define CONSTANT(member, key, tuner, framework, most, spread)                  \
  {key, &Constants::member, most, spread},
#include "Analysis/Constants.def"
  });
  return kInfos;
}

FailureOr<Constants> search::readConstants(StringRef path, Constants usual,
                                           MLIRContext &context) {
  FailureOr<std::vector<Field>> fields = readVersionedFields(
      path, kFormatVersion, "constants, as tuner-search fit", &context);
  if (failed(fields))
    return failure();
  for (const Field &field : *fields) {
    const ConstantInfo *info =
        llvm::find_if(listConstants(), [&](const ConstantInfo &each) {
          return each.key.equals_insensitive(field.key);
        });
    if (info == listConstants().end())
      return emitError(field.loc)
             << "there is no constant '" << field.key << "'"
             << suggest(field.key,
                        llvm::map_to_vector(listConstants(),
                                            [](const ConstantInfo &each) {
                                              return each.key.str();
                                            }));
    std::optional<SmallVector<double>> value = parseMagnitudes(field, 1);
    // One that is never 0 divides something.
    bool isPositive = Constants().*info->member > 0 &&
                      Constants::ofFramework().*info->member > 0;
    if (!value || value->front() > info->most ||
        (isPositive && value->front() == 0))
      return emitError(field.loc)
             << "'" << field.key << "' must be a number "
             << (isPositive ? "above" : "from") << " 0 and up to "
             << static_cast<int64_t>(info->most);
    usual.*info->member = value->front();
  }
  return usual;
}

void search::printConstants(const Constants &constants, raw_ostream &stream) {
  stream << "version: " << kFormatVersion << '\n';
  for (const ConstantInfo &info : listConstants())
    stream << info.key << ": " << llvm::format("%.3g", constants.*info.member)
           << '\n';
}

FailureOr<Linearization> Linearization::get(const Case &each,
                                            const Constants &constants) {
  constexpr double kStep = -0.02;
  Constants moved = constants;
  Job job = each.job;
  job.constants = &moved;
  auto takeLogs = [](const Estimate &result) {
    return std::array{std::log(result.stepSeconds),
                      std::log(result.getPeakBytes()),
                      std::log(result.leanBytes)};
  };
  FailureOr<Estimate> here = estimate(job, each.layout);
  if (failed(here))
    return failure();
  std::array<double, 3> logs = takeLogs(*here);
  std::array<Tangent, 3> tangents = {{{logs[0]}, {logs[1]}, {logs[2]}}};
  for (const ConstantInfo &info : listConstants()) {
    moved = constants;
    moved.*info.member *= std::exp(kStep);
    for (auto [tangent, value] : llvm::zip_equal(
             tangents, takeLogs(estimate(job, each.layout).value_or(*here))))
      tangent.slopes.push_back(info.spread * (value - tangent.value) / kStep);
  }
  return Linearization{tangents[0], tangents[1], tangents[2]};
}

namespace {

/// The loss at some constants, and the normal equations of a step from there.
class Equations {
public:
  /// `place` is how far the constants are from the prior.
  Equations(const Vector &place, double looseness)
      : matrix(place.size(), Vector(place.size())) {
    for (auto [index, distance] : llvm::enumerate(place)) {
      matrix[index][index] = 1 / (looseness * looseness);
      descent.push_back(-distance * matrix[index][index]);
      loss -= distance * descent.back() / 2;
    }
  }

  double getLoss() const { return loss; }

  void add(const Case &each, const Linearization &model, double weight) {
    constexpr double kTimeNoise = 0.04;
    constexpr double kMemoryNoise = 0.06;
    // What a caching allocator reports has longer tails than a time.
    if (each.stepSeconds)
      addError(model.seconds, *each.stepSeconds, kTimeNoise, /*tail=*/16,
               weight);
    if (each.peakBytes)
      addError(model.bytes, *each.peakBytes, kMemoryNoise, /*tail=*/2, weight);
    else if (each.fits && each.job.device.memory)
      addVerdict(model.leanBytes, *each.job.device.memory, *each.fits, weight);
  }

  /// `damping` shortens the step, and a constant that is held stays.
  Vector solve(double damping, const std::vector<bool> &held) const {
    constexpr double kStiff = 1e12;
    Cholesky factor;
    for (auto [index, row] : llvm::enumerate(matrix)) {
      Vector lower(row.begin(),
                   row.begin() + static_cast<ptrdiff_t>(index) + 1);
      lower.back() += held[index] ? kStiff : damping;
      factor.addRow(std::move(lower));
    }
    return factor.solve(descent);
  }

private:
  /// Draws the prediction towards one that is `error` higher.
  void pull(const Tangent &prediction, double error, double stiffness) {
    for (auto [row, sum, slope] :
         llvm::zip_equal(matrix, descent, prediction.slopes)) {
      sum += stiffness * slope * error;
      for (auto [entry, other] : llvm::zip_equal(row, prediction.slopes))
        entry += stiffness * slope * other;
    }
  }

  /// In units of the noise, the loss is quadratic up to the knee, then linear,
  /// and beyond `tail` logarithmic.
  void addError(const Tangent &prediction, double measured, double noise,
                double tail, double weight) {
    constexpr double kKnee = 0.5;
    double error = std::log(measured) - prediction.value;
    double size = std::abs(error) / noise;
    double beyond = std::max(size / tail, 1.0);
    loss += weight * (size < kKnee ? size * size / (2 * kKnee)
                                   : (size / beyond) - (kKnee / 2) +
                                         (tail * std::log(beyond)));
    pull(prediction, error,
         weight / (noise * noise * std::max(size, kKnee) * beyond));
  }

  /// Counts the chance of being wrong, and a little by how far.
  void addVerdict(const Tangent &prediction, double room, bool fits,
                  double weight) {
    constexpr double kWidth = 0.04;
    constexpr double kByChance = 12;
    constexpr double kByDistance = 0.1;
    double side = fits ? -1 : 1;
    double chance =
        1 / (1 + std::exp(side * (prediction.value - std::log(room)) / kWidth));
    loss += weight * kByChance * chance;
    pull(prediction, side * kWidth,
         weight * kByChance * chance * (1 - chance) / (kWidth * kWidth));
    if (2 * chance > 1)
      addError(prediction, room, kWidth, /*tail=*/16, weight * kByDistance);
  }

  std::vector<Vector> matrix;
  Vector descent;
  double loss = 0;
};

struct Point {
  Constants constants;
  Vector place;
};

} // namespace

static FailureOr<Equations> pose(ArrayRef<std::vector<Case>> groups,
                                 const Point &point, double looseness) {
  constexpr double kPower = 0.75;
  double total = 0;
  double powers = 0;
  for (const std::vector<Case> &cases : groups) {
    total += static_cast<double>(cases.size());
    powers += std::pow(cases.size(), kPower);
  }
  Equations equations(point.place, looseness);
  for (const std::vector<Case> &cases : groups) {
    for (const Case &each : cases) {
      FailureOr<Linearization> model =
          Linearization::get(each, point.constants);
      if (failed(model))
        return failure();
      equations.add(each, *model,
                    total / powers * std::pow(cases.size(), kPower - 1));
    }
  }
  return equations;
}

static Point takeStep(Point point, const Equations &equations, double damping,
                      std::vector<bool> held) {
  constexpr double kLongest = 1;
  ArrayRef<ConstantInfo> infos = listConstants();
  for (auto [index, change] : llvm::enumerate(equations.solve(damping, held)))
    if (change > 0 && point.constants.*infos[index].member >= infos[index].most)
      held[index] = true;
  for (auto [info, change, distance] :
       llvm::zip_equal(infos, equations.solve(damping, held), point.place)) {
    double &value = point.constants.*info.member;
    if (value == 0)
      continue;
    double growth =
        std::min(std::clamp(change * info.spread, -kLongest, kLongest),
                 std::log(info.most / value));
    value = std::min(value * std::exp(growth), info.most);
    distance += growth / info.spread;
  }
  return point;
}

FailureOr<Constants> search::fitConstants(ArrayRef<std::vector<Case>> groups,
                                          const Constants &prior,
                                          const FitOptions &options) {
  constexpr int kSteps = 60;
  constexpr double kSettled = 1e-5;
  constexpr double kStiffest = 1e6;
  std::vector<bool> held;
  for (const ConstantInfo &info : listConstants())
    held.push_back(llvm::is_contained(options.held, info.key));
  Point point{prior, Vector(held.size())};
  FailureOr<Equations> here = pose(groups, point, options.looseness);
  double damping = 1;
  for (int step = 0; succeeded(here) && step < kSteps && damping < kStiffest;
       ++step) {
    Point next = takeStep(point, *here, damping, held);
    FailureOr<Equations> there = pose(groups, next, options.looseness);
    double gain = succeeded(there) ? here->getLoss() - there->getLoss() : 1;
    damping *= gain > 0 ? 1.0 / 3 : 8;
    if (gain <= 0)
      continue;
    point = std::move(next);
    here = std::move(there);
    if (succeeded(here) && gain < kSettled * (1 + here->getLoss()))
      break;
  }
  if (failed(here))
    return failure();
  return point.constants;
}
