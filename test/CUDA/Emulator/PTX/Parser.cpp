// Reads the body of a kernel, and of the functions that it calls.

#include "CUDA/Emulator/PTX/Decode.h"
#include "CUDA/Emulator/PTX/Symbols.h"

#include <cstdlib>

namespace tuner::emulator::ptx {

static const Instruction *branch(Thread &thread, const Instruction *at) {
  return at + at->offset;
}

template <bool Taken>
static const Instruction *branchIf(Thread &thread, const Instruction *at) {
  if (thread.get<bool>(at->slots[0]) == Taken)
    return at + at->offset;
  return at + 1;
}

static const Instruction *endThread(Thread &thread, const Instruction *at) {
  thread.state = Thread::State::Ended;
  return nullptr;
}

/// Where `ret` goes. No label in the text can have this name.
constexpr std::string_view kReturn = "(return)";

namespace {
struct Labels {
  std::map<std::string_view, size_t> targets;
  /// The branches whose label is not found yet.
  std::vector<std::pair<size_t, std::string_view>> branches;
};

class Parser {
public:
  Parser(const Module &module, Kernel &kernel, Lexer body)
      : module(module), kernel(kernel), symbols(module, kernel), lexer(body) {}

  void parseKernel(const Function &function);

private:
  void parseBody();
  void parseScope(Labels &outer);
  void parseDirective();
  void parseStatement(Labels &labels);
  void parseCall();
  void parseInstruction(std::string_view word, const Lexer &start);
  void parseOperand(Statement &statement, std::vector<Slot> &slots);
  Slot parseValue(Type type);
  Slot parseName();
  size_t emit(Handler handler, Slot first = kSink, Slot second = kSink);

