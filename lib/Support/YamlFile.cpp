#include "Support/YamlFile.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"

using namespace tuner;
namespace yaml = llvm::yaml;

/// The parser meets these habits only lines later, and blames what it is at.
static StringRef findLikelyCause(StringRef text) {
  bool isJson = text.ltrim().starts_with("{");
  for (StringRef line : llvm::split(text, '\n')) {
    if (line.ltrim().starts_with("//") || line.contains(" // "))
      return "; a comment starts with '#', not '//'";
    if (!isJson && line.ltrim(' ').starts_with("\t"))
      return "; indent with spaces, not tabs";
  }
  return "";
}

YamlFile::YamlFile(StringRef text, StringAttr name)
    : name(name), stream(text, sources, /*ShowColors=*/false) {
  sources.setDiagHandler(
      [](const llvm::SMDiagnostic &diagnostic, void *file) {
        emitError(static_cast<YamlFile *>(file)->locate(diagnostic.getLoc()))
            << "this is not YAML or JSON: " << diagnostic.getMessage()
            << findLikelyCause(
                   diagnostic.getSourceMgr()->getMemoryBuffer(1)->getBuffer());
      },
      this);
  document = stream.begin();
}

LogicalResult YamlFile::finish() {
  if (++document != stream.end())
    return refuse(getRoot(), "expected one document, not several");
  return failure(stream.failed());
}

Location YamlFile::locate(SMLoc position) {
  if (!position.isValid())
    return FileLineColLoc::get(name, 1, 1);
  auto [line, column] = sources.getLineAndColumn(position);
  return FileLineColLoc::get(name, line, column);
}

Location YamlFile::locate(yaml::Node *node) {
  return locate(node ? node->getSourceRange().Start : SMLoc());
}

LogicalResult YamlFile::refuse(yaml::Node *node, const Twine &cause) {
  if (!stream.failed())
    emitError(locate(node), cause);
  return failure();
}

std::string YamlFile::getText(yaml::ScalarNode *scalar) {
  SmallString<32> storage;
  return scalar->getValue(storage).trim().str();
}
