#include "tuner-search/OwnTrials.h"

#include "Common/Tool.h"
#include "Support/Quantities.h"
#include "tuner/Storage/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/YAMLParser.h"
#include "llvm/Support/xxhash.h"

using namespace tuner;
using std::filesystem::path;

static std::string findTool(StringRef name) {
  return path(llvm::sys::fs::getMainExecutable("tuner-search", nullptr))
      .replace_filename(name.str());
}

/// Tells a file from another without reading all of a large one.
static uint64_t fingerprint(const std::string &file) {
  constexpr size_t kMaxBytes = 16 << 20;
  storage::MappedFile mapped(file);
  std::span<const std::byte> bytes = mapped.getBytes();
  return bytes.size() ^ llvm::xxh3_64bits(ArrayRef(
                            reinterpret_cast<const uint8_t *>(bytes.data()),
                            std::min(bytes.size(), kMaxBytes)));
}

/// Adds a section for the columns `NAME_configs.KEY`, and turns `NAME` on.
static void addTunedKeys(const trials::Search &search, size_t row,
                         std::string &strategy) {
  std::map<StringRef, std::string> sections;
  for (auto [column, cell] : llvm::zip_equal(
           search.candidates.columns, search.candidates.rows[row].cells)) {
    auto [section, key] = StringRef(column).split('.');
    bool isWord = llvm::all_of(cell, [](char each) {
      return llvm::isAlnum(each) || StringRef("._-").contains(each);
    });
    if (!key.empty())
      sections[section] +=
          llvm::formatv("  {0}: {1}\n", key,
                        isWord ? cell : '"' + llvm::yaml::escape(cell) + '"');
  }
  for (auto [section, fields] : sections) {
    strategy += llvm::formatv("{0}:\n{1}", section, fields);
    if (StringRef name = section;
        name.consume_back("_configs") &&
        !StringRef(strategy).contains(("\n" + name + ": ").str()))
      strategy += llvm::formatv("{0}: true\n", name);
  }
}

static void checkVariables(const trials::Space &space) {
  constexpr auto kTaken = std::to_array<StringLiteral>(
      {"amp_configs", "hybrid_configs", "pipeline_configs", "sharding_configs",
       "tensor_parallel_configs"});
  constexpr auto kColumns = std::to_array<StringLiteral>(
      {"amp_level", "dtype", "recompute", "sharding_stage"});
  for (const trials::Variable &variable : space.getVariables()) {
    auto [section, key] = StringRef(variable.name).split('.');
    if (key.empty() ? !llvm::is_contained(kColumns, section)
                    : llvm::is_contained(kTaken, section))
      throw storage::Error(
          llvm::formatv("--tune: tuner-run's trials cannot vary '{0}'; they "
                        "take {1}, and a key such as "
                        "recompute_configs.memory_limit of a section that the "
                        "layout does not fill",
                        variable.name, llvm::join(kColumns, ", ")));
  }
}

static void checkLayouts(const storage::Table &candidates,
                         search::CaseReader &reader) {
  FailureOr<std::vector<search::Case>> cases = reader.read(candidates);
  if (failed(cases))
    throw storage::Error("--tune makes a candidate that is no layout");
  for (const search::Case &each : *cases)
    if (each.layout.precision == search::Precision::FP8 ||
        each.layout.recompute == search::Recompute::Selective)
      throw storage::Error(
          "--tune: tuner has neither fp8 nor selective recompute");
}