  const Module &module;
  Kernel &kernel;
  Symbols symbols;
  Lexer lexer;
  int callDepth = 0;
};
} // namespace

size_t Parser::emit(Handler handler, Slot first, Slot second) {
  kernel.code.push_back({handler, {first, second}, 0, lexer.getLine()});
  return kernel.code.size() - 1;
}

Slot Parser::parseName() {
  const std::optional<Slot> slot = symbols.find(lexer.peek());
  if (!slot)
    lexer.reject("unknown name '" + std::string(lexer.peek()) + "'");
  lexer.take();
  return *slot;
}

Slot Parser::parseValue(Type type) {
  if (lexer.consume("!")) {
    const Slot negated = symbols.addRegister();
    emit(lift([](bool a) { return !a; }), negated, parseName());
    return negated;
  }
  if (!lexer.isAtNumber())
    return parseName();
  const bool isNegative = lexer.consume("-");
  const std::string_view word = lexer.peek();
  if (word.find('.') != std::string_view::npos) {
    const double value = std::stod(std::string(lexer.take()));
    return symbols.getLiteral(narrow(isNegative ? -value : value, type.format));
  }
  const uint64_t bits = lexer.takeNumber();
  if (word.starts_with("0d") && type.isFloat())
    return symbols.getLiteral(narrow(widen(bits, Format::F64), type.format));
  return symbols.getLiteral(isNegative ? -bits : bits);
}

void Parser::parseOperand(Statement &statement, std::vector<Slot> &slots) {
  const size_t before = slots.size();
  if (lexer.consume("[")) {
    slots.push_back(parseValue({}));
    if (lexer.consume("+") || lexer.peek() == "-")
      statement.offset = static_cast<int64_t>(lexer.takeNumber());
    lexer.expect("]");
  } else {
    const bool isVector = lexer.consume("{");
    do
      slots.push_back(parseValue(statement.sourceType));
    while (lexer.consume(isVector ? "," : "|"));
    if (isVector)
      lexer.expect("}");
  }
  statement.widths.push_back(slots.size() - before);
}

void Parser::parseInstruction(std::string_view word, const Lexer &start) {
  Statement statement;
  statement.line = start.getLine();
  statement.opcode = word.substr(0, word.find('.'));
  for (size_t dot = statement.opcode.size(); dot < word.size();) {
    const size_t end = std::min(word.find('.', dot + 1), word.size());
    const std::string_view part = word.substr(dot + 1, end - dot - 1);
    if (const std::optional<Type> type = parseType(part)) {
      if (statement.type.bytes == 0)
        statement.type = *type;
      statement.sourceType = *type;
    } else {
      statement.modifiers.push_back(part);
    }
    dot = end;
  }

  std::vector<Slot> slots;
  if (lexer.peek() != ";")
    do
      parseOperand(statement, slots);
    while (lexer.consume(","));
  if (slots.size() > statement.slots.size())
    start.reject("unknown instruction");
  std::ranges::copy(slots, statement.slots.begin());

  for (const auto decode :
       {decodeAccess, decodeConversion, decodeComparison, decodeSynchronization,
        decodeBits, statement.type.isFloat() ? decodeFloat : decodeInteger})
    if (!statement.run)
      statement.run = decode(statement);
  if (!statement.run || !statement.modifiers.empty())
    start.reject("unknown instruction");
  kernel.code.push_back(static_cast<const Instruction &>(statement));
}

/// The callee's parameters become other names for the caller's variables.
void Parser::parseCall() {
  std::vector<Slot> arguments;
  const auto parseList = [&] {
    if (lexer.consume("("))
      while (!lexer.consume(")")) {
        arguments.push_back(parseName());
        lexer.consume(",");
      }
  };
  parseList();
  lexer.consume(",");
  const auto callee = module.functions.find(lexer.peek());
  if (callee == module.functions.end())
    lexer.reject("the function is not defined");
  lexer.take();
  lexer.consume(",");
  parseList();
  const Function &function = callee->second;
  if (arguments.size() != function.parameters.size())
    lexer.reject("the call has the wrong number of arguments");
  if (++callDepth > 16)
    lexer.reject("recursion is not emulated");

  symbols.openScope();
  for (size_t i = 0; i < arguments.size(); ++i)
    symbols.bind(function.parameters[i].name, arguments[i]);
  const Lexer caller = std::exchange(lexer, function.body);
  parseBody();
  lexer = caller;
  symbols.closeScope();
  --callDepth;
}

void Parser::parseStatement(Labels &labels) {
  const Lexer start = lexer;
  const bool isGuarded = lexer.consume("@");
  const bool isNegated = isGuarded && lexer.consume("!");
  const Slot guard = isGuarded ? parseName() : Slot{kSink};
  const std::string_view word = lexer.take();
  if (lexer.consume(":")) {
    labels.targets[word] = kernel.code.size();
    return;
  }

  const std::string_view opcode = word.substr(0, word.find('.'));
  if (opcode == "bra" || opcode == "ret") {
    const Handler guarded = isNegated ? branchIf<false> : branchIf<true>;
    labels.branches.emplace_back(emit(isGuarded ? guarded : branch, guard),
                                 opcode == "ret" ? kReturn : lexer.take());
    return lexer.expect(";");
  }
  const size_t first = kernel.code.size();
  if (isGuarded)
    emit(isNegated ? branchIf<true> : branchIf<false>, guard);
  if (opcode == "call")
    parseCall();
  else if (opcode == "exit")
    emit(endThread);
  else
    parseInstruction(word, start);
  if (isGuarded)
    kernel.code[first].offset =
        static_cast<int64_t>(kernel.code.size() - first);
  lexer.expect(";");
}

void Parser::parseDirective() {
  if (lexer.peek() == ".loc" || lexer.peek() == ".pragma")
    return lexer.skipLine();
  if (lexer.consume(".shared")) {
    symbols.declareVariable(parseDeclaration(lexer), Space::Shared);
  } else if (lexer.consume(".local") || lexer.consume(".param")) {
    symbols.declareVariable(parseDeclaration(lexer), Space::Local);
  } else if (lexer.peek().starts_with(".reg")) {
    while (lexer.peek().starts_with('.'))
      lexer.take();
    do {
      const std::string_view name = lexer.take();
      if (lexer.consume("<")) {
        symbols.declareRegisters(name, lexer.takeNumber());
        lexer.expect(">");
      } else {
        symbols.bind(name, symbols.addRegister());
      }
    } while (lexer.consume(","));
  } else {
    lexer.reject("unknown directive");
  }
  lexer.expect(";");
}

void Parser::parseScope(Labels &outer) {
  Labels labels;
  symbols.openScope();
  lexer.expect("{");
  while (!lexer.consume("}"))
    if (lexer.peek() == "{")
      parseScope(labels);
    else if (lexer.peek().starts_with('.'))
      parseDirective();
    else if (!lexer.consume(";"))
      parseStatement(labels);
  symbols.closeScope();
  for (const auto &[index, label] : labels.branches)
    if (const auto found = labels.targets.find(label);
        found != labels.targets.end())
      kernel.code[index].offset = static_cast<int64_t>(found->second - index);
    else
      outer.branches.emplace_back(index, label);
}

void Parser::parseBody() {
  const Lexer start = lexer;
  Labels labels;
  parseScope(labels);
  for (const auto &[index, label] : labels.branches) {
    if (label != kReturn)
      start.reject("unknown label '" + std::string(label) + "'");
    kernel.code[index].offset =
        static_cast<int64_t>(kernel.code.size() - index);
  }
}

void Parser::parseKernel(const Function &function) {
  for (const Declaration &parameter : function.parameters)
    symbols.declareVariable(parameter, Space::Parameter);
  while (lexer.peek() != "{") {
    const std::string_view directive = lexer.take();
    Dim3 dims = {1, 1, 1};
    for (uint32_t &dim : dims)
      if (lexer.isAtNumber() || lexer.consume(","))
        dim = lexer.takeNumber();
    if (directive == ".maxntid")
      kernel.maxThreads = std::min(kernel.maxThreads, getVolume(dims));
    else if (directive == ".reqntid")
      kernel.requiredBlock = dims;
    else if (directive != ".minnctapersm" && directive != ".maxnreg")
      lexer.reject("unknown directive " + std::string(directive));
  }
  parseBody();
  emit(endThread);
  if (kernel.parameterBytes > 4096 || kernel.sharedBytes > kMaxSharedBytes)
    function.body.reject("too many bytes of parameters or of shared memory");
}

Kernel parseKernel(const Module &module, const std::string &name) {
  Kernel kernel{name};
  const Function &function = module.functions.at(name);
  Parser(module, kernel, function.body).parseKernel(function);
  return kernel;
}

} // namespace tuner::emulator::ptx
