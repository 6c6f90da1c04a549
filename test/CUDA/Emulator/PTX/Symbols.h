// Gives the names in a kernel their slots and addresses.

#ifndef TUNER_TEST_CUDA_EMULATOR_PTX_SYMBOLS_H
#define TUNER_TEST_CUDA_EMULATOR_PTX_SYMBOLS_H

#include "CUDA/Emulator/PTX/Module.h"

#include <unordered_map>

namespace tuner::emulator::ptx {

/// The slot of a variable's name holds its address.
class Symbols {
public:
  Symbols(const Module &module, Kernel &kernel);

  void openScope() { scopes.emplace_back(); }
  void closeScope() { scopes.pop_back(); }

  Slot addRegister();
  Slot getLiteral(uint64_t bits);

  void bind(std::string_view name, Slot slot);
  /// Declares `%r<count>`. Only those that are used take a slot.
  void declareRegisters(std::string_view prefix, uint64_t count);
  void declareVariable(const Declaration &declaration, Space space);

  std::optional<Slot> find(std::string_view name);

private:
  struct Scope {
    std::unordered_map<std::string_view, Slot> slots;
    std::map<std::string_view, uint64_t> ranges;
  };

  Slot allocate(const Declaration &declaration, Space space);

  const Module &module;
  Kernel &kernel;
  std::vector<Scope> scopes;
  std::unordered_map<uint64_t, Slot> literals;
  /// By the address of the name, for functions that are inlined many times.
  std::map<const char *, Slot> variables;
};

} // namespace tuner::emulator::ptx

#endif // TUNER_TEST_CUDA_EMULATOR_PTX_SYMBOLS_H
