#include "Runtime/Loading.h"

#include "Runtime/Conversion.h"
#include "Runtime/Parts.h"

#include <algorithm>

namespace tuner::runtime {

using storage::Error;
using storage::TensorSource;
using storage::TensorView;

static std::string listNames(const TensorSource &source) {
  constexpr size_t kMaxListed = 8;
  const std::vector<std::string> names = source.getNames();
  if (names.empty())
    return "no tensors";
  std::string text;
  for (size_t i = 0; i < std::min(names.size(), kMaxListed); ++i)
    text += (i == 0 ? "'" : ", '") + names[i] + "'";
  if (names.size() > kMaxListed)
    text += " and " + std::to_string(names.size() - kMaxListed) + " more";
  return text;
}

static TensorView findByName(TensorSource &source, const std::string &name) {
  if (std::optional<TensorView> view = source.find(name))
    return *view;
  throw Error("'" + source.getPath().string() + "' has no tensor '" + name +
              "'; it has " + listNames(source));
}

static void checkType(const TensorSource &source, const std::string &name,
                      const TensorType &found, const TensorType &expected) {
  const char *fault = nullptr;
  if (found.shape != expected.shape)
    fault = "shape";
  else if (!widensExactly(found.element, expected.element))
    fault = "dtype";
  if (fault)
    throw Error(describeTensor(source, name) + " has the wrong " + fault +
                ": found " + found.str() + ", expected " + expected.str());
}

std::string describeTensor(const TensorSource &source,
                           const std::string &name) {
  return "tensor '" + name + "' in '" + source.getPath().string() + "'";
}

TensorView findRows(TensorSource &data, const NamedTensor &input) {
  TensorView view = findByName(data, input.name);
  TensorType expected = input.type;
  if (!view.type.shape.empty())
    expected.shape.front() = view.type.shape.front();
  checkType(data, input.name, view.type, expected);
  return view;
}

TensorView findWhole(TensorSource &source, const NamedTensor &tensor) {
  TensorView view = findByName(source, tensor.name);
  checkType(source, tensor.name, view.type, tensor.type);
  return view;
}

void loadTensor(TensorSource &source, const std::string &name,
                const PlacedTensor &tensor, const Mesh &mesh,
                const Place &place, std::byte *part) {
  const TensorView view = findByName(source, name);
  TensorType expected = tensor.type;
  const bool isStacked = tensor.layout.isPerReplica &&
                         view.type.shape.size() > expected.shape.size();
  if (isStacked)
    expected.shape.insert(expected.shape.begin(), mesh.data);
  checkType(source, name, view.type, expected);
  const int64_t first =
      isStacked ? place.data * tensor.type.countElements() : 0;
  const ElementType from = view.type.element;
  const ElementType to = tensor.type.element;
  forEachRun(tensor, mesh, place, [&](const Run &run) {
    widen(from, view.bytes.data() + ((first + run.inWhole) * sizeOf(from)), to,
          part + (run.inPart * sizeOf(to)), run.elements);
  });
  source.release();
}

} // namespace tuner::runtime
