#include "tuner/Planning/Schedule.h"

#include <gmock/gmock.h>

namespace tuner::planning {

TEST(NamedSchedules, PassTheChecker) {
  for (const NamedSchedule &named : listSchedules())
    EXPECT_NO_THROW(
        checkSchedule(named.generate({4, named.defaultChunks, 5}), 5));
}

} // namespace tuner::planning
