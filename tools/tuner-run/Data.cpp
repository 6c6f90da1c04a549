#include "tuner-run/Data.h"

#include "Common/Tool.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/WithColor.h"

using namespace tuner;

void Data::open(ArrayRef<std::string> paths, ArrayRef<std::string> outputs) {
  for (const std::string &path : paths) {
    for (const std::filesystem::path &shard : storage::listShards(path)) {
      checkDistinct(outputs, shard.string());
      shards.push_back(files.emplace_back(storage::openTensors(shard)).get());
    }
  }
}

std::string Data::describe(const runtime::Executable &executable) const {
  SmallVector<std::string> tensors;
  for (const runtime::NamedTensor &input : executable.inputs) {
    std::optional<storage::TensorType> type;
    for (storage::TensorSource *shard : shards) {
      std::optional<storage::TensorView> view = shard->find(input.name);
      if (view && !type)
        type = view->type;
      else if (view && !view->type.shape.empty() && !type->shape.empty())
        type->shape.front() =
            static_cast<int64_t>(llvm::SaturatingAdd<uint64_t>(
                type->shape.front(), view->type.shape.front()));
    }
    tensors.push_back(type ? "'" + input.name + "' as " + type->str()
                           : "no '" + input.name + "'");
  }
  return llvm::join(tensors, ", ");
}

/// The first elements of a tensor of i32 or i64, or else nothing.
static SmallVector<int64_t> sample(const storage::TensorView &view) {
  constexpr int64_t kMaxElements = 1 << 16;
  using llvm::support::endian::read;
  bool isLong = view.type.element == storage::ElementType::I64;
  SmallVector<int64_t> values;
  if (!isLong && view.type.element != storage::ElementType::I32)
    return values;
  for (int64_t index :
       llvm::seq(std::min(view.type.countElements(), kMaxElements))) {
    const std::byte *at = &view.bytes[index * sizeOf(view.type.element)];
    values.push_back(isLong ? read<int64_t>(at, llvm::endianness::little)
                            : read<int32_t>(at, llvm::endianness::little));
  }
  return values;
}

void Data::warnOfCopiedLabels(StringRef labels,
                              const runtime::Executable &executable) const {
  std::optional<storage::TensorView> targets = shards[0]->find(labels.str());
  if (!targets || targets->type.shape.size() < 2)
    return;
  SmallVector<int64_t> wanted = sample(*targets);
  if (llvm::none_of(wanted, [](int64_t label) { return label >= 0; }))
    return;
  for (const runtime::NamedTensor &input : executable.inputs) {
    std::optional<storage::TensorView> view = shards[0]->find(input.name);
    if (input.name != labels && view &&
        view->type.shape == targets->type.shape &&
        llvm::all_of_zip(wanted, sample(*view),
                         [](int64_t label, int64_t given) {
                           return label < 0 || label == given;
                         }))
      llvm::WithColor::warning(llvm::errs(), "tuner-run") << llvm::formatv(
          "'{0}' equals '{1}', so the model can lower its loss by copying; to "
          "predict the next token, import with --loss=causal-lm\n",
          labels, input.name);
  }
}
