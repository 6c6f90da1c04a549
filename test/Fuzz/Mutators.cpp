// Changes that keep an input well formed, so that it gets past the parser to
// the code that computes with its sizes. Flipping bytes seldom does that.

#include <onnx/onnx_pb.h>

#include <cstring>
#include <random>

namespace protobuf = google::protobuf;
using Field = protobuf::FieldDescriptor;
using Random = std::minstd_rand;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

static int64_t drawNumber(Random &random) {
  constexpr std::array<int64_t, 9> kLarge = {
      255,       1 << 16,   1 << 24,          INT32_MAX,       int64_t{1} << 32,
      INT64_MAX, INT64_MIN, int64_t{1} << 48, int64_t{1} << 62};
  if (random() % 3 != 0)
    return static_cast<int64_t>(random() % 14) - 4;
  int64_t number = kLarge[random() % kLarge.size()];
  return random() % 4 == 0 ? ~number : number;
}

namespace {
/// An element of a field, or with an index of -1 a field that does not repeat.
struct Place {
  protobuf::Message *message;
  const Field *field;
  int index;
};
} // namespace

static void listPlaces(protobuf::Message &message, std::vector<Place> &places) {
  const protobuf::Reflection *access = message.GetReflection();
  std::vector<const Field *> fields;
  access->ListFields(message, &fields);
  for (const Field *field : fields) {
    int count = field->is_repeated() ? access->FieldSize(message, field) : 0;
    for (int index = count ? 0 : -1; index < count; ++index) {
      places.push_back({&message, field, index});
      if (field->cpp_type() == Field::CPPTYPE_MESSAGE)
        listPlaces(count
                       ? *access->MutableRepeatedMessage(&message, field, index)
                       : *access->MutableMessage(&message, field),
                   places);
    }
  }
}

static std::string getText(const Place &place) {
  const auto &[message, field, index] = place;
  const protobuf::Reflection *access = message->GetReflection();
  return index < 0 ? access->GetString(*message, field)
                   : access->GetRepeatedString(*message, field, index);
}

/// Takes another name in the model, or replaces an i64 among raw bytes.
static void mutateText(const Place &place, const Place &other, Random &random) {
  const auto &[message, field, index] = place;
  std::string text = getText(place);
  int64_t number = drawNumber(random);
  if (field->type() == Field::TYPE_BYTES && text.size() >= sizeof(number))
    std::memcpy(
        &text[random() % (text.size() / sizeof(number)) * sizeof(number)],
        &number, sizeof(number));
  else if (other.field->cpp_type() == Field::CPPTYPE_STRING)
    text = getText(other);
  if (index < 0)
    message->GetReflection()->SetString(message, field, text);
  else
    message->GetReflection()->SetRepeatedString(message, field, index, text);
}

static void mutate(const Place &place, const Place &other, Random &random) {
  const auto &[message, field, index] = place;
  const protobuf::Reflection *access = message->GetReflection();
  Field::CppType type = field->cpp_type();
  bool removes = random() % 8 == 0;
  if (removes && index < 0)
    return access->ClearField(message, field);
  if (removes) {
    access->SwapElements(message, field, index,
                         access->FieldSize(*message, field) - 1);
    return access->RemoveLast(message, field);
  }
  if (type == Field::CPPTYPE_STRING)
    return mutateText(place, other, random);
  if (type == Field::CPPTYPE_MESSAGE && index >= 0)
    return access->AddMessage(message, field)
        ->CopyFrom(access->GetRepeatedMessage(*message, field, index));
  if (type == Field::CPPTYPE_INT32 && index < 0)
    return access->SetInt32(message, field, static_cast<int>(random() % 18));
  if (type != Field::CPPTYPE_INT64)
    return;
  if (index < 0)
    access->SetInt64(message, field, drawNumber(random));
  else if (random() % 8 == 0)
    access->AddInt64(message, field, drawNumber(random));
  else
    access->SetRepeatedInt64(message, field, index, drawNumber(random));
}

static std::string mutateModel(onnx::ModelProto &model, Random &random) {
  for (auto changes = 1 + (random() % 2); changes > 0; --changes) {
    std::vector<Place> places;
    listPlaces(*model.mutable_graph(), places);
    if (places.empty())
      break;
    Place place = places[random() % places.size()];
    mutate(place, places[random() % places.size()], random);
  }
  return model.SerializeAsString();
}

/// Replaces a run of digits.
static std::string mutateNumber(std::string text, Random &random) {
  constexpr const char *kDigits = "0123456789";
  size_t first = text.find_first_of(kDigits, random() % (text.size() + 1));
  if (first != std::string::npos)
    text.replace(first, text.find_first_not_of(kDigits, first) - first,
                 std::to_string(drawNumber(random)));
  return text;
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t room, unsigned seed) {
  protobuf::LogSilencer silencer;
  Random random(seed);
  std::string input(data, data + size);
  onnx::ModelProto model;
  bool isModel = model.ParseFromString(input) && model.has_graph();
  if (random() % (isModel ? 8 : 2) != 0)
    input = isModel ? mutateModel(model, random) : mutateNumber(input, random);
  else
    return LLVMFuzzerMutate(data, size, room);
  size = std::min(input.size(), room);
  std::copy_n(input.begin(), size, data);
  return size;
}
