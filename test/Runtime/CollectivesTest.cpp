#include "RanksFixture.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace tuner::runtime {

using enum ElementType;
using Kind = StartCollective::Kind;
using Part = StartCollective::Part;

constexpr uint8_t kUntouched = 0xa5;

/// Rounds an f32 to the nearer of its two neighbours.
static uint64_t encodeBF16(float value) {
  const uint32_t below = std::bit_cast<uint32_t>(value) >> 16;
  const uint32_t rest = std::bit_cast<uint32_t>(value) & 0xffff;
  return below + (rest > 0x8000 || (rest == 0x8000 && below % 2 == 1) ? 1 : 0);
}

static uint64_t encode(ElementType element, double value) {
  const auto single = static_cast<float>(value);
  if (element == BF16)
    return encodeBF16(single);
  if (element == F16)
    return std::bit_cast<uint16_t>(static_cast<_Float16>(single));
  return element == F32 ? std::bit_cast<uint32_t>(single)
                        : std::bit_cast<uint64_t>(value);
}

static double decode(ElementType element, uint64_t bits) {
  if (element == F16)
    return std::bit_cast<_Float16>(static_cast<uint16_t>(bits));
  if (element == F64)
    return std::bit_cast<double>(bits);
  return std::bit_cast<float>(
      static_cast<uint32_t>(element == BF16 ? bits << 16 : bits));
}

/// The bits of an element of a rank's source. Floats have sizes at which the
/// order of a sum matters and f16 overflows and underflows, and a few are odd.
static uint64_t getTerm(const Part &part, int64_t step, int64_t rank,
                        int64_t index) {
  const uint64_t hash = deriveSeed(deriveSeed(part.source + step, rank), index);
  if (part.element < BF16)
    return hash >> (64 - (8 * sizeOf(part.element)));
  constexpr std::array<float, 5> kOdd = {NAN, -NAN, INFINITY, -INFINITY, -0.0F};
  if (hash % 1024 < kOdd.size())
    return encode(part.element, kOdd[hash % 1024]);
  const int exponent =
      static_cast<int>(hash >> 10 & 3) + static_cast<int>(index % 7 * 6) - 85;
  return encode(
      part.element,
      std::ldexp(static_cast<double>(static_cast<int64_t>(hash)), exponent));
}

static int64_t countSource(Kind kind, int64_t elements, int64_t members) {
  return kind == Kind::Gather ? divideUp(elements, members) : elements;
}

static int64_t countDestination(Kind kind, int64_t elements, int64_t members) {
  return kind == Kind::ScatterSum ? divideUp(elements, members) : elements;
}

/// An element of the whole result, by the definition.
static uint64_t getResult(const StartCollective &collective, const Part &part,
                          int64_t step, const Shape &group, int64_t index) {
  const int64_t share = divideUp(part.elements, std::ssize(group));
  if (index >= part.elements)
    return 0;
  if (collective.kind == Kind::Gather)
    return getTerm(part, step, group[index / share], index % share);

  const bool isMax = collective.kind == Kind::Max;
  const auto travel = [&](double value) {
    return collective.travelsAsF16 && part.element == F32 && !isMax
               ? decode(F16, encode(F16, value))
               : value;
  };
  double total = isMax ? -HUGE_VAL : -0.0;
  for (const int64_t rank : group) {
    const double term =
        travel(decode(part.element, getTerm(part, step, rank, index)));
    if (isMax)
      total = std::isnan(term) ? term : std::max(total, term);
    else if (part.element == F64)
      total += term;
    else
      total = static_cast<float>(total) + static_cast<float>(term);
  }
  return encode(part.element, std::isnan(total) ? NAN : travel(total));
}

namespace {

class RanksExchanging : public Ranks {
protected:
  int64_t countMembers(MeshAxes axes) const {
    return std::ssize(listGroup(getRank(0), axes));
  }

  /// A destination is followed by bytes that must stay as they are.
  void addPart(StartCollective &collective, ElementType element,
               int64_t elements, bool isInPlace = false) {
    const int64_t bytes = (elements * sizeOf(element)) + 1;
    const Offset source = allocate(bytes);
    collective.parts.push_back(
        {source, isInPlace ? source : allocate(bytes), elements, element});
  }

  void fill(const StartCollective &collective, const Rank &rank) const {
    const int64_t members = countMembers(collective.axes);
    for (const Part &part : collective.parts) {
      const int64_t size = sizeOf(part.element);
      for (const Offset offset : {part.source, part.destination})
        std::memset(rank.arena + offset, kUntouched,
                    (part.elements * size) + 1);
      const int64_t count =
          countSource(collective.kind, part.elements, members);
      for (int64_t i = 0; i < count; ++i) {
        const uint64_t bits = getTerm(part, step, rank.number, i);
        std::memcpy(rank.arena + part.source + (i * size), &bits, size);
      }
    }
  }

