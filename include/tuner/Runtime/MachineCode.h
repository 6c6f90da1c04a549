// The generated kernels of a step, in a form that needs no compiler to load.

#ifndef TUNER_RUNTIME_MACHINECODE_H
#define TUNER_RUNTIME_MACHINECODE_H

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace tuner::runtime {

/// The levels 1, 3 and 4 of x86-64. Each includes those before it.
enum class InstructionSet : uint8_t { SSE2, AVX2, AVX512 };

/// As `--isa` takes it.
std::string getName(InstructionSet instructions);

/// The last that this CPU has, and that its system supports.
InstructionSet findInstructionSet();

/// Code and its constants, which work at any address that starts a page.
struct MachineCode {
  /// A function of the C library, and the place for its address.
  struct Import {
    std::string name;
    int64_t offset = 0;
  };

  InstructionSet instructions = InstructionSet::SSE2;
  std::vector<std::byte> bytes;
  /// Where each kernel starts.
  std::vector<int64_t> entries;
  std::vector<Import> imports;
};

} // namespace tuner::runtime

#endif // TUNER_RUNTIME_MACHINECODE_H
