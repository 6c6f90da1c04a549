#include "Runtime/Memory.h"

#include "Runtime/Parallel.h"

#include <algorithm>
#include <cerrno>
#include <sys/mman.h>
#include <system_error>

namespace tuner::runtime {

PageBuffer::PageBuffer(int64_t bytes, const std::string &purpose) {
  // An empty buffer has an address too, so that it is fit for `memcpy`.
  const size_t size = std::max<size_t>(bytes, 1);
  void *address = ::mmap(nullptr, size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (address == MAP_FAILED) {
    const std::string cause = std::generic_category().message(errno);
    throw storage::Error("cannot allocate " + std::to_string(bytes) +
                         " bytes for " + purpose + ": " + cause);
  }
  // Only advice: a kernel without huge pages refuses it.
  ::madvise(address, size, MADV_HUGEPAGE);
  pages = {static_cast<std::byte *>(address), Unmap{size}};
}

void PageBuffer::Unmap::operator()(std::byte *address) const {
  ::munmap(address, bytes);
}

namespace {

class HostMemory final : public Memory {
public:
  std::shared_ptr<std::byte> allocate(int64_t bytes,
                                      const std::string &purpose) override {
    const auto pages = std::make_shared<PageBuffer>(bytes, purpose);
    return {pages, pages->data()};
  }

  void copy(const std::byte *source, std::byte *destination,
            int64_t bytes) override {
    copyInParallel(source, destination, bytes);
  }

  void zero(std::byte *destination, int64_t bytes) override {
    std::fill_n(destination, bytes, std::byte{0});
  }

  void reduce(const Reduction &reduction, Places terms, Places results,
              int64_t count) override {
    runtime::reduce(reduction, terms, results, count);
  }

  const std::byte *read(const std::byte *source, int64_t /*bytes*/) override {
    return source;
  }

  void modify(std::byte *destination, int64_t /*bytes*/,
              const std::function<void(std::byte *)> &change) override {
    change(destination);
  }
};

} // namespace

Memory &getHostMemory() {
  static HostMemory memory;
  return memory;
}

} // namespace tuner::runtime
