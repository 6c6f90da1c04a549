// Gauss-Newton, with weights for heavy tails, in units of each constant's spread.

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

FailureOr<Constants> search::readConstants(StringRef path, Constants usual, MLIRContext &context) {
  FailureOr<std::vector<Field>> fields =
      readVersionedFields(path, kFormatVersion, "constants, as tuner-search fit", &context);
  if (failed(fields))
    return failure();
  for (const Field &field : *fields) {
    const ConstantInfo *info = llvm::find_if(listConstants(), [&](const ConstantInfo &each) { return each.key.equals_insensitive(field.key); });
    if (info == listConstants().end())
      return emitError(field.loc)
             << "there is no constant '" << field.key << "'"
             << suggest(field.key, llvm::map_to_vector(listConstants(), [](const ConstantInfo &each) {
                          return each.key.str();
                        }));
    std::optional<SmallVector<double>> value = parseMagnitudes(field, 1);
    // One that is never 0 divides something.
    bool isPositive = Constants().*info->member > 0;
    if (!value || value->front() > info->most || (isPositive && value->front() == 0))
      return emitError(field.loc) << "'" << field.key << "' must be a number "
                                  << (isPositive ? "above" : "from") << " 0 and up to "
                                  << static_cast<int64_t>(info->most);
    usual.*info->member = value->front();
  }
  return usual;
}

void search::printConstants(const Constants &constants, raw_ostream &stream) {
  stream << "version: " << kFormatVersion << '\n';
  for (const ConstantInfo &info : listConstants())
    stream << info.key << ": " << llvm::format("%.3g", constants.*info.member) << '\n';
}

static FailureOr<std::array<double, 2>> estimateLogs(Job &job, const search::Layout &layout,
                                                     const Constants &constants) {
  job.constants = &constants;
  FailureOr<Estimate> result = estimate(job, layout);
  job.constants = nullptr;
  if (failed(result))
    return failure();
  return std::array{std::log(result->stepSeconds), std::log(result->getPeakBytes())};
}

FailureOr<Linearization> Linearization::get(const Case &each, const Constants &constants) {
  constexpr double kStep = -0.02;
  Job job = each.job;
  FailureOr<std::array<double, 2>> here = estimateLogs(job, each.layout, constants);
  if (failed(here))
    return failure();
  Linearization result{(*here)[0], (*here)[1]};
  for (const ConstantInfo &info : listConstants()) {
    Constants moved = constants;
    moved.*info.member *= std::exp(kStep);
    auto [seconds, bytes] = estimateLogs(job, each.layout, moved).value_or(*here);
    result.timeSlopes.push_back(info.spread * (seconds - result.logSeconds) / kStep);
    result.memorySlopes.push_back(info.spread * (bytes - result.logBytes) / kStep);
  }
  return result;
}

namespace {

/// The normal equations of one step.
class Equations {
public:
  /// `place` is how far the constants are from the prior.
  Equations(const Vector &place, double looseness) : matrix(place.size(), Vector(place.size())) {
    for (auto [index, distance] : llvm::enumerate(place)) {
      matrix[index][index] = 1 / (looseness * looseness);
      gradient.push_back(-distance * matrix[index][index]);
    }
  }

  /// `widening` makes the tails begin later.
  void add(const Case &each, const Linearization &model, double weight, double widening) {
    constexpr double kTimeNoise = 0.04;
    constexpr double kMemoryNoise = 0.06;
    if (each.stepSeconds)
      addError(model.timeSlopes, std::log(*each.stepSeconds) - model.logSeconds, kTimeNoise, weight, widening);
    if (each.peakBytes)
      addError(model.memorySlopes, std::log(*each.peakBytes) - model.logBytes, kMemoryNoise, weight, widening);
    if (each.peakBytes || !each.fits || !each.job.device.memory)
      return;
    // A verdict counts only while the model is on the wrong side of it.
    double error = std::log(*each.job.device.memory) - model.logBytes + (*each.fits ? -1 : 1) * kMemoryNoise / 3;
    if ((error < 0) == *each.fits)
      addError(model.memorySlopes, error, kMemoryNoise, weight, widening);
  }

  /// The constants in `held` stay where they are.
  Vector solve(const std::vector<bool> &held) {
    constexpr double kStiff = 1e12;
    Cholesky factor;
    for (auto [index, row] : llvm::enumerate(matrix)) {
      Vector lower(row.begin(), row.begin() + static_cast<ptrdiff_t>(index) + 1);
      lower.back() += held[index] ? kStiff : 0;
      factor.addRow(std::move(lower));
    }
    return factor.solve(gradient);
  }

private:
  /// Those of Student's t.
  void addError(const Vector &slopes, double error, double noise, double weight, double widening) {
    constexpr double kDegrees = 4;
    weight *= (kDegrees + 1) / ((kDegrees * noise * noise) + std::pow(error / widening, 2));
    for (auto [row, sum, slope] : llvm::zip_equal(matrix, gradient, slopes)) {
      sum += weight * slope * error;
      for (auto [entry, other] : llvm::zip_equal(row, slopes))
        entry += weight * slope * other;
    }
  }

  std::vector<Vector> matrix;
  Vector gradient;
};

} // namespace

/// Returns the largest change, as a logarithm.
static double takeStep(Equations &equations, Vector &place, Constants &constants) {
  constexpr double kLongestStep = 0.7;
  ArrayRef<ConstantInfo> infos = listConstants();
  std::vector<bool> held(infos.size());
  Vector step = equations.solve(held);
  for (auto [index, info] : llvm::enumerate(infos))
    held[index] = constants.*info.member >= info.most && step[index] > 0;
  step = equations.solve(held);

  double longest = 0;
  for (auto [info, change] : llvm::zip_equal(infos, step))
    longest = std::max(longest, std::abs(change) * info.spread);
  for (auto [info, change, distance] : llvm::zip_equal(infos, step, place)) {
    double &value = constants.*info.member;
    if (value == 0)
      continue;
    double next = std::min(value * std::exp(change * info.spread / std::max(longest / kLongestStep, 1.0)), info.most);
    distance += std::log(next / std::exchange(value, next)) / info.spread;
  }
  return longest;
}

FailureOr<Constants> search::fitConstants(ArrayRef<std::vector<Case>> groups, const Constants &prior,
                                          double looseness) {
  constexpr int kSteps = 20;
  constexpr double kSettled = 0.01;
  double total = 0;
  for (const std::vector<Case> &cases : groups)
    total += static_cast<double>(cases.size());
  Constants constants = prior;
  Vector place(listConstants().size());
  for (int step : llvm::seq(kSteps)) {
    // At first all runs may be far off, and none is a stray.
    double widening = std::max(std::ldexp(16.0, -2 * step), 1.0);
    Equations equations(place, looseness);
    for (const std::vector<Case> &cases : groups) {
      for (const Case &each : cases) {
        FailureOr<Linearization> model = Linearization::get(each, constants);
        if (failed(model))
          return failure();
        equations.add(each, *model, total / static_cast<double>(groups.size() * cases.size()), widening);
      }
    }
    if (takeStep(equations, place, constants) < kSettled && widening == 1)
      break;
  }
  return constants;
}
