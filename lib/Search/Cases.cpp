#include "Search/Cases.h"

#include "tuner/Planning/Schedule.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

#include <cmath>

using namespace tuner;
using namespace tuner::search;

namespace {

/// Throws `storage::Error` for a cell that is wrong.
class RowReader {
public:
  explicit RowReader(Cells cells) : cells(cells) {}

  Family readFamily() const {
    // An MLP without a gate is nearly always four times as wide.
    int64_t usualWidth = 4 * count("hidden", kMaxCount, 0);
    bool seemsGated = count("ffn_hidden", kMaxCount, usualWidth) != usualWidth;
    return choose("family", {{"gpt", Family::GPT}, {"llama", Family::Llama}},
                  flag("gated_mlp", seemsGated) ? Family::Llama : Family::GPT);
  }

  ModelShape readShape() const {
    constexpr int64_t kMaxLayers = 1 << 12;
    constexpr int64_t kMaxWidth = 1 << 18;
    // Small models tie the embedding, which would be much of their weight.
    constexpr int64_t kLeastUntied = 4096;
    constexpr int64_t kVocabulary = 50304;
    ModelShape shape{.layers = count("layers", kMaxLayers),
                     .hidden = count("hidden", kMaxWidth),
                     .heads = count("heads", kMaxLayers),
                     .tokens = count("seq_len", kMaxCount)};
    shape.family = readFamily();
    shape.ffnHidden = count("ffn_hidden", 4 * kMaxWidth, 4 * shape.hidden);
    shape.kvHeads = count("kv_heads", shape.heads, shape.heads);
    if (shape.heads % shape.kvHeads != 0)
      refuse("kv_heads", "a divisor of heads");
    shape.headSize = count("head_size", kMaxWidth,
                           llvm::divideCeilSigned(shape.hidden, shape.heads));
    shape.vocabulary = count("vocab", kMaxCount, kVocabulary);
    shape.hasGatedMlp = flag("gated_mlp", shape.family == Family::Llama);
    shape.hasFlashAttention = flag("flash_attention", true);
    shape.hasTiedHead = flag("tied_head", shape.family == Family::GPT ||
                                              shape.hidden < kLeastUntied);
    return shape;
  }

  search::Layout readLayout(const Job &job) const {
    // The frameworks of GPT's day had only even stages.
    Split usualSplit =
        readFamily() == Family::GPT ? Split::Even : Split::Balanced;
    if (job.software == Software::Tuner)
      usualSplit = Split::Anywhere;
    auto named = planning::findSchedule(cells("schedule"));
    search::Layout layout{
        .microBatch = count("micro_batch", kMaxCount,
                            job.model->getFacts().fixedRows.value_or(1)),
        .tensor = count("tp", kMaxDegree, 1),
        .pipeline = count("pp", kMaxDegree, 1),
        .chunks = count("vpp", kMaxDegree, named ? named->defaultChunks : 1),
        .shardingStage = choose<int64_t>(
            "sharding_stage", {{"0", 0}, {"1", 1}, {"2", 2}, {"3", 3}}, 0),
        .shardingDegree = count("sharding_degree", kMaxCount, 0),
        .recompute = choose("recompute",
                            {{"none", Recompute::None},
                             {"selective", Recompute::Selective},
                             {"full", Recompute::Full}},
                            Recompute::None),
        .isSequenceParallel = flag("sequence_parallel", false),
        .schedule = cells("schedule").str(),
        .split = choose("split",
                        {{"even", Split::Even},
                         {"balanced", Split::Balanced},
                         {"anywhere", Split::Anywhere}},
                        usualSplit),
        .precision = choose("dtype",
                            {{"bf16", Precision::BF16},
                             {"fp16", Precision::FP16},
                             {"fp8", Precision::FP8},
                             {"f32", Precision::F32},
                             {"fp32", Precision::F32}},
                            job.device.bf16.rate || !job.device.fp16.rate
                                ? Precision::BF16
                                : Precision::FP16),
        .isNarrowThroughout =
            choose("amp_level", {{"O2", true}, {"O1", false}}, true)};
    int64_t inReplica = layout.tensor * layout.pipeline;
    int64_t gpus =
        count("gpus", kMaxCount, count("dp", kMaxCount, 1) * inReplica);
    layout.data =
        count("dp", kMaxCount, std::max<int64_t>(gpus / inReplica, 1));
    if (layout.countRanks() != gpus)
      refuse("gpus",
             llvm::formatv("dp x tp x pp, which is {0}", layout.countRanks()));
    return layout;
  }

