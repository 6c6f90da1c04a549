#include "Driver/Flags.h"

#include "Driver/Text.h"
#include "tuner/Runtime/Bundle.h"
#include "tuner/Runtime/Trainer.h"
#include "tuner/Storage/Files.h"

#include <algorithm>
#include <charconv>
#include <iomanip>
#include <strings.h>
#include <utility>

using namespace tuner;
using runtime::Backend;
using runtime::InstructionSet;
using storage::Error;

namespace {

using Count = std::optional<int64_t> Flags::*;
using Path = std::string Flags::*;

struct Flag {
  std::string_view name, placeholder;
  std::variant<bool Flags::*, Count, Path, std::vector<std::string> Flags::*,
               std::optional<uint64_t> Flags::*,
               std::optional<InstructionSet> Flags::*,
               std::optional<Backend> Flags::*>
      member;
  std::string_view meaning;
};

} // namespace

constexpr std::array kFlags = std::to_array<Flag>({
    {"data", "PATH", &Flags::data,
     "A .safetensors or .npz file with a tensor for each input, or a folder "
     "of them (repeatable)"},
    {"eval-data", "PATH", &Flags::evalData,
     "The same, for measuring loss and accuracy"},
    {"eval-every", "N", &Flags::evalEvery,
     "Steps between those (default: an epoch's)"},
    {"weights", "FILE", &Flags::weights,
     "A file of tensors, or a model (default: the imported or bundled one)"},
    {"steps", "N", &Flags::steps,
     "Steps from the start of training, skipped ones included"},
    {"epochs", "N", &Flags::epochs,
     "Passes over the data instead (default: 1)"},
    {"seed", "N", &Flags::seed, "Decides shuffling and dropout (default: 0)"},
    {"no-shuffle", "", &Flags::noShuffle, "Take the rows in the file's order"},
    {"backend", "NAME", &Flags::backend,
     "cpu, or cuda for NVIDIA's GPUs (default: cpu, or a bundle's own)"},
    {"threads", "N", &Flags::threads,
     "Threads of each process (default: one a core, shared out among the "
     "processes)"},
    {"isa", "SET", &Flags::isa,
     "The instructions to keep to: avx2, or native (default)"},
    {"checkpoint", "FOLDER", &Flags::checkpoint,
     "Keep all state there: at intervals, on Ctrl-C or SIGTERM, and at the "
     "end"},
    {"checkpoint-every", "N", &Flags::checkpointEvery,
     "Steps between checkpoints (default: by time)"},
    {"resume", "", &Flags::resume,
     "Go on from the checkpoint, if there is one"},
    {"save", "FILE", &Flags::save,
     "Write the trained weights as .safetensors, or as an .onnx model for "
     "inference"},
    {"report", "FILE", &Flags::report,
     "Write losses, times and memory as JSON"},
    {"save-gradients", "FILE", &Flags::saveGradients,
     "Write the first update's gradients as safetensors"},
    {"save-state", "FILE", &Flags::saveState,
     "Write the final parameters, optimizer state and loss scale as "
     "safetensors"},
    {"record-ranges", "FILE", &Flags::recordRanges,
     "Write each forward value's magnitudes, for --amp-fp16=ranges="},
    {"breakdown", "N", &Flags::breakdown,
     "Also list the N launches that took the most of the last step"},
    {"profile", "FILE", &Flags::profile,
     "Write the times of the last step's launches, for --attach-profile"},
    {"trace", "FILE", &Flags::trace,
     "Write the last step's jobs as a trace for Perfetto"},
    {"compare", "FILE", &Flags::compare,
     "Show how far the first step's gradients are from those of another "
     "program or bundle"},
    {"help", "", &Flags::help, "Show this text"},
    {"version", "", &Flags::version, "Show the version"},
});

//===----------------------------------------------------------------------===//
// Parsing
//===----------------------------------------------------------------------===//

template <typename Number>
static Number parseNumber(const std::string &text) {
  Number number = 0;
  const char *end = text.data() + text.size();
  if (const auto read = std::from_chars(text.data(), end, number);
      read.ec != std::errc() || read.ptr != end)
    throw Error("needs a whole number, got '" + escape(text) + "'");
  return number;
}

static void assign(bool &value, const std::string &) { value = true; }

static void assign(std::string &path, const std::string &text) { path = text; }

static void assign(std::vector<std::string> &paths, const std::string &text) {
  paths.push_back(text);
}

static void assign(std::optional<uint64_t> &seed, const std::string &text) {
  seed = parseNumber<uint64_t>(text);
}

static void assign(std::optional<int64_t> &count, const std::string &text) {
  count = parseNumber<int64_t>(text);
  if (count < 1)
    throw Error("must be 1 or more, got " + text);
}

static void assign(std::optional<InstructionSet> &isa,
                   const std::string &text) {
  if (text != "avx2" && text != "native")
    throw Error("must be avx2 or native, got '" + escape(text) + "'");
  isa = text == "avx2" ? std::optional(InstructionSet::AVX2) : std::nullopt;
}

static void assign(std::optional<Backend> &backend, const std::string &text) {
  if (text != "cpu" && text != "cuda")
    throw Error("must be cpu or cuda, got '" + escape(text) + "'");
  backend = text == "cuda" ? Backend::CUDA : Backend::CPU;
}

static const Flag &findFlag(std::string_view name) {
  const auto *found =
      std::ranges::find(kFlags, name == "h" ? "help" : name, &Flag::name);
  if (found == kFlags.end())
    throw Error(concat("there is no flag --", escape(std::string(name)),
                       "; --help lists them"));
  return *found;
}

