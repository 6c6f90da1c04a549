// The ways to share something out evenly.

#ifndef TUNER_LIB_PLANNING_DIVISORS_H
#define TUNER_LIB_PLANNING_DIVISORS_H

#include <cstdint>
#include <set>
#include <vector>

namespace tuner::planning {

/// In rising order. Of 0, only 1.
inline std::vector<int64_t> listDivisors(int64_t number) {
  std::set<int64_t> divisors = {1};
  for (int64_t divisor = 1; divisor * divisor <= number; ++divisor)
    if (number % divisor == 0)
      divisors.insert({divisor, number / divisor});
  return {divisors.begin(), divisors.end()};
}

} // namespace tuner::planning

#endif // TUNER_LIB_PLANNING_DIVISORS_H