  void readCluster(Job &job) const {
    job.globalBatch = count("global_batch", kMaxCount);
    if (!cells("gpus_per_node").empty())
      job.device.nodeSize = count("gpus_per_node", kMaxDegree);
    if (std::optional<double> gigabits = magnitude("inter_node_gbps"))
      job.device.networkBandwidth =
          *gigabits * 1e9 / 8 /
          static_cast<double>(job.device.nodeSize.value_or(1));
  }

  void readOutcome(Case &result) const {
    StringRef status = cells("status");
    if (status.equals_insensitive("oom"))
      result.fits = false;
    if (!status.empty() && !status.equals_insensitive("ok"))
      return;
    result.stepSeconds = magnitude("step_time_s");
    if (std::optional<double> gibibytes = magnitude("peak_memory_gib"))
      result.peakBytes = *gibibytes * 0x1p30;
    if (!status.empty())
      result.fits = true;
  }

  [[noreturn]] void refuse(StringRef column, const std::string &wanted) const {
    throw storage::Error(cells(column).empty()
                             ? llvm::formatv("'{0}' is missing", column).str()
                             : llvm::formatv("'{0}' must be {1}, got '{2}'",
                                             column, wanted, cells(column))
                                   .str());
  }

private:
  static constexpr int64_t kMaxCount = 1 << 24;
  static constexpr int64_t kMaxDegree = 1 << 12;

  std::optional<double> magnitude(StringRef column) const {
    double value = 0;
    if (cells(column).empty())
      return std::nullopt;
    if (!llvm::to_float(cells(column), value) || !std::isfinite(value) ||
        value <= 0)
      refuse(column, "a number above 0");
    return value;
  }

  int64_t count(StringRef column, int64_t most,
                std::optional<int64_t> usual = {}) const {
    double value = 0;
    if (cells(column).empty() && usual)
      return *usual;
    if (!llvm::to_float(cells(column), value) || value != std::floor(value) ||
        value < 1 || value > static_cast<double>(most))
      refuse(column, llvm::formatv("a whole number from 1 to {0}", most));
    return static_cast<int64_t>(value);
  }

  template <typename T>
  T choose(StringRef column,
           std::initializer_list<std::pair<StringRef, T>> choices,
           T usual) const {
    StringRef text = cells(column);
    text.consume_back(".0");
    for (auto [name, value] : choices)
      if (text.equals_insensitive(name))
        return value;
    if (!text.empty())
      refuse(column,
             "one of " + llvm::join(llvm::make_first_range(choices), ", "));
    return usual;
  }

  bool flag(StringRef column, bool usual) const {
    return choose(column,
                  {{"0", false},
                   {"1", true},
                   {"false", false},
                   {"true", true},
                   {"no", false},
                   {"yes", true}},
                  usual);
  }

  Cells cells;
};

} // namespace

