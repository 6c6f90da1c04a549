#include "Strategy/Syntax.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Diagnostics.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

using namespace tuner;
namespace io = google::protobuf::io;
using io::Tokenizer;

namespace {

/// Protobuf's own parser would need the schema as a descriptor, and keeps no
/// place for a fault that is found later. So this uses its tokens alone.
class PrototxtReader : io::ErrorCollector {
public:
  PrototxtReader(StringRef text, StringAttr name)
      : name(name), input(text.data(), static_cast<int>(text.size())),
        tokens(&input, this) {
    tokens.set_comment_style(Tokenizer::SH_COMMENT_STYLE);
    tokens.set_allow_f_after_float(true);
  }

  FailureOr<std::vector<Entry>> read() {
    tokens.Next();
    while (!isAt(Tokenizer::TYPE_END))
      if (failed(readField("", 0)))
        return failure();
    if (hasFailed)
      return failure();
    return std::move(entries);
  }

private:
  void AddError(int line, io::ColumnNumber column,
                const std::string &message) final {
    if (!std::exchange(hasFailed, true))
      emitError(FileLineColLoc::get(name, line + 1, column + 1))
          << "this is not prototxt: " << message;
  }

  LogicalResult refuse(const Twine &cause) {
    AddError(tokens.current().line, tokens.current().column, cause.str());
    return failure();
  }

  bool isAt(Tokenizer::TokenType type) { return tokens.current().type == type; }

  std::string take() {
    std::string text = tokens.current().text;
    tokens.Next();
    return text;
  }

  bool consume(StringRef symbol) {
    if (tokens.current().text != symbol)
      return false;
    tokens.Next();
    return true;
  }

  LogicalResult readField(const std::string &prefix, int depth) {
    if (!isAt(Tokenizer::TYPE_IDENTIFIER))
      return refuse(isAt(Tokenizer::TYPE_END) ? "expected '}'"
                                              : "expected a key");
    Location loc = FileLineColLoc::get(name, tokens.current().line + 1,
                                       tokens.current().column + 1);
    std::string path = prefix + take();
    entries.push_back({{loc, path}});
    bool hasColon = consume(":");
    if (bool isBraced = consume("{"); isBraced || consume("<")) {
      if (failed(readSection(path, depth + 1, isBraced ? "}" : ">")))
        return failure();
    } else if (!hasColon) {
      return refuse("expected ':' or '{' after '" + path + "'");
    } else if (failed(readValue(entries.back()))) {
      return failure();
    }
    if (!consume(","))
      consume(";");
    return success();
  }

  LogicalResult readSection(const std::string &path, int depth, StringRef end) {
    entries.back().shape = Entry::Shape::Section;
    if (depth > kMaxSectionDepth)
      return refuse("sections nest more than " + Twine(kMaxSectionDepth) +
                    " deep");
    if (path.size() > kMaxSectionLength)
      return refuse("the name of this section is too long");
    while (!consume(end))
      if (failed(readField(path + ".", depth)))
        return failure();
    return success();
  }

  LogicalResult readValue(Entry &entry) {
    if (!consume("[")) {
      entry.shape = Entry::Shape::Scalar;
      return readScalar(entry);
    }
    entry.shape = Entry::Shape::List;
    while (!consume("]")) {
      if (!entry.values.empty() && !consume(","))
        return refuse("expected ',' or ']'");
      if (failed(readScalar(entry)))
        return failure();
    }
    return success();
  }

  LogicalResult readScalar(Entry &entry) {
    std::string &text = entry.values.emplace_back();
    if (isAt(Tokenizer::TYPE_STRING)) {
      while (isAt(Tokenizer::TYPE_STRING))
        Tokenizer::ParseStringAppend(take(), &text);
      return success();
    }
    if (consume("-"))
      text = "-";
    if (isAt(Tokenizer::TYPE_SYMBOL) || isAt(Tokenizer::TYPE_END))
      return refuse("expected a value for '" + entry.key + "'");
    bool isFloat = isAt(Tokenizer::TYPE_FLOAT);
    text += StringRef(take()).rtrim(isFloat ? "fF" : "");
    return success();
  }

  StringAttr name;
  bool hasFailed = false;
  io::ArrayInputStream input;
  Tokenizer tokens;
  std::vector<Entry> entries;
};

} // namespace

FailureOr<std::vector<Entry>> tuner::parsePrototxt(StringRef text,
                                                   StringAttr name) {
  return PrototxtReader(text, name).read();
}
