#include "tuner-run/Results.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <cmath>

using namespace tuner;

std::string tuner::encodeReport(const History &history) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::json::OStream json(stream, /*IndentSize=*/2);
  json.object([&] {
    json.attribute("version", 1);
    json.attribute("first_step", history.firstStep);
    json.attribute("loss", history.losses);
    json.attribute("step_seconds", history.stepSeconds);
    json.attribute("compile_seconds", history.compileSeconds);
    json.attribute("skipped_steps", history.skippedSteps);
    json.attribute("peak_bytes", history.peakBytes);
    json.attributeArray("evaluations", [&] {
      for (const Score &score : history.scores)
        json.value(llvm::json::Object{{"step", score.step},
                                      {"loss", std::isfinite(score.loss)
                                                   ? std::optional(score.loss)
                                                   : std::nullopt},
                                      {"accuracy", score.accuracy}});
    });
  });
  return text + '\n';
}

void tuner::checkFinite(const runtime::Gradients &gradients) {
  for (const auto &[name, gradient] : gradients)
    if (!llvm::all_of(gradient.values,
                      [](float value) { return std::isfinite(value); }))
      throw storage::Error(
          llvm::formatv("the gradient of '{0}' is NaN or infinite", name));
}

std::string tuner::encodeGradients(const runtime::Gradients &gradients) {
  std::map<std::string, storage::TensorView> tensors;
  for (const auto &[name, gradient] : gradients)
    tensors["grad." + name] = {gradient.type,
                               std::as_bytes(std::span(gradient.values))};
  return storage::encodeSafetensors(tensors);
}

static void checkContained(const runtime::Gradients &part,
                           const runtime::Gradients &whole) {
  for (const auto &[name, gradient] : part)
    if (auto match = whole.find(name);
        match == whole.end() || match->second.type != gradient.type)
      throw storage::Error(llvm::formatv(
          "cannot compare: only one of the programs trains '{0}' as {1}", name,
          gradient.type.str()));
}

namespace {
struct Distance {
  double getRelative() const {
    return squares == 0 ? 0 : std::sqrt(squares / referenceSquares);
  }
  double squares = 0, referenceSquares = 0;
};
} // namespace

void tuner::printComparison(const runtime::Gradients &gradients,
                            const runtime::Gradients &reference,
                            raw_ostream &stream) {
  checkContained(gradients, reference);
  checkContained(reference, gradients);
  stream
      << "difference  gradient (L2 norms, relative to the other program's)\n";
  Distance overall;
  for (const auto &[name, gradient] : gradients) {
    Distance distance;
    for (auto [ours, theirs] :
         llvm::zip_equal(gradient.values, reference.at(name).values)) {
      distance.squares += std::pow(double{ours} - theirs, 2);
      distance.referenceSquares += std::pow(double{theirs}, 2);
    }
    overall.squares += distance.squares;
    overall.referenceSquares += distance.referenceSquares;
    stream << llvm::formatv("{0,10:e2}  ", distance.getRelative());
    stream.write_escaped(name) << '\n';
  }
  stream << llvm::formatv("{0,10:e2}  (all together)\n", overall.getRelative());
}
