// Chooses the handler of an instruction.

#ifndef TUNER_TEST_CUDA_EMULATOR_PTX_DECODE_H
#define TUNER_TEST_CUDA_EMULATOR_PTX_DECODE_H

#include "CUDA/Emulator/PTX/Thread.h"

#include <string_view>
#include <utility>

namespace tuner::emulator::ptx {

/// An instruction on its way from the parser. It is unknown unless a decoder
/// returns a handler for it, and takes all its modifiers.
struct Statement : Instruction {
  std::string_view opcode;
  /// Without the types.
  std::vector<std::string_view> modifiers;
  /// How many slots each operand has, as in `{a, b}` and `d|p`.
  std::vector<uint8_t> widths;

  bool take(std::string_view modifier) {
    return std::erase(modifiers, modifier);
  }

  /// Takes the first of them that it has, and returns its index.
  std::optional<int> takeOneOf(std::initializer_list<std::string_view> names) {
    for (int i = 0; std::cmp_less(i, names.size()); ++i)
      if (take(names.begin()[i]))
        return i;
    return std::nullopt;
  }

  /// Makes `d` into `d|_`.
  void addSecondResult() {
    if (widths.at(0) == 1) {
      std::shift_right(slots.begin() + 1, slots.end(), 1);
      slots[1] = kSink;
    }
  }
};

// Each returns null for an instruction that is not its own.
Handler decodeAccess(Statement &statement);
Handler decodeBits(Statement &statement);
Handler decodeComparison(Statement &statement);
Handler decodeConversion(Statement &statement);
Handler decodeFloat(Statement &statement);
Handler decodeInteger(Statement &statement);
Handler decodeSynchronization(Statement &statement);

template <typename Function, typename Result, typename... Operands>
Handler liftCall(Result (Function::*)(Operands...) const) {
  return [](Thread &thread, const Instruction *at) {
    [&]<size_t... I>(std::index_sequence<I...>) {
      thread.set(at->slots[0],
                 Function()(thread.get<Operands>(at->slots[I + 1])...));
    }(std::index_sequence_for<Operands...>());
    return at + 1;
  };
}

/// The handler that sets the first operand to a lambda's value for the others.
template <typename Function>
Handler lift(Function) {
  return liftCall<Function>(&Function::operator());
}

/// Calls `visit` with a zero of the integer that has the size and sign of
/// `type`.
template <typename Visit>
Handler withInteger(Type type, Visit visit) {
  switch (type.bytes) {
  case 1:
    return type.isSigned() ? visit(int8_t{}) : visit(uint8_t{});
  case 2:
    return type.isSigned() ? visit(int16_t{}) : visit(uint16_t{});
  case 4:
    return type.isSigned() ? visit(int32_t{}) : visit(uint32_t{});
  case 8:
    return type.isSigned() ? visit(int64_t{}) : visit(uint64_t{});
  default:
    return nullptr;
  }
}

/// Reads a float, and applies `.ftz`.
double readFloat(uint64_t bits, Format format, const Instruction &at);

/// Rounds to the instruction's type, and applies `.sat`, `.relu` and `.ftz`.
uint64_t writeFloat(double value, const Instruction &at);

/// Takes those modifiers and the rounding. Returns whether any has an effect.
bool takeFloatModifiers(Statement &statement);

} // namespace tuner::emulator::ptx

#endif // TUNER_TEST_CUDA_EMULATOR_PTX_DECODE_H
