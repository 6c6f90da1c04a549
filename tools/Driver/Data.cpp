#include "Driver/Data.h"

#include "Driver/Text.h"
#include "tuner/Storage/Files.h"

#include <algorithm>
#include <limits>

using namespace tuner;

void Data::open(const std::vector<std::string> &paths,
                const std::vector<std::string> &outputs) {
  for (const std::string &path : paths) {
    for (const std::filesystem::path &shard : storage::listShards(path)) {
      storage::checkDistinct(outputs, {shard});
      shards.push_back(files.emplace_back(storage::openTensors(shard)).get());
    }
  }
}

std::string Data::describe(const runtime::Executable &executable) const {
  constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
  std::string text;
  for (const runtime::NamedTensor &input : executable.inputs) {
    std::optional<storage::TensorType> type;
    for (storage::TensorSource *shard : shards) {
      std::optional<storage::TensorView> view = shard->find(input.name);
      if (view && !type)
        type = view->type;
      else if (view && !view->type.shape.empty() && !type->shape.empty())
        type->shape[0] += std::min(view->type.shape[0], kMost - type->shape[0]);
    }
    text += text.empty() ? "" : ", ";
    text += type ? "'" + input.name + "' as " + type->str()
                 : "no '" + input.name + "'";
  }
  return text;
}

template <typename Number>
static std::vector<int64_t> readFirst(std::span<const std::byte> bytes) {
  constexpr size_t kMaxElements = 1 << 16;
  std::vector<Number> values(
      std::min(bytes.size() / sizeof(Number), kMaxElements));
  const std::span room = std::as_writable_bytes(std::span(values));
  std::ranges::copy(bytes.first(room.size()), room.begin());
  return {values.begin(), values.end()};
}

/// The first elements of a tensor of i32 or i64, or else nothing.
static std::vector<int64_t> sample(const storage::TensorView &view) {
  if (view.type.element == storage::ElementType::I64)
    return readFirst<int64_t>(view.bytes);
  if (view.type.element == storage::ElementType::I32)
    return readFirst<int32_t>(view.bytes);
  return {};
}

void Data::warnOfCopiedLabels(const std::string &labels,
                              const runtime::Executable &executable) const {
  std::optional<storage::TensorView> targets = shards[0]->find(labels);
  if (!targets || targets->type.shape.size() < 2)
    return;
  std::vector<int64_t> wanted = sample(*targets);
  if (std::ranges::none_of(wanted, [](int64_t label) { return label >= 0; }))
    return;
  for (const runtime::NamedTensor &input : executable.inputs) {
    std::optional<storage::TensorView> view = shards[0]->find(input.name);
    if (input.name != labels && view &&
        view->type.shape == targets->type.shape &&
        std::ranges::equal(wanted, sample(*view),
                           [](int64_t label, int64_t given) {
                             return label < 0 || label == given;
                           }))
      printMessage("warning",
                   concat("'", labels, "' equals '", input.name,
                          "', so the model can lower its loss by copying; to "
                          "predict the next token, import with "
                          "--loss=causal-lm"));
  }
}
