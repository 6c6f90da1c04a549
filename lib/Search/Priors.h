// What the cost model expects of a search's candidates, and how alike they are.

#ifndef TUNER_LIB_SEARCH_PRIORS_H
#define TUNER_LIB_SEARCH_PRIORS_H

#include "Search/Fit.h"
#include "tuner/Trials/Algorithm.h"

namespace tuner::search {

struct Prior {
  /// Absent if the cost model cannot read the candidate.
  std::optional<Case> known;
  Estimate estimate;
  /// By the cost model, or else by the column `predicted_step_time_s`.
  bool isPredicted = false;
  /// The logarithm of the predicted cost, by which less is better.
  double cost = 0;
  /// The logarithm of the share of the memory that it takes, and what the
  /// settings of a framework can add to that or take away.
  double fullness = 0, leeway = 0;
  /// As in `Tangent`, once `Priors::prepare` has been asked.
  Vector timeSlopes, memorySlopes;
};

class Priors {
public:
  /// Warns if the cost model cannot read some candidates.
  Priors(const trials::Search &search, CaseReader &reader,
         const Constants &constants);

  const Prior &operator[](size_t candidate) const { return priors[candidate]; }
  void prepare(size_t candidate);

  /// Counts the cells that two candidates share, and how their numbers go
  /// together: in the columns of a layout, which the cost model has accounted
  /// for, and in the others.
  struct Likeness {
    double modelled = 0, other = 0;
  };
  Likeness compare(size_t lhs, size_t rhs) const;

  /// The most of the `failures` that share a cell with the candidate which none
  /// of the `others` has.
  size_t countSuspicions(size_t candidate, ArrayRef<size_t> failures,
                         ArrayRef<size_t> others) const;

private:
  /// A column that varies.
  struct Dimension {
    bool isModelled = false;
    std::vector<size_t> values;
    /// Standardized. Empty unless its cells are numbers.
    Vector levels;
  };

  void predict(const trials::Search &search, CaseReader &reader);
  void addDimension(const storage::Table &table, size_t column);

  Constants constants;
  std::vector<Prior> priors;
  std::vector<Dimension> dimensions;
};

} // namespace tuner::search

#endif // TUNER_LIB_SEARCH_PRIORS_H
