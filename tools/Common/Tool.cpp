#include "Common/Tool.h"

#include "mlir/Bytecode/BytecodeReader.h"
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

/// MLIR's parser recurses into brackets, and would overflow the stack.
static void checkNesting(StringRef text, StringRef path) {
  constexpr int64_t kMaxNesting = 256;
  int64_t depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    switch (text[i]) {
    case '"':
      while (++i < text.size() && text[i] != '"' && text[i] != '\n')
        i += text[i] == '\\' ? 1 : 0;
      break;
    case '/':
      if (text.substr(i).starts_with("//"))
        i = std::min(text.find('\n', i), text.size());
      break;
    case '-':
      i += text.substr(i).starts_with("->") ? 1 : 0;
      break;
    case '(':
    case '[':
    case '{':
    case '<':
      if (++depth > kMaxNesting)
        throw storage::Error(
            llvm::formatv("{0}:{1}: brackets nest more than {2} deep", path,
                          text.take_front(i).count('\n') + 1, kMaxNesting));
      break;
    case ')':
    case ']':
    case '}':
    case '>':
      depth = std::max<int64_t>(depth - 1, 0);
      break;
    default:
      break;
    }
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
        llvm::formatv("{0} is neither MLIR text in UTF-8 nor bytecode", name));
  checkNesting(text, name);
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

Workspace::Workspace() {
  context.loadDialect<TunerDialect>();
  context.printOpOnDiagnostic(false);
}

OwningOpRef<ModuleOp> Workspace::parse(StringRef path) {
  auto source = std::make_shared<llvm::SourceMgr>();
  source->AddNewSourceBuffer(readInput(path), SMLoc());
  return parseSourceFile<ModuleOp>(source, &context);
}