static void readReport(const path &file, std::optional<double> limit,
                       trials::Trial &trial) {
  if (trial.fate != trials::Fate::Ok)
    return;
  std::vector<double> seconds;
  std::vector<double> peaks;
  llvm::json::Path::Root root;
  llvm::Expected<llvm::json::Value> report =
      llvm::json::parse(readInput(file.string())->getBuffer());
  if (!report)
    throw storage::Error(file.string() + ": " +
                         llvm::toString(report.takeError()));
  llvm::json::ObjectMapper fields(*report, root);
  if (!fields || !fields.map("step_seconds", seconds) ||
      !fields.map("peak_bytes", peaks) || seconds.size() < 2 || peaks.empty())
    throw storage::Error(file.string() + " is no report of tuner-run");
  for (auto [step, each] : llvm::enumerate(seconds))
    trial.metrics["step_time_s"].update(each, static_cast<int64_t>(step));
  double peak = std::ranges::max(peaks);
  trial.peakMemoryGiB = peak / 0x1p30;
  if (peak > limit.value_or(peak)) {
    trial.fate = trials::Fate::OutOfMemory;
    trial.reason = "a rank took " + formatBytes(peak) + ", and the limit is " +
                   formatBytes(*limit);
    return;
  }
  // Other work on the machine only ever adds to a step.
  trial.score = *llvm::min_element(ArrayRef(seconds).drop_front());
}

void tuner::runOwnTrials(trials::Job &job, const std::string &model,
                         const OwnTrialFlags &flags, const SpaceFlags &space,
                         const search::Problem &problem,
                         search::CaseReader &reader) {
  if (flags.data.empty())
    throw storage::Error(
        "give --data for tuner-run, or a trial's command after `--`");
  if (flags.steps < 2)
    throw storage::Error(
        "--steps must be 2 or more, since the first is not timed");
  checkVariables(job.space);
  checkLayouts(job.candidates, reader);

  trials::Command import = {findTool("tuner-translate"), "--import-onnx",
                            model};
  if (!space.loss.empty())
    import.push_back("--loss=" + StringRef(space.loss).lower());
  for (const auto &[name, size] : readImportOptions(space, model).dims)
    import.push_back(llvm::formatv("--dim={0}={1}", name, size));
  trials::Command run;
  if (problem.ranks > 1) {
    SmallVector<StringRef> words;
    llvm::SplitString(flags.launcher, words);
    run.assign(words.begin(), words.end());
    run.insert(run.end(), {"-n", std::to_string(problem.ranks)});
  }
  job.identity = llvm::formatv(
      "{0} {1} {2} {3} {4} {5}", fingerprint(model), fingerprint(flags.data),
      llvm::join(llvm::drop_begin(import, 3), " "), llvm::join(run, " "),
      flags.steps.getValue(), problem.job.device.memory.value_or(0));
  run.insert(run.end(), {findTool("tuner-run"), "--data=" + flags.data,
                         "--steps=" + std::to_string(flags.steps)});

  job.prepare = [=, &problem, &reader](const trials::Search &search, size_t row,
                                       const path &folder) {
    auto cells = [&](StringRef column) -> StringRef {
      return search.getCell(row, column);
    };
    FailureOr<search::Case> each =
        reader.read(cells, UnknownLoc::get(&reader.getContext()));
    if (failed(each))
      throw storage::Error(
          llvm::formatv("candidate {0} is no layout", row + 1));
    std::string strategy;
    llvm::raw_string_ostream stream(strategy);
    problem.target->write(problem, {each->layout}, stream);
    addTunedKeys(search, row, strategy);
    storage::writeFile(folder / "strategy.yaml", strategy);

    std::string step = folder / "step.mlirbc";
    std::string plan = folder / "plan.mlirbc";
    trials::Launch launch{
        {import,
         {findTool("tuner-opt"), step, "--emit-bytecode", "-o", plan,
          "--strategy=file={" + (folder / "strategy.yaml").string() + "}"},
         run}};
    llvm::append_values(launch.commands.front(), "--emit-bytecode", "-o", step,
                        "--micro-batch-size=" +
                            std::to_string(each->layout.microBatch));
    llvm::append_values(launch.commands.back(), plan,
                        "--report=" + (folder / "report.json").string());
    return launch;
  };
  job.readResult = [&problem](const path &folder, trials::Trial &trial) {
    readReport(folder / "report.json", problem.job.device.memory, trial);
  };
}
