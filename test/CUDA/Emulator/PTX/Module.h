// The top level of a PTX file. A kernel's body is read only when it is needed.

#ifndef TUNER_TEST_CUDA_EMULATOR_PTX_MODULE_H
#define TUNER_TEST_CUDA_EMULATOR_PTX_MODULE_H

#include "CUDA/Emulator/PTX/Kernel.h"
#include "CUDA/Emulator/PTX/Lexer.h"

#include <map>

namespace tuner::emulator::ptx {

/// Takes a name without its dot, such as `f16x2`.
std::optional<Type> parseType(std::string_view name);

struct Declaration {
  /// A view of the module's text, so its address tells declarations apart.
  std::string_view name;
  Type type;
  uint32_t bytes = 0, alignment = 0;
};

/// Reads what follows the name of a space, up to any initialiser.
Declaration parseDeclaration(Lexer &lexer);

struct Function {
  bool isKernel;
  /// The results come first.
  std::vector<Declaration> parameters;
  /// Starts at any directives in front of the brace.
  Lexer body;
};

class Module {
public:
  /// Allocates the global variables.
  explicit Module(const char *source);
  Module(const Module &) = delete;
  Module &operator=(const Module &) = delete;
  ~Module();

  std::map<std::string_view, Function> functions;
  std::map<std::string_view, uint64_t> globals;
  std::map<std::string_view, Declaration> shared;

private:
  void parseFunction(Lexer &lexer, bool isKernel);
  void parseGlobal(Lexer &lexer);

  std::string text;
};

Kernel parseKernel(const Module &module, const std::string &name);

} // namespace tuner::emulator::ptx

#endif // TUNER_TEST_CUDA_EMULATOR_PTX_MODULE_H
