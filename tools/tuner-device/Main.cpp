// Shows the built-in devices, and what mixed precision would do on one.

#include "Common/Tool.h"
#include "tuner-device/Calibration.h"
#include "tuner/Precision/Passes.h"
#include "tuner/Runtime/Trainer.h"
#include "tuner/Storage/Files.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tuner;
namespace cl = llvm::cl;

constexpr StringLiteral kOverview =
    R"(tuner-device: lists devices, and the precision of each op on one.

Examples:
  tuner-device                               the built-in devices
  tuner-device a100 > mine.yaml              a description, to edit
  tuner-device --calibrate -o cpu.yaml       one of this CPU, from measurements
  tuner-device xpu2 --dtype=fp16 --level=O1  the lists that --amp-fp16 would use
  tuner-device --file=mine.yaml --dtype=bf16
)";

namespace {
struct Flags {
  cl::opt<std::string> name{cl::Positional, cl::desc("[built-in device]")};
  cl::opt<std::string> file{"file", cl::desc("A description in YAML or JSON"),
                            cl::value_desc("file")};
  cl::opt<std::string> type{"dtype",
                            cl::desc("Print the lists for bf16 or fp16")};
  cl::opt<std::string> level{"level", cl::desc("OD, O1 (default) or O2"),
                             cl::init("O1")};
  cl::list<std::string> allow{"allow", cl::desc("As the pass's allow="),
                              cl::CommaSeparated};
  cl::list<std::string> deny{"deny", cl::desc("As the pass's deny="),
                             cl::CommaSeparated};
  cl::opt<bool> calibrate{"calibrate", cl::desc("Measure this CPU")};
  cl::opt<int> threads{
      "threads",
      cl::desc("The threads of a rank, for --calibrate (default: one a core)"),
      cl::value_desc("N")};
  cl::opt<std::string> output{"o", cl::desc("Output file"),
                              cl::value_desc("file"), cl::init("-")};
};
} // namespace

static LogicalResult listDevices(Location loc, raw_ostream &stream) {
  constexpr const char *kRow =
      "{0,-10} {1,6} {2,7} {3,6} {4,7} {5,7} {6,7}  {7}\n";
  stream << llvm::formatv(kRow, "", "memory", "memory", "link", "f32", "fp16",
                          "bf16", "")
         << llvm::formatv(kRow, "name", "GiB", "GB/s", "GB/s", "TFLOP/s",
                          "TFLOP/s", "TFLOP/s", "device");
  for (StringRef name : Device::getBuiltinNames()) {
    FailureOr<Device> device = Device::getBuiltin(name, loc);
    if (failed(device))
      return failure();
    auto show = [&](StringRef key, std::optional<double> figure, double unit) {
      if (!figure)
        return std::string("-");
      return llvm::formatv("{0}{1}",
                           llvm::is_contained(device->unverified, key) ? "~"
                                                                       : "",
                           llvm::format("%.4g", *figure / unit))
          .str();
    };
    stream << llvm::formatv(
        kRow, name, show("memory", device->memory, 0x1p30),
        show("memory_bandwidth", device->memoryBandwidth, 1e9),
        show("link_bandwidth", device->linkBandwidth, 1e9),
        show("f32_rate", device->f32Rate, 1e12),
        show("fp16_rate", device->fp16.rate, 1e12),
        show("bf16_rate", device->bf16.rate, 1e12), device->description);
  }
  stream << "\n~ marks an unverified figure, and - one that is unknown or does "
            "not apply.\n";
  return success();
}

static MixedPrecisionOptions readOptions(const Flags &flags) {
  std::string type = StringRef(flags.type).lower();
  if (type.empty())
    throw storage::Error("the lists need --dtype=bf16 or --dtype=fp16");
  bool isBF16 = type == "bf16" || type == "bfloat16";
  if (!isBF16 && type != "fp16" && type != "f16" && type != "float16")
    throw storage::Error("--dtype must be bf16 or fp16, got '" + flags.type +
                         "'");
  std::optional<PrecisionLevel> level = parsePrecisionLevel(flags.level);
  if (!level)
    throw storage::Error("--level must be OD, O1 or O2, got '" + flags.level +
                         "'");
  return {isBF16 ? NarrowType::BF16 : NarrowType::FP16,
          *level,
          {flags.allow.begin(), flags.allow.end()},
          {flags.deny.begin(), flags.deny.end()}};
}

static FailureOr<Device> getDevice(const Flags &flags, Location loc) {
  if (int{flags.calibrate} + int{!flags.name.empty()} +
          int{!flags.file.empty()} !=
      1)
    throw storage::Error(
        "give either a built-in device's name or --file or --calibrate");
  if (!flags.calibrate)
    return flags.file.empty() ? Device::getBuiltin(flags.name, loc)
                              : Device::readFile(flags.file, loc.getContext());
  if (flags.output != "-")
    storage::checkWritable(flags.output.getValue());
  return calibrate(*loc.getContext(), flags.threads.getNumOccurrences() > 0
                                          ? flags.threads
                                          : runtime::getThreadCount());
}

static LogicalResult show(const Flags &flags, raw_ostream &stream) {
  Workspace workspace;
  Location loc = UnknownLoc::get(&workspace.getContext());
  bool wantsLists = !flags.type.empty() ||
                    flags.level.getNumOccurrences() > 0 ||
                    !flags.allow.empty() || !flags.deny.empty();
  if (flags.threads.getNumOccurrences() > 0 && !flags.calibrate)
    throw storage::Error("--threads needs --calibrate");
  if (flags.name.empty() && flags.file.empty() && !flags.calibrate &&
      !wantsLists)
    return listDevices(loc, stream);

  FailureOr<Device> device = getDevice(flags, loc);
  if (failed(device))
    return failure();
  if (!wantsLists) {
    device->print(stream);
    return success();
  }
  MixedPrecisionOptions options = readOptions(flags);
  stream << device->name << ", " << stringifyNarrowType(options.type)
         << ", level " << StringRef(flags.level).upper() << '\n';
  return printPrecisionLists(*device, options, stream);
}

int main(int argc, char **argv) {
  return runTool("tuner-device", argc, argv, [&] {
    dropLibraryFlags();
    Flags flags;
    cl::ParseCommandLineOptions(argc, argv, kOverview);
    checkDistinct(flags.output.getValue(), flags.file.getValue());
    std::string output;
    llvm::raw_string_ostream stream(output);
    if (failed(show(flags, stream)))
      return failure();
    writeOutput(flags.output, output);
    return success();
  });
}
