// Solves small symmetric positive definite systems.

#ifndef TUNER_LIB_SEARCH_CHOLESKY_H
#define TUNER_LIB_SEARCH_CHOLESKY_H

#include <cmath>
#include <numeric>
#include <span>
#include <vector>

namespace tuner::search {

using Vector = std::vector<double>;

/// Over the length of `lhs`.
inline double dot(std::span<const double> lhs, std::span<const double> rhs) {
  return std::inner_product(lhs.begin(), lhs.end(), rhs.begin(), 0.0);
}

/// The lower triangle `L` of a matrix `L L'`, which grows by a row at a time.
class Cholesky {
public:
  /// Takes the matrix's next row, up to its diagonal.
  void addRow(Vector row) {
    double diagonal = row.back();
    row.pop_back();
    row = whiten(std::move(row));
    row.push_back(std::sqrt(diagonal - dot(row, row)));
    rows.push_back(std::move(row));
  }

  /// Divides by `L`.
  Vector whiten(Vector values) const {
    for (size_t i = 0; i < rows.size(); ++i)
      values[i] =
          (values[i] - dot(std::span(values).first(i), rows[i])) / rows[i][i];
    return values;
  }

  /// Divides by the matrix.
  Vector solve(Vector values) const {
    values = whiten(std::move(values));
    for (size_t i = rows.size(); i-- > 0;) {
      values[i] /= rows[i][i];
      for (size_t j = 0; j < i; ++j)
        values[j] -= rows[i][j] * values[i];
    }
    return values;
  }

private:
  std::vector<Vector> rows;
};

} // namespace tuner::search

#endif // TUNER_LIB_SEARCH_CHOLESKY_H
