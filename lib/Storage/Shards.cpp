#include "tuner/Storage/Tensors.h"

#include <algorithm>
#include <cctype>

namespace fs = std::filesystem;

namespace tuner::storage {

static bool hasExtension(const fs::path &path, std::string_view extension) {
  return std::ranges::equal(path.extension().native(), extension, {},
                            [](unsigned char c) { return std::tolower(c); });
}

std::unique_ptr<TensorSource> openTensors(const fs::path &path) {
  if (hasExtension(path, ".npy"))
    throw Error("'" + path.string() +
                "' holds one array without a name; use numpy.savez");
  return hasExtension(path, ".npz") ? openNpz(path) : openSafetensors(path);
}

std::vector<fs::path> listShards(const fs::path &path) {
  std::error_code error;
  if (!fs::is_directory(path, error))
    return {path};
  std::vector<fs::path> shards;
  for (const fs::path &entry : fs::directory_iterator(path, error))
    if (!entry.filename().native().starts_with('.') &&
        (hasExtension(entry, ".npz") || hasExtension(entry, ".safetensors")))
      shards.push_back(entry);
  if (error)
    throw Error("cannot read '" + path.string() + "': " + error.message());
  if (shards.empty())
    throw Error("the folder '" + path.string() +
                "' has no .safetensors or .npz file");
  std::ranges::sort(shards);
  return shards;
}

} // namespace tuner::storage
