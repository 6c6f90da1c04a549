// What the tests of the storage library share.

#ifndef TUNER_TEST_STORAGE_TESTSUPPORT_H
#define TUNER_TEST_STORAGE_TESTSUPPORT_H

#include "tuner/Storage/Tensors.h"

#include <gmock/gmock.h>

#include <cstdlib>

namespace tuner::storage {

/// Gives each test an empty directory.
class DirectoryTest : public testing::Test {
protected:
  void SetUp() override {
    std::string pattern = testing::TempDir() + "tuner-XXXXXX";
    ASSERT_NE(::mkdtemp(pattern.data()), nullptr);
    directory = pattern;
  }
  void TearDown() override { std::filesystem::remove_all(directory); }

  std::filesystem::path directory;
};

/// Matches a function that throws an `Error` that has all of these words.
template <typename... Words>
auto failsWith(const Words &...words) {
  return testing::ThrowsMessage<Error>(
      testing::AllOf(testing::HasSubstr(words)...));
}

} // namespace tuner::storage

#endif // TUNER_TEST_STORAGE_TESTSUPPORT_H