Flags tuner::parseFlags(std::span<char *const> arguments) {
  Flags flags;
  bool hasInput = false;
  for (size_t index = 0; index < arguments.size(); ++index) {
    const std::string word = arguments[index];
    if (word.size() < 2 || word.front() != '-') {
      if (std::exchange(hasInput, true))
        throw Error(concat("give one file to run, not '", flags.input,
                           "' and '", word, "'"));
      flags.input = word;
      continue;
    }
    const size_t dashes = word[1] == '-' ? 2 : 1;
    const size_t equals = word.find('=');
    const Flag &flag = findFlag(word.substr(0, equals).substr(dashes));
    std::string value;
    if (equals != std::string::npos)
      value = word.substr(equals + 1);
    else if (!flag.placeholder.empty() && index + 1 < arguments.size() &&
             !std::string_view(arguments[index + 1]).starts_with("--"))
      value = arguments[++index];
    try {
      if (value.empty() != flag.placeholder.empty())
        throw Error(value.empty() ? "needs a value" : "takes no value");
      std::visit([&](auto member) { assign(flags.*member, value); },
                 flag.member);
    } catch (const Error &error) {
      throw Error(concat("--", flag.name, " ", error.what()));
    }
  }
  return flags;
}

std::string tuner::describeFlags() {
  std::string text;
  for (const Flag &flag : kFlags)
    text += concat("  --", std::left, std::setw(21),
                   concat(flag.name, flag.placeholder.empty() ? "" : "=",
                          flag.placeholder),
                   flag.meaning, '\n');
  return text;
}

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

bool tuner::hasExtension(const std::filesystem::path &path,
                         std::string_view wanted) {
  return ::strcasecmp(path.extension().c_str(), std::string(wanted).c_str()) ==
         0;
}

std::vector<std::string> tuner::listOutputs(const Flags &flags) {
  std::vector paths = {flags.report,    flags.save,         flags.saveGradients,
                       flags.saveState, flags.recordRanges, flags.profile,
                       flags.trace};
  std::erase(paths, "");
  return paths;
}

static void require(bool holds, const std::string &complaint) {
  if (!holds)
    throw Error(complaint);
}

void tuner::checkFlags(const Flags &flags, const Team &team) {
  const std::vector<std::string> outputs = listOutputs(flags);
  const bool keepsState = !flags.checkpoint.empty();
  require(!flags.data.empty(), "give the rows to train on, with --data=PATH");
  require(flags.threads <= runtime::kMaxThreads,
          concat("--threads must be at most ", runtime::kMaxThreads));
  require(!flags.isa || flags.backend != Backend::CUDA,
          "--isa is for the CPU, not for --backend=cuda");
  require(!flags.steps || !flags.epochs, "give --steps or --epochs, not both");
  require(flags.compare.empty() ||
              (outputs.empty() && !keepsState && flags.evalData.empty() &&
               flags.steps <= 1 && !flags.epochs),
          "--compare runs one step, and writes no files");
  require(!team.hasSeveral() || flags.compare.empty(),
          "--compare runs all ranks of both programs in one process; run it "
          "without mpirun or srun");
  require(!team.hasSeveral() || flags.input != "-",
          "several processes cannot all read standard input; name the plan's "
          "file");
  require(!flags.resume || keepsState, "--resume needs --checkpoint");
  require(!flags.checkpointEvery || keepsState,
          "--checkpoint-every needs --checkpoint");
  require(!flags.evalEvery || !flags.evalData.empty(),
          "--eval-every needs --eval-data");
  require(!keepsState || flags.recordRanges.empty(),
          "give --checkpoint or --record-ranges, not both");
  require(flags.save.empty() || savesOnnx(flags) ||
              hasExtension(flags.save, ".safetensors"),
          "--save needs a .safetensors or .onnx file, got '" + flags.save +
              "'");
  storage::checkDistinct(outputs, {flags.input, flags.compare});
  for (const std::string &output : outputs)
    if (output != "-" && team.isLeader())
      storage::checkWritable(output);
}

// What the processes must agree on, for each type of flag.
static std::string summarize(bool isGiven) { return isGiven ? "it" : "none"; }
static std::string summarize(const std::string &path) {
  return path.empty() ? "none" : "one";
}
static std::string summarize(const std::vector<std::string> &paths) {
  return paths.empty() ? "none" : "some";
}
static std::string summarize(std::optional<int64_t> count) {
  return count ? std::to_string(*count) : "none";
}
static std::string summarize(std::optional<uint64_t> seed) {
  return std::to_string(seed.value_or(0));
}
static std::string summarize(std::optional<InstructionSet> isa) {
  return isa ? getName(*isa) : "native";
}
static std::string summarize(std::optional<Backend> backend) {
  return backend ? getName(*backend) : "none";
}

void tuner::checkAgreement(const Flags &flags, Team &team) {
  size_t hash = 0;
  team.together([&] {
    if (runtime::looksLikeBundle(flags.input)) {
      hash =
          runtime::readBundleChecksum(*storage::openSafetensors(flags.input));
      return;
    }
    const storage::MappedFile file(flags.input);
    hash = std::hash<std::string_view>()(
        {reinterpret_cast<const char *>(file.getBytes().data()),
         file.getBytes().size()});
  });
  team.requireSame("plan", concat("one with the hash ", std::hex, hash));
  // Only the first process writes the report.
  for (const Flag &flag : kFlags)
    if (flag.name != "report")
      team.requireSame(
          concat("--", flag.name),
          std::visit([&](auto member) { return summarize(flags.*member); },
                     flag.member));
}
