#include "CUDA/Emulator/PTX/Module.h"

#include "CUDA/Emulator/Memory.h"

#include <cstring>

namespace tuner::emulator::ptx {

std::optional<Type> parseType(std::string_view name) {
  using enum Type::Kind;
  static constexpr auto kTypes =
      std::to_array<std::pair<std::string_view, Type>>(
          {{"b32", {Bits, 4}},
           {"b64", {Bits, 8}},
           {"f32", {Float, 4, Format::F32}},
           {"s64", {Signed, 8}},
           {"s32", {Signed, 4}},
           {"u32", {Unsigned, 4}},
           {"u64", {Unsigned, 8}},
           {"f64", {Float, 8, Format::F64}},
           {"pred", {Predicate, 1}},
           {"b16", {Bits, 2}},
           {"s16", {Signed, 2}},
           {"u16", {Unsigned, 2}},
           {"b8", {Bits, 1}},
           {"s8", {Signed, 1}},
           {"u8", {Unsigned, 1}},
           {"f16", {Float, 2, Format::F16}},
           {"bf16", {Float, 2, Format::BF16}},
           {"f16x2", {Float, 4, Format::F16, true}},
           {"bf16x2", {Float, 4, Format::BF16, true}}});
  for (const auto &[spelling, type] : kTypes)
    if (spelling == name)
      return type;
  return std::nullopt;
}

Declaration parseDeclaration(Lexer &lexer) {
  Declaration result;
  // What follows `.ptr` describes the memory that a parameter points to.
  for (bool isPointer = false; lexer.peek().starts_with('.');) {
    const std::string_view word = lexer.take();
    if (word == ".align") {
      const uint64_t alignment = lexer.takeNumber();
      if (!isPointer)
        result.alignment = alignment;
    } else if (const auto type = parseType(word.substr(1))) {
      result.type = *type;
    } else if (word.starts_with(".ptr")) {
      isPointer = true;
    } else if (!isPointer) {
      lexer.reject("unknown attribute");
    }
  }
  if (result.type.bytes == 0)
    lexer.reject("expected a type");
  result.name = lexer.take();
  result.bytes = result.type.bytes;
  result.alignment = std::max(result.alignment, result.bytes);
  while (lexer.consume("[")) {
    result.bytes *= lexer.peek() == "]" ? 0 : lexer.takeNumber();
    lexer.expect("]");
  }
  return result;
}

static void parseParameters(Lexer &lexer, std::vector<Declaration> &list) {
  if (!lexer.consume("("))
    return;
  while (!lexer.consume(")")) {
    lexer.expect(".param");
    list.push_back(parseDeclaration(lexer));
    lexer.consume(",");
  }
}

void Module::parseFunction(Lexer &lexer, bool isKernel) {
  std::vector<Declaration> parameters;
  parseParameters(lexer, parameters);
  const std::string_view name = lexer.take();
  parseParameters(lexer, parameters);
  lexer.consume(".noreturn");
  if (lexer.consume(";"))
    return;
  if (!functions.emplace(name, Function{isKernel, parameters, lexer}).second)
    lexer.reject("a second function is called " + std::string(name));
  while (lexer.peek() != "{")
    lexer.take();
  lexer.skipBraces();
}

void Module::parseGlobal(Lexer &lexer) {
  const Declaration variable = parseDeclaration(lexer);
  std::vector<std::byte> data(variable.bytes);
  if (lexer.consume("="))
    for (size_t offset = 0; lexer.peek() != ";";) {
      if (lexer.consume("{") || lexer.consume("}") || lexer.consume(","))
        continue;
      const uint64_t value = lexer.takeNumber();
      data.resize(std::max(data.size(), offset + variable.type.bytes));
      std::memcpy(&data[offset], &value, variable.type.bytes);
      offset += variable.type.bytes;
    }
  if (data.empty())
    lexer.reject("the variable has no size");
  lexer.expect(";");
  const uint64_t address = getMemory().allocate(data.size(), /*device=*/-1);
  std::ranges::copy(data, getMemory().find(address, data.size()));
  globals[variable.name] = address;
}

Module::Module(const char *source) : text(source) {
  Lexer lexer(text.c_str());
  if (lexer.peek() != ".version")
    lexer.reject("expected '.version'");
  while (!lexer.peek().empty()) {
    const std::string_view word = lexer.peek();
    if (word == ".version" || word == ".target" || word == ".address_size" ||
        word == ".file" || word == ".pragma") {
      lexer.skipLine();
    } else if (word == ".visible" || word == ".weak" || word == ".extern") {
      lexer.take();
    } else if (lexer.consume(".entry") || lexer.consume(".func")) {
      parseFunction(lexer, word == ".entry");
    } else if (lexer.consume(".global") || lexer.consume(".const")) {
      parseGlobal(lexer);
    } else if (lexer.consume(".shared")) {
      const Declaration variable = parseDeclaration(lexer);
      shared[variable.name] = variable;
      lexer.expect(";");
    } else if (lexer.consume(".section")) {
      lexer.take();
      lexer.skipBraces();
    } else {
      lexer.reject("unknown directive");
    }
  }
}

Module::~Module() {
  for (const auto &[name, address] : globals)
    getMemory().release(address);
}

} // namespace tuner::emulator::ptx
