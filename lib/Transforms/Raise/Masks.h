// Sorts what a graph does to attention scores into `causal`, a mask and a bias.

#ifndef TRANSFORMS_RAISE_MASKS_H
#define TRANSFORMS_RAISE_MASKS_H

#include "Transforms/Raise/Matching.h"

namespace tuner::raising {

/// Whether a score of `value` leaves a key no weight, if the query has another.
inline bool hidesKey(double value) { return value <= -1e9; }

/// Tells which keys a tensor shows to each query. It remembers its answers,
/// since layers share their masks, so no tensor may be erased while it lives.
class MaskAnalysis {
public:
  enum class Shown : uint8_t { All, Past, Unknown };

  struct Answer {
    Shown shown = Shown::Unknown;
    /// False if a bias hides the other keys by less than infinity.
    bool isAbsolute = true;
  };

  /// `tensor` is a mask, or with `isNegated` its opposite, or else a bias.
  Answer classify(const Spread &tensor, bool isNegated);

private:
  DenseMap<std::tuple<Value, Type, unsigned>, Answer> answers;
};

/// The biases and masks of one attention. The tensors that it is given have
/// the axes of a `frame` that broadcasts to the scores, `[B, H, S, T]`.
class ScoreModifiers {
public:
  ScoreModifiers(MaskAnalysis &analysis, ArrayRef<int64_t> scores)
      : analysis(analysis), scores(scores) {}

  void addCausal() { definite.isCausal = true; }
  void addBias(Value bias, ArrayRef<int64_t> frame, double factor = 1);
  /// Sets the scores to `fill` where `mask` is false or, if negated, true.
  void addMask(Value mask, ArrayRef<int64_t> frame, bool isNegated = false,
               double fill = -HUGE_VAL);

  /// Call this after the last addition. Fails if `tuner.attention` would give
  /// another result. Unless `zeroesEmptyRows`, the source gives NaN for a query
  /// without keys.
  LogicalResult resolve(bool zeroesEmptyRows);

  bool isCausal() const { return definite.isCausal; }
  /// These return null if none is needed.
  Value buildBias(TensorBuilder &b) const;
  Value buildMask(TensorBuilder &b) const;

private:
  struct Condition {
    Spread tensor;
    bool isNegated;
  };
  struct Conjunction {
    bool isCausal = false;
    SmallVector<Condition, 2> others;
  };
  struct Addend {
    Spread tensor;
    double factor;
    /// Whether it does nothing but hide the future, by a finite amount.
    bool isCausal = false;
  };

  MaskAnalysis::Answer classify(const Spread &tensor, bool isNegated);
  void split(const Spread &mask, bool isNegated, Conjunction &terms, int depth);
  void splitBias(const Spread &bias, double factor, int depth);
  bool splitSelection(const Spread &bias, double factor);

  MaskAnalysis &analysis;
  Shape scores;
  /// The masks that fill with minus infinity, and those with a finite number.
  Conjunction definite, finite;
  SmallVector<Addend, 2> addends;
};

} // namespace tuner::raising

#endif // TRANSFORMS_RAISE_MASKS_H
