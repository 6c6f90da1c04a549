#include "Codegen/CPU/Linker.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Object/ELFObjectFile.h"

using namespace tuner;
namespace elf = llvm::ELF;
namespace object = llvm::object;
using llvm::cantFail;

namespace {

class Linker {
public:
  /// LLVM has just written the file, so reading it cannot fail.
  explicit Linker(const object::ObjectFile &file) : file(file) {
    for (object::ELFSectionRef section : file.sections())
      if (section.getFlags() & elf::SHF_ALLOC)
        starts[section.getIndex()] =
            append(cantFail(section.getContents()), section.getAlignment());
  }

  llvm::Expected<runtime::MachineCode> link(ArrayRef<std::string> entries) && {
    for (object::SectionRef section : file.sections())
      for (object::RelocationRef relocation : section.relocations())
        if (llvm::Error error =
                apply(relocation, *cantFail(section.getRelocatedSection())))
          return error;
    llvm::StringMap<object::SymbolRef> symbols;
    for (object::SymbolRef symbol : file.symbols())
      symbols[cantFail(symbol.getName())] = symbol;
    for (const std::string &name : entries)
      code.entries.push_back(locate(symbols.at(name)));
    return std::move(code);
  }

private:
  int64_t append(StringRef content, llvm::Align alignment) {
    code.bytes.resize(alignTo(code.bytes.size(), alignment));
    int64_t start = std::ssize(code.bytes);
    for (char byte : content)
      code.bytes.push_back(static_cast<std::byte>(byte));
    return start;
  }

  /// An undefined function gets a stub that jumps to its address.
  int64_t locate(object::SymbolRef symbol) {
    object::section_iterator section = cantFail(symbol.getSection());
    if (section != file.section_end())
      return starts.at(section->getIndex()) +
             static_cast<int64_t>(cantFail(symbol.getValue()));
    auto [stub, isNew] = stubs.try_emplace(cantFail(symbol.getName()));
    if (isNew) {
      // jmp *2(%rip); ud2
      constexpr llvm::Align kWord = llvm::Align::Constant<8>();
      stub->second = append({"\xff\x25\x02\0\0\0\x0f\x0b", 8}, kWord);
      code.imports.push_back(
          {stub->first().str(), append(std::string(8, '\0'), kWord)});
    }
    return stub->second;
  }

  llvm::Error apply(object::ELFRelocationRef relocation,
                    object::SectionRef section) {
    int64_t place = starts.at(section.getIndex()) +
                    static_cast<int64_t>(relocation.getOffset());
    int64_t target = locate(*relocation.getSymbol());
    switch (relocation.getType()) {
    case elf::R_X86_64_PC32:
    case elf::R_X86_64_PLT32:
      break;
    // A function that is called in a loop has its address loaded before.
    case elf::R_X86_64_GOTPCREL:
    case elf::R_X86_64_GOTPCRELX:
    case elf::R_X86_64_REX_GOTPCRELX:
      if (stubs.contains(cantFail(relocation.getSymbol()->getName()))) {
        target += 8;
        break;
      }
      [[fallthrough]];
    default:
      return llvm::createStringError("unexpected relocation of type " +
                                     Twine(relocation.getType()));
    }
    llvm::support::endian::write32le(
        &code.bytes[place], target + cantFail(relocation.getAddend()) - place);
    return llvm::Error::success();
  }

  const object::ObjectFile &file;
  runtime::MachineCode code;
  /// By a section's index.
  DenseMap<uint64_t, int64_t> starts;
  llvm::StringMap<int64_t> stubs;
};

} // namespace

llvm::Expected<runtime::MachineCode>
tuner::linkObject(StringRef object, ArrayRef<std::string> entries) {
  auto file = object::ObjectFile::createELFObjectFile({object, "kernels"});
  if (!file)
    return file.takeError();
  return Linker(**file).link(entries);
}
