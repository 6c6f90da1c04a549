#include "TestSupport.h"
#include "tuner/Storage/Files.h"

#include <array>
#include <bit>

namespace tuner::storage {

static std::string encodeLength(uint64_t length) {
  const auto bytes = std::bit_cast<std::array<char, 8>>(length);
  return {bytes.begin(), bytes.end()};
}

static std::string pack(const std::string &header, size_t payloadBytes = 0) {
  return encodeLength(header.size()) + header + std::string(payloadBytes, '\1');
}

static std::string entry(const std::string &name, const std::string &shape,
                         const std::string &offsets,
                         const std::string &dtype = "F32") {
  return '"' + name + R"(":{"dtype":")" + dtype + R"(","shape":[)" + shape +
         R"(],"data_offsets":[)" + offsets + "]}";
}

/// A file with the f32 tensor `x` and a payload of 8 bytes.
static std::string packOne(const std::string &shape,
                           const std::string &offsets) {
  return pack('{' + entry("x", shape, offsets) + '}', 8);
}

namespace {

class Safetensors : public DirectoryTest {
protected:
  std::unique_ptr<TensorSource> open(const std::string &content) const {
    writeFile(directory / "test.safetensors", content);
    return openSafetensors(directory / "test.safetensors");
  }
};

} // namespace

TEST(TensorType, CountsAndSpells) {
  const TensorType type{.element = ElementType::BF16, .shape = {8, 16}};
  EXPECT_EQ(type.countElements(), 128);
  EXPECT_EQ(type.countBytes(), 256);
  EXPECT_EQ(type.str(), "bf16[8, 16]");
  EXPECT_EQ(TensorType().countBytes(), 4);
  EXPECT_EQ(TensorType().str(), "f32[]");
}

TEST_F(Safetensors, EncodesAnAlignedFile) {
  const std::array<uint8_t, 3> values = {1, 1, 1};
  const TensorView view{.type = {.element = ElementType::U8, .shape = {3}},
                        .bytes = std::as_bytes(std::span(values))};
  EXPECT_EQ(
      encodeSafetensors({{"x", view}}),
      pack(R"({"x":{"data_offsets":[0,3],"dtype":"U8","shape":[3]}}   )", 3));
  EXPECT_THROW(encodeSafetensors({{"__metadata__", view}}), Error);
  EXPECT_THROW(encodeSafetensors({{"\xff", view}}), Error);
}

TEST_F(Safetensors, ReadsWhatItEncodes) {
  const std::array<int64_t, 6> values = {-1, 2, -3, 4, -5, 6};
  std::map<std::string, TensorView> tensors;
  for (int element = 0; element <= static_cast<int>(ElementType::F64);
       ++element)
    for (const std::vector<int64_t> &shape :
         {std::vector<int64_t>{}, {2, 3}, {4, 0}}) {
      const TensorType type{.element = static_cast<ElementType>(element),
                            .shape = shape};
      tensors["\"[\\" + type.str()] = {
          .type = type,
          .bytes = std::as_bytes(std::span(values)).first(type.countBytes())};
    }

  const auto source = open(encodeSafetensors(tensors));
  EXPECT_EQ(source->getNames().size(), tensors.size());
  EXPECT_FALSE(source->find("unknown"));
  for (const auto &[name, expected] : tensors) {
    const TensorView found = source->find(name).value_or(TensorView{});
    EXPECT_EQ(found.type, expected.type) << name;
    EXPECT_TRUE(std::ranges::equal(found.bytes, expected.bytes)) << name;
  }
}

TEST_F(Safetensors, SkipsMetadataAndDefersUnknownDtypes) {
  const auto source =
      open(pack(R"({"__metadata__":{"format":"pt"},)" + entry("x", "1", "3,7") +
                    ',' + entry("narrow", "3", "0,3", "F8_E4M3") + '}',
                7));
  EXPECT_THAT(source->getNames(), testing::ElementsAre("narrow", "x"));
  EXPECT_TRUE(source->find("x"));
  EXPECT_THAT([&] { source->find("narrow"); },
              failsWith("test.safetensors", "narrow", "F8_E4M3"));
}

TEST_F(Safetensors, RefusesMalformedFiles) {
  std::string manyAxes = "2";
  for (int axis = 0; axis < 40; ++axis)
    manyAxes += ",1";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "empty"},
      {"12345", "too short"},
      {encodeLength(UINT64_MAX) + "{}", "longer than the file"},
      {pack(""), "not valid JSON"},
      {pack("{?}"), "not valid JSON"},
      {pack("{\"\xff\":1}"), "not valid JSON"},
      {pack(R"({"x":1e999})"), "out of range"},
      {pack(std::string(100000, '[')), "nests"},
      {pack("[]"), "not a JSON object"},
      {pack(R"({"x":1})"), "dtype"},
      {pack(R"({"x":{"dtype":"F32","data_offsets":[0,0]}})"), "shape"},
      {packOne("-2", "0,8"), "shape"},
      {packOne("2.0", "0,8"), "shape"},
      {packOne("9223372036854775808", "0,8"), "shape"},
      {packOne(manyAxes, "0,8"), "41 axes"},
      {packOne("4611686018427387906", "0,8"), "overflows"},
      {packOne("2", "8"), "two 'data_offsets'"},
      {packOne("2", "8,0"), "reversed"},
      {packOne("3", "0,12"), "truncated"},
      {packOne("3", "0,8"), "takes 12 bytes"},
      {packOne("1", "4,8"), "gap"},
      {packOne("1", "0,4"), "belong to no tensor"},
      {pack('{' + entry("x", "2", "0,8") + ',' + entry("y", "1", "4,8") + '}',
            8),
       "overlaps"},
  };
  for (const auto &[content, cause] : cases)
    EXPECT_THAT([&] { open(content); }, failsWith("test.safetensors", cause));
}

TEST_F(Safetensors, RefusesAHugeHeader) {
  const std::filesystem::path path = directory / "sparse";
  writeFile(path, encodeLength(100'000'001));
  std::filesystem::resize_file(path, 100'000'009);
  EXPECT_THAT([&] { openSafetensors(path); }, failsWith("sparse", "limit"));
}

} // namespace tuner::storage