/// Takes names as drivers and papers give them, such as `NVIDIA
/// A100-SXM4-40GB`.
FailureOr<Device> CaseReader::findDevice(StringRef name, Location loc,
                                         bool isMeasured) {
  constexpr double kUsableShare = 78.0 / 80;
  std::string lower = name.lower();
  SmallVector<StringRef> words;
  llvm::SplitString(lower, words, " -_/()");
  SmallVector<StringRef> builtins = Device::getBuiltinNames();
  const StringRef *chip = std::ranges::find_first_of(words, builtins);
  if (device && (!isMeasured || chip == words.end() ||
                 StringRef(device->name).contains_insensitive(*chip)))
    return *device;
  if (auto known = devices.find(name); known != devices.end())
    return known->second;

  std::string chosen = chip == words.end() ? lower : chip->str();
  unsigned gibibytes = 0;
  if (SmallVector<StringRef> size;
      llvm::Regex("([0-9]{1,4}) ?gi?b?($|[^a-z])").match(lower, &size))
    (void)size[1].getAsInteger(10, gibibytes);
  if (std::string sized = llvm::formatv("{0}-{1}gb", chosen, gibibytes);
      llvm::is_contained(builtins, sized))
    chosen = sized;
  FailureOr<Device> found = Device::getBuiltin(chosen, loc);
  if (failed(found))
    return failure();
  if (double stated = kUsableShare * gibibytes * 0x1p30;
      stated > 0 && std::abs(stated - found->memory.value_or(0)) > stated / 10)
    found->memory = stated;
  if (StringRef(found->description).contains("SXM") &&
      (llvm::is_contained(words, "pcie") || llvm::is_contained(words, "nvl")))
    emitWarning(loc) << "'" << name << "' is costed as the faster "
                     << found->description
                     << "; describe it in a file for --device";
  return devices[name] = *found;
}

std::optional<Software> search::readSoftware(const storage::Table &table) {
  if (table.rows.empty())
    return std::nullopt;
  StringRef target = table.getCell(table.rows.front(), "target");
  if (target.empty())
    return std::nullopt;
  return target.equals_insensitive("tuner") ? Software::Tuner
                                            : Software::Framework;
}

FailureOr<Model *> CaseReader::findModel(const ModelShape &shape) {
  std::unique_ptr<Model> &known = models[shape];
  if (!known) {
    FailureOr<std::unique_ptr<Model>> built = Model::fromShape(shape, context);
    if (failed(built))
      return failure();
    known = std::move(*built);
  }
  return known.get();
}

FailureOr<Case> CaseReader::read(Cells cells, Location loc, bool isMeasured) {
  RowReader row(cells);
  Case result{.loc = loc};
  try {
    FailureOr<Model *> named = model ? model : findModel(row.readShape());
    if (!device && cells("gpu").empty())
      row.refuse("gpu", "");
    FailureOr<Device> chip = findDevice(cells("gpu"), loc, isMeasured);
    if (failed(named) || failed(chip))
      return failure();
    result.job = {
        .model = *named, .device = std::move(*chip), .software = software};
    row.readCluster(result.job);
    result.layout = row.readLayout(result.job);
    if (isMeasured)
      row.readOutcome(result);
  } catch (const storage::Error &error) {
    return emitError(loc, error.what());
  }
  int64_t &batch = result.job.globalBatch;
  if (int64_t round = result.layout.data * result.layout.microBatch;
      batch % round != 0) {
    batch += round - (batch % round);
    emitWarning(loc)
        << "dp x micro_batch does not divide global_batch, which counts as "
        << batch;
  }
  if (std::optional<std::string> obstacle =
          findObstacle(result.job, result.layout))
    return emitError(loc, *obstacle);
  return result;
}

FailureOr<std::vector<Case>> CaseReader::read(const storage::Table &table,
                                              bool isMeasured) {
  llvm::StringMap<std::optional<size_t>> columns;
  std::vector<Case> cases;
  for (const storage::Table::Row &row : table.rows) {
    auto cells = [&](StringRef name) -> StringRef {
      auto [column, isNew] = columns.try_emplace(name);
      std::optional<size_t> &index = column->second;
      index = isNew ? table.findColumn(name) : index;
      return index ? StringRef(row.cells[*index]) : "";
    };
    FailureOr<Case> each =
        read(cells, FileLineColLoc::get(&context, table.name, row.line, 1),
             isMeasured);
    if (failed(each))
      return failure();
    cases.push_back(std::move(*each));
  }
  return cases;
}
