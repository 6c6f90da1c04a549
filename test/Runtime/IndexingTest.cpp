#include "TestSupport.h"

namespace tuner::runtime {
namespace {

class Indexing : public LaunchTest {
protected:
  void checkLookup(const Lookup &lookup) {
    const Shape tableShape = {lookup.outer, lookup.size, lookup.inner};
    const Shape rowsShape = {lookup.outer, lookup.count, lookup.inner};
    Shape indices(lookup.count);
    for (int64_t &index : indices)
      index = pick(-lookup.size, lookup.size - 1);
    const Values table = pickValues(countElements(tableShape));
    const Values updates = pickValues(countElements(rowsShape));

    Values gathered;
    Values scattered(table.size());
    Values accumulated = table;
    forEachIndex(rowsShape, [&](const Shape &at) {
      const int64_t row = (indices[at[1]] + lookup.size) % lookup.size;
      const int64_t position = flatten(tableShape, {at[0], row, at[2]});
      scattered[position] += updates[gathered.size()];
      accumulated[position] += updates[gathered.size()];
      gathered.push_back(table[position]);
    });

    const ElementType element = pickFloatType();
    Buffer rows({.element = element, .shape = rowsShape});
    run(*prepare(Gather{.lookup = lookup, .element = element}),
        {Buffer(table, element).data(), indices.data(), rows.data()});
    EXPECT_TRUE(rows.matches(gathered));

    for (const bool accumulate : {false, true}) {
      Buffer sums(table);
      run(*prepare(ScatterAdd{.lookup = lookup, .accumulate = accumulate}),
          {Buffer(updates).data(), indices.data(), sums.data()});
      EXPECT_TRUE(sums.matches(accumulate ? accumulated : scattered));
    }
  }
};

TEST_F(Indexing, GatherAndScatterAdd) {
  forEachIndex({3, 3, 3}, [&](const Shape &sizes) {
    checkLookup(
        {.outer = sizes[0], .size = 5, .inner = sizes[1], .count = sizes[2]});
  });
  checkLookup({.outer = 2, .size = 0, .inner = 2, .count = 0});
  checkLookup({.outer = 1, .size = 11, .inner = 67, .count = 300});
  checkLookup({.outer = 4, .size = 7, .inner = 33, .count = 150});
}

TEST_F(Indexing, IndexOutOfRange) {
  const Lookup lookup{.size = 3, .count = 2};
  Buffer table(Values(3));
  Buffer rows(Values(2));
  for (const int64_t bad : {int64_t{3}, int64_t{-4}, INT64_MIN}) {
    Shape indices = {0, bad};
    const std::vector<std::string> words = {"index " + std::to_string(bad),
                                            "[-3, 3)"};
    EXPECT_TRUE(failsWith(
        [&] {
          run(*prepare(Gather{.lookup = lookup}),
              {table.data(), indices.data(), rows.data()});
        },
        words));
    EXPECT_TRUE(failsWith(
        [&] {
          run(*prepare(ScatterAdd{.lookup = lookup}),
              {rows.data(), indices.data(), table.data()});
        },
        words));
  }
}

TEST_F(Indexing, CheckLabels) {
  const auto check = [](Shape labels) {
    run(*prepare(CheckLabels{
            .count = std::ssize(labels), .classes = 10, .ignoreIndex = -100}),
        {labels.data()});
  };
  check({});
  check({0, 9, -100});
  EXPECT_TRUE(failsWith([&] { check({0, 10}); }, {"label 10", "[0, 10)"}));
  EXPECT_TRUE(failsWith([&] { check({-1, 12}); }, {"label -1 "}));
}

TEST_F(Indexing, CumSum) {
  for (const Shape &shape : {Shape{2, 5, 3}, {2, 0, 3}, {40, 30, 20}})
    for (const bool reverse : {false, true}) {
      const Values input = pickValues(countElements(shape));
      Values expected;
      forEachIndex(shape, [&](const Shape &at) {
        double &sum = expected.emplace_back();
        for (int64_t i = at[1]; i >= 0 && i < shape[1]; i += reverse ? 1 : -1)
          sum += input[(((at[0] * shape[1]) + i) * shape[2]) + at[2]];
      });
      Buffer result({.shape = shape});
      run(*prepare(CumSum{.outer = shape[0],
                          .size = shape[1],
                          .inner = shape[2],
                          .reverse = reverse}),
          {Buffer(input).data(), result.data()});
      EXPECT_TRUE(result.matches(expected));
    }
}

TEST_F(Indexing, CumSumOfOtherTypesInPlace) {
  const auto sum = [](ElementType element, auto values) {
    run(*prepare(CumSum{.size = std::ssize(values), .element = element}),
        {values.data(), values.data()});
    return values;
  };
  EXPECT_EQ(sum(ElementType::I32, std::vector{INT32_MAX, 1}),
            (std::vector{INT32_MAX, INT32_MIN}));
  EXPECT_EQ(sum(ElementType::I64, Shape{1, -3, 5}), (Shape{1, -2, 3}));
  EXPECT_EQ(sum(ElementType::F64, Values{1, 0x1p-40}),
            (Values{1, 1 + 0x1p-40}));
}

TEST_F(Indexing, Copy) {
  for (const int64_t count : {0, 3, 100'001}) {
    const Values values = pickValues(count);
    Buffer result({.shape = {count}});
    run(*prepare(Copy{.bytes = 4 * count}),
        {Buffer(values).data(), result.data()});
    EXPECT_TRUE(result.matches(values));
  }
}

} // namespace
} // namespace tuner::runtime
