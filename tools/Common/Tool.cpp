#include "Common/Tool.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/InitAllDialects.h"
#include "mlir/Parser/Parser.h"
#include "tuner/IR/Dialect.h"
#include "tuner/Storage/Files.h"
#include "tuner/Storage/Tensors.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/WithColor.h"

using namespace tuner;

int tuner::runTool(StringRef name, int &argc, char **&argv,
                   function_ref<LogicalResult()> body) {
  llvm::InitLLVM llvm(argc, argv);
  llvm::setBugReportMsg("This is a fault in tuner. Please report it, with the "
                        "input and the text below.\n");
  llvm::cl::SetVersionPrinter([name](raw_ostream &stream) {
    stream << name << " " TUNER_VERSION " (MLIR " LLVM_VERSION_STRING ")\n";
  });
  try {
    return succeeded(body()) ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::bad_alloc &) {
    llvm::WithColor::error(llvm::errs(), name) << "out of memory\n";
  } catch (const std::exception &error) {
    llvm::WithColor::error(llvm::errs(), name) << error.what() << '\n';
  }
  return EXIT_FAILURE;
}

void tuner::dropLibraryFlags() {
  llvm::SmallPtrSet<llvm::cl::Option *, 32> flags;
  for (const auto &[name, flag] : llvm::cl::getRegisteredOptions())
    if (name != "help" && name != "h" && name != "version")
      flags.insert(flag);
  for (llvm::cl::Option *flag : flags)
    flag->removeArgument();
}

/// Drops the string, comment or arrow that `text` starts with, or one
/// character.
static StringRef skipToken(StringRef text) {
  if (text.front() > '/')
    return text.drop_front();
  if (text.starts_with("//"))
    return text.drop_until([](char next) { return next == '\n'; });
  if (!text.consume_front("\""))
    return text.drop_front(text.starts_with("->") ? 2 : 1);
  while (!text.empty() && text.front() != '"' && text.front() != '\n')
    text = text.substr(text.front() == '\\' ? 2 : 1);
  return text.substr(1);
}

/// Refuses what the parser would explain badly or not survive: the syntax of a
/// later release, and brackets so deep that its recursion overflows the stack.
static void screenText(StringRef text, StringRef path) {
  constexpr int64_t kMaxNesting = 256;
  int64_t depth = 0;
  for (StringRef rest = text; !rest.empty(); rest = skipToken(rest)) {
    auto refuse = [&](const std::string &cause) {
      throw storage::Error(
          llvm::formatv("{0}:{1}: {2}", path,
                        text.drop_back(rest.size()).count('\n') + 1, cause));
    };
    char next = rest.front();
    if (next == '(' || next == '[' || next == '{' || next == '<')
      ++depth;
    else if (next == ')' || next == ']' || next == '}' || next == '>')
      depth = std::max<int64_t>(depth - 1, 0);
    if (depth > kMaxNesting)
      refuse(llvm::formatv("brackets nest more than {0} deep", kMaxNesting));

    StringRef digits = rest;
    int64_t version = 0;
    if (next == 't' && depth == 1 && digits.consume_front("tuner.format = ") &&
        !digits.consumeInteger(10, version))
      if (std::optional<std::string> fault = describeUnknownFormat(version))
        refuse(*fault);
  }
}

std::unique_ptr<llvm::MemoryBuffer> tuner::readInput(StringRef path) {
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    throw storage::Error(
        llvm::formatv("cannot read {0}: {1}", path, file.getError().message()));
  if (isBytecode(**file))
    return std::move(*file);
  StringRef text = (*file)->getBuffer();
  StringRef name = (*file)->getBufferIdentifier();
  if (text.contains('\0'))
    throw storage::Error(
        llvm::formatv("{0} is neither MLIR text in UTF-8 nor bytecode; a model "
                      "must first go through tuner-translate --import-onnx, "
                      "and a bundle can only be run, from its file",
                      name));
  screenText(text, name);
  if (text.consume_front("\xEF\xBB\xBF"))
    return llvm::MemoryBuffer::getMemBufferCopy(text, name);
  return std::move(*file);
}

void tuner::writeOutput(StringRef path, StringRef content) {
  if (path != "-")
    return storage::writeFile(path.str(), content);
  llvm::outs() << content;
  llvm::outs().flush();
  if (std::error_code error = llvm::outs().error()) {
    llvm::outs().clear_error();
    throw storage::Error("cannot write to standard output: " + error.message());
  }
}

void tuner::checkDistinct(ArrayRef<std::string> outputs,
                          ArrayRef<std::string> inputs) {
  storage::checkDistinct(outputs, inputs);
}

static void printDiagnostic(const Diagnostic &diagnostic) {
  raw_ostream &stream = llvm::errs();
  Location loc = diagnostic.getLocation();
  if (auto place = loc->findInstanceOf<FileLineColLoc>()) {
    stream << place.getFilename().getValue() << ": ";
  } else if (auto named = loc->findInstanceOf<NameLoc>()) {
    stream << named.getName().getValue();
    if (auto path = dyn_cast<NameLoc>(named.getChildLoc()))
      stream << " (" << path.getName().getValue() << ")";
    stream << ": ";
  }
  // In the order of `DiagnosticSeverity`.
  constexpr std::array kLabels = {"note", "warning", "error", "remark"};
  stream << kLabels[llvm::to_underlying(diagnostic.getSeverity())] << ": "
         << diagnostic << '\n';
  for (const Diagnostic &note : diagnostic.getNotes())
    printDiagnostic(note);
}

void tuner::printModelLocations(MLIRContext &context) {
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler([](Diagnostic &diagnostic) {
    auto place = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>();
    if (place && place.getLine() > 0)
      return failure();
    printDiagnostic(diagnostic);
    return success();
  });
}

Workspace::Workspace() {
  context.loadDialect<TunerDialect>();
  printModelLocations(context);
}

OwningOpRef<ModuleOp> Workspace::parse(StringRef path) {
  registerAllDialects(context);
  auto source = std::make_shared<llvm::SourceMgr>();
  source->AddNewSourceBuffer(readInput(path), SMLoc());
  return parseSourceFile<ModuleOp>(source, &context);
}
