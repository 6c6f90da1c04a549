#include "Runtime/Memory.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <dlfcn.h>
#include <sys/mman.h>
#include <system_error>

namespace tuner::runtime {

std::string getName(InstructionSet instructions) {
  constexpr std::array kNames = {"sse2", "avx2", "avx512"};
  return kNames.at(static_cast<size_t>(instructions));
}

InstructionSet findInstructionSet() {
  if (__builtin_cpu_supports("x86-64-v4"))
    return InstructionSet::AVX512;
  return __builtin_cpu_supports("x86-64-v3") ? InstructionSet::AVX2
                                             : InstructionSet::SSE2;
}

void Executable::loadKernels() {
  const std::vector<std::byte> &bytes = machineCode.bytes;
  auto pages = std::make_shared<PageBuffer>(bytes.size(), "machine code");
  std::ranges::copy(bytes, pages->data());
  for (const auto &[name, offset] : machineCode.imports) {
    void *address = ::dlsym(RTLD_DEFAULT, name.c_str());
    if (!address)
      throw storage::Error("the kernels call '" + name +
                           "', which this system's libraries lack");
    std::memcpy(pages->data() + offset, static_cast<void *>(&address),
                sizeof(address));
  }
  if (::mprotect(pages->data(), bytes.size(), PROT_READ | PROT_EXEC) != 0)
    throw storage::Error("cannot make the kernels executable: " +
                         std::generic_category().message(errno));
  kernels.clear();
  for (const int64_t entry : machineCode.entries)
    kernels.push_back(reinterpret_cast<KernelFunction>(pages->data() + entry));
  loadedCode = std::move(pages);
}

} // namespace tuner::runtime