  void check(const StartCollective &collective, const Rank &rank) const {
    const Shape group = listGroup(rank, collective.axes);
    const int64_t member =
        std::ranges::find(group, rank.number) - group.begin();
    const bool travels =
        !collective.condition || *rank.at<bool>(*collective.condition);
    for (const Part &part : collective.parts) {
      const int64_t size = sizeOf(part.element);
      const int64_t count =
          countDestination(collective.kind, part.elements, std::ssize(group));
      const int64_t first =
          collective.kind == Kind::ScatterSum ? member * count : 0;
      for (int64_t i = 0; i < count; ++i) {
        uint64_t bits = 0;
        std::memcpy(&bits, rank.arena + part.destination + (i * size), size);
        ASSERT_EQ(bits,
                  travels ? getResult(collective, part, step, group, first + i)
                          : 0)
            << "kind " << static_cast<int>(collective.kind) << ", "
            << TensorType{part.element, {part.elements}}.str() << " at " << i
            << " on rank " << rank.number << " among " << group.size();
      }
      ASSERT_EQ(*rank.at<uint8_t>(part.destination + (count * size)),
                kUntouched);
    }
  }

  /// Starts all, then finishes them from the last to the first.
  void run(const std::vector<StartCollective> &collectives, int64_t steps) {
    for (const StartCollective &collective : collectives) {
      addCall([&](const Rank &rank) { fill(collective, rank); });
      add(collective);
    }
    for (size_t number = collectives.size(); number-- > 0;) {
      add(FinishCollective{number});
      addCall(
          [&, number](const Rank &rank) { check(collectives[number], rank); });
    }
    Trainer trainer = createTrainer();
    for (step = 0; step < steps; ++step)
      trainer.step();
    peaks = trainer.getPeakBytes();
  }

  StartCollective createWithAllTypes(Kind kind, MeshAxes axes) {
    StartCollective collective{.kind = kind, .axes = axes};
    std::vector elements = {BF16, F16, F32, F64};
    if (kind == Kind::Gather)
      elements.insert(elements.end(), {Bool, U8, I8, I16, I32, I64});
    for (const ElementType element : elements)
      for (const int64_t size : {int64_t{0}, int64_t{1}, pick(2, 13),
                                 3 * countMembers(axes), pick(50, 200)})
        addPart(collective, element, size,
                (kind == Kind::Sum || kind == Kind::Max) && flip());
    return collective;
  }

  int64_t step = 0;
  Shape peaks;
};

} // namespace

static constexpr std::array kKinds = {Kind::Sum, Kind::Max, Kind::Gather,
                                      Kind::ScatterSum};

TEST_F(RanksExchanging, EveryKindTypeAndGroup) {
  for (const Mesh mesh : {Mesh{2, 3, 2}, Mesh{3, 1, 2}}) {
    arrange(mesh);
    std::vector<StartCollective> collectives;
    for (const Kind kind : kKinds)
      for (int axes = 0; axes < 8; ++axes)
        collectives.push_back(createWithAllTypes(
            kind, {(axes & 1) != 0, (axes & 2) != 0, (axes & 4) != 0}));
    run(collectives, 1);
  }
}

TEST_F(RanksExchanging, TermsAndResultsTravelAsF16) {
  arrange({.data = 3, .sharding = 2});
  std::vector<StartCollective> collectives;
  for (const Kind kind : kKinds)
    for (const MeshAxes axes : {MeshAxes{}, MeshAxes{true, true}}) {
      collectives.push_back(createWithAllTypes(kind, axes));
      collectives.back().travelsAsF16 = true;
      addPart(collectives.back(), F32, 2500);
    }
  run(collectives, 2);
}

TEST_F(RanksExchanging, AFalseConditionGivesZeros) {
  arrange({.data = 3, .tensor = 2});
  const Offset condition = allocate(1);
  addCall([&](const Rank &rank) {
    *rank.at<bool>(condition) = (rank.tensor + step) % 2 == 0;
  });
  std::vector<StartCollective> collectives;
  for (const Kind kind : kKinds)
    for (const auto when : {std::optional(condition), std::optional<Offset>()})
      addPart(collectives.emplace_back(StartCollective{
                  .kind = kind, .axes = {.data = true}, .condition = when}),
              F32, 10);
  collectives.push_back({.axes = {.data = true}});
  run(collectives, 3);
}

TEST_F(RanksExchanging, LargeOnesNeedLittleStaging) {
  // One stage alone has collectives, of more than one round over MPI.
  arrange({.data = 2});
  std::vector<StartCollective> collectives;
  for (const Kind kind : {Kind::Sum, Kind::Gather, Kind::ScatterSum}) {
    StartCollective &collective = collectives.emplace_back(
        StartCollective{.kind = kind, .axes = {.data = true}});
    addPart(collective, BF16, 5);
    addPart(collective, F64, 1'100'001, kind == Kind::Sum);
    addPart(collective, F32, 20'001);
  }
  for (size_t number = 0; number < collectives.size(); ++number) {
    addCall([&, number](const Rank &rank) {
      if (rank.stage == 1)
        fill(collectives[number], rank);
    });
    add(1, collectives[number]);
    add(1, FinishCollective{number});
    addCall([&, number](const Rank &rank) {
      if (rank.stage == 1)
        check(collectives[number], rank);
    });
  }
  run({}, 1);
  const int64_t arenaBytes = executable.stages[0].arenaBytes;
  EXPECT_EQ(peaks[0], arenaBytes);
  EXPECT_EQ(peaks[3], arenaBytes + (isOneProcess() ? 0 : 16 << 20));
}

} // namespace tuner::runtime
