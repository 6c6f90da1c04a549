// What the readers of YAML and JSON share.

#ifndef TUNER_LIB_SUPPORT_YAMLFILE_H
#define TUNER_LIB_SUPPORT_YAMLFILE_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Location.h"
#include "tuner/Support/LLVM.h"
#include "llvm/Support/YAMLParser.h"

namespace tuner {

/// One document, which is parsed as it is walked. Faults in its syntax become
/// diagnostics at their place in the file `name`.
class YamlFile {
public:
  YamlFile(StringRef text, StringAttr name);

  llvm::yaml::Node *getRoot() { return document->getRoot(); }
  /// After the walk, checks that the syntax held and that nothing follows.
  LogicalResult finish();

  Location locate(llvm::yaml::Node *node);
  /// Reports `cause`, unless a fault in the syntax came first.
  LogicalResult refuse(llvm::yaml::Node *node, const Twine &cause);
  static std::string getText(llvm::yaml::ScalarNode *scalar);

private:
  Location locate(SMLoc position);

  StringAttr name;
  llvm::SourceMgr sources;
  llvm::yaml::Stream stream;
  llvm::yaml::document_iterator document;
};

} // namespace tuner

#endif // TUNER_LIB_SUPPORT_YAMLFILE_H
