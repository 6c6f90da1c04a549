#include "CUDA/Emulator/PTX/Symbols.h"

#include <charconv>

namespace tuner::emulator::ptx {

constexpr uint64_t kGarbageRegister = ~uint64_t{0};

Symbols::Symbols(const Module &module, Kernel &kernel)
    : module(module), kernel(kernel), scopes(1) {
  kernel.registers.assign(kFixedSlots, kGarbageRegister);
  // The names are in the order of `FixedSlot`.
  Slot slot = 0;
  for (const char *name :
       {"_", "%laneid", "%tid.x", "%tid.y", "%tid.z", "%ctaid.x", "%ctaid.y",
        "%ctaid.z", "%ntid.x", "%ntid.y", "%ntid.z", "%nctaid.x", "%nctaid.y",
        "%nctaid.z"})
    bind(name, slot++);
  bind("WARP_SZ", getLiteral(kWarpSize));
}

Slot Symbols::addRegister() {
  kernel.registers.push_back(kGarbageRegister);
  return kernel.registers.size() - 1;
}

Slot Symbols::getLiteral(uint64_t bits) {
  const auto [found, isNew] = literals.emplace(bits, kernel.registers.size());
  if (isNew)
    kernel.registers.push_back(bits);
  return found->second;
}

void Symbols::bind(std::string_view name, Slot slot) {
  scopes.back().slots[name] = slot;
}

void Symbols::declareRegisters(std::string_view prefix, uint64_t count) {
  scopes.back().ranges[prefix] = count;
}

Slot Symbols::allocate(const Declaration &declaration, Space space) {
  const auto [found, isNew] = variables.try_emplace(declaration.name.data());
  if (!isNew)
    return found->second;
  uint32_t *used = &kernel.localBytes;
  if (space != Space::Local)
    used =
        space == Space::Shared ? &kernel.sharedBytes : &kernel.parameterBytes;
  // It is aligned as it asks to be, and no better.
  const uint64_t address =
      ((kernel.variables.size() + 1) << Variable::kOffsetBits) +
      declaration.alignment;
  if (address > INT32_MAX || declaration.bytes > 512 << 10)
    throw SyntaxError("no room for " + std::string(declaration.name));
  kernel.variables.push_back(
      {space, static_cast<uint32_t>(address), *used, declaration.bytes});
  *used += declaration.bytes;
  return found->second = getLiteral(address);
}

void Symbols::declareVariable(const Declaration &declaration, Space space) {
  bind(declaration.name, allocate(declaration, space));
}

std::optional<Slot> Symbols::find(std::string_view name) {
  const std::string_view prefix =
      name.substr(0, name.find_last_not_of("0123456789") + 1);
  uint64_t index = UINT64_MAX;
  std::from_chars(name.data() + prefix.size(), name.data() + name.size(),
                  index);
  for (size_t i = scopes.size(); i-- > 0;) {
    auto &[slots, ranges] = scopes[i];
    if (const auto found = slots.find(name); found != slots.end())
      return found->second;
    if (const auto found = ranges.find(prefix);
        found != ranges.end() && index < found->second)
      return slots[name] = addRegister();
  }
  if (const auto found = module.globals.find(name);
      found != module.globals.end())
    return getLiteral(found->second);
  if (const auto found = module.shared.find(name); found != module.shared.end())
    return allocate(found->second, Space::Shared);
  return std::nullopt;
}

} // namespace tuner::emulator::ptx
