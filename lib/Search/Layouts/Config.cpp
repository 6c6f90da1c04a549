// The keys and their defaults are those of transformers 5.17.

#include "Search/Layouts/Config.h"

#include "tuner/Storage/Tensors.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace tuner;
using namespace tuner::search;
namespace json = llvm::json;

/// Of layers and heads, of features, and of words and tokens.
constexpr int64_t kMaxCount = 1 << 12, kMaxWidth = 1 << 18, kMaxSize = 1 << 24;

namespace {

template <typename T>
struct Sizes {
  T layers, hidden, ffnHidden, heads, kvHeads, headSize, vocabulary, tokens;
};

/// Empty for a size that the architecture does not let a config choose.
using Keys = Sizes<StringRef>;
constexpr Keys kUsual = {"num_hidden_layers",   "hidden_size",
                         "intermediate_size",   "num_attention_heads",
                         "num_key_value_heads", "head_dim",
                         "vocab_size",          "max_position_embeddings"};
constexpr Keys kGpt2 = {"n_layer", "n_embd", "n_inner",    "n_head",
                        "",        "",       "vocab_size", "n_positions"};
constexpr Keys kMpt = {"n_layers", "d_model", "",           "n_heads",
                       "",         "",        "vocab_size", "max_seq_len"};
constexpr Keys kNeoX = {
    kUsual.layers,     kUsual.hidden, kUsual.ffnHidden, kUsual.heads, "", "",
    kUsual.vocabulary, kUsual.tokens};
constexpr Keys kOpt = {
    kUsual.layers,     kUsual.hidden, "ffn_dim", kUsual.heads, "", "",
    kUsual.vocabulary, kUsual.tokens};

struct Architecture {
  StringRef type;
  Family family;
  Keys keys;
  /// Zero for a size that follows from the others.
  Sizes<int64_t> defaults;
  bool isTied = false;
  int64_t window = 0;
};

// clang-format off
constexpr std::array kArchitectures = std::to_array<Architecture>({
  {"ernie4_5",   Family::Llama, kUsual, {18, 1024,  3072, 16,  2, 128, 103424, 131072}, true},
  {"gemma",      Family::Llama, kUsual, {28, 3072, 24576, 16, 16, 256, 256000,   8192}, true},
  {"gpt2",       Family::GPT,   kGpt2,  {12,  768,     0, 12,  0,   0,  50257,   1024}, true},
  {"gpt_neox",   Family::GPT,   kNeoX,  {44, 6144, 24576, 64,  0,   0,  50432,   2048}},
  {"gptj",       Family::GPT,   kGpt2,  {28, 4096,     0, 16,  0,   0,  50400,   2048}},
  {"granite",    Family::Llama, kUsual, {32, 4096, 11008, 32,  0,   0,  32000,   2048}},
  {"llama",      Family::Llama, kUsual, {32, 4096, 11008, 32,  0,   0,  32000,   2048}},
  {"mistral",    Family::Llama, kUsual, {32, 4096, 14336, 32,  8,   0,  32000, 131072}, false, 4096},
  {"mpt",        Family::GPT,   kMpt,   {24, 2048,     0, 16,  0,   0,  50368,   2048}, true},
  {"olmo",       Family::Llama, kUsual, {32, 4096, 11008, 32,  0,   0,  50304,   2048}},
  {"olmo2",      Family::Llama, kUsual, {32, 4096, 11008, 32,  0,   0,  50304,   2048}},
  {"opt",        Family::GPT,   kOpt,   {12,  768,  3072, 12,  0,   0,  50272,   2048}, true},
  {"phi3",       Family::Llama, kUsual, {32, 3072,  8192, 32,  0,   0,  32064,   4096}},
  {"qwen2",      Family::Llama, kUsual, {32, 4096, 22016, 32, 32,   0, 151936,  32768}},
  {"qwen3",      Family::Llama, kUsual, {32, 4096, 22016, 32, 32, 128, 151936,  32768}},
  {"smollm3",    Family::Llama, kUsual, {36, 2048, 11008, 16,  4,   0, 128256,  32768}, true},
  {"starcoder2", Family::GPT,   kUsual, {30, 3072, 12288, 24,  2,   0,  49152,   4096}, true},
});
// clang-format on

class Reader {
public:
  Reader(StringRef text, StringRef name);

  Config read(std::optional<int64_t> tokens);

private:
  template <typename... Values>
  [[noreturn]] void refuse(const char *format, Values &&...values) const {
    throw storage::Error(name.str() + ": " +
                         llvm::formatv(format, values...).str());
  }

  const Architecture &findArchitecture() const;
  bool readSwitch(StringRef key, bool fallback) const;
  /// Zero for null.
  int64_t readOptional(StringRef key, int64_t fallback,
                       int64_t most = kMaxSize) const;
  /// Transformers also takes a size under its usual key.
  int64_t readRequired(StringRef key, StringRef usualKey, int64_t fallback,
                       int64_t most = kMaxSize);
  void readHeads(const Architecture &architecture);
  void checkVariants(const Architecture &architecture);

  StringRef name;
  json::Object fields;
  Config config;
};

} // namespace

Reader::Reader(StringRef text, StringRef name) : name(name) {
  // The parser recurses once for each.
  constexpr size_t kMaxBrackets = 4096;
  if (text.count('[') + text.count('{') > kMaxBrackets)
    refuse("a config may have at most {0} lists and objects", kMaxBrackets);
  text.consume_front("\xEF\xBB\xBF");
  llvm::Expected<json::Value> root = json::parse(text);
  if (!root)
    refuse("it is not JSON in UTF-8: {0}", llvm::toString(root.takeError()));
  if (!root->getAsObject())
    refuse("a config must be a JSON object");
  fields = std::move(*root->getAsObject());
}

const Architecture &Reader::findArchitecture() const {
  const json::Value *type = fields.get("model_type");
  if (!type)
    refuse("it has no 'model_type', so it is not a Hugging Face config");
  for (const Architecture &architecture : kArchitectures)
    if (type->getAsString() == architecture.type)
      return architecture;
  auto getType = [](const Architecture &each) { return each.type; };
  refuse("cannot build the 'model_type' {0}; the known ones are the dense "
         "decoders {1}. Export any other model to ONNX",
         *type, llvm::join(llvm::map_range(kArchitectures, getType), ", "));
}

bool Reader::readSwitch(StringRef key, bool fallback) const {
  const json::Value *value = fields.get(key);
  if (value && !value->getAsBoolean())
    refuse("'{0}' must be true or false, got {1}", key, *value);
  return value ? *value->getAsBoolean() : fallback;
}

int64_t Reader::readOptional(StringRef key, int64_t fallback,
                             int64_t most) const {
  const json::Value *value = key.empty() ? nullptr : fields.get(key);
  if (!value)
    return fallback;
  if (value->getAsNull())
    return 0;
  // `getAsInteger` overflows on 2^63 written as a float.
  double size = value->getAsNumber().value_or(0);
  if (size < 1 || size > static_cast<double>(most) || size != std::floor(size))
    refuse("'{0}' must be a whole number from 1 to {1}, got {2}", key, most,
           *value);
  return static_cast<int64_t>(size);
}

int64_t Reader::readRequired(StringRef key, StringRef usualKey,
                             int64_t fallback, int64_t most) {
  if (fields.get(usualKey))
    key = usualKey;
  if (!fields.get(key))
    config.warnings.push_back(llvm::formatv(
        "'{0}' is missing, and takes its default of {1}", key, fallback));
  int64_t size = readOptional(key, fallback, most);
  if (size == 0)
    refuse("'{0}' must be a whole number, got null", key);
  return size;
}

void Reader::readHeads(const Architecture &architecture) {
  const Keys &keys = architecture.keys;
  const Sizes<int64_t> &defaults = architecture.defaults;
  ModelShape &shape = config.shape;
  shape.heads =
      readRequired(keys.heads, kUsual.heads, defaults.heads, kMaxCount);
  shape.kvHeads = readOptional(keys.kvHeads, defaults.kvHeads);
  if (shape.kvHeads == 0)
    shape.kvHeads = shape.heads;
  if (shape.heads % shape.kvHeads != 0)
    refuse("'{0}' ({1}) must divide '{2}' ({3})", keys.kvHeads, shape.kvHeads,
           keys.heads, shape.heads);

  shape.headSize = readOptional(keys.headSize, defaults.headSize, kMaxWidth);
  if (shape.headSize != 0)
    return;
  if (shape.hidden % shape.heads != 0)
    refuse("'{0}' ({1}) must divide '{2}' ({3})", keys.heads, shape.heads,
           keys.hidden, shape.hidden);
  shape.headSize = shape.hidden / shape.heads;
}

void Reader::checkVariants(const Architecture &architecture) {
  const ModelShape &shape = config.shape;
  if (readSwitch("add_cross_attention", false))
    refuse("cannot build a model with 'add_cross_attention'");
  int64_t embedding = readOptional("word_embed_proj_dim", 0);
  if (embedding != 0 && embedding != shape.hidden)
    refuse("cannot build a model whose 'word_embed_proj_dim' ({0}) differs "
           "from its hidden size ({1})",
           embedding, shape.hidden);

  if (!readSwitch("use_sliding_window", true))
    return;
  int64_t window = readOptional("sliding_window", architecture.window);
  if (window != 0 && window < shape.tokens)
    config.warnings.push_back(
        llvm::formatv("the 'sliding_window' of {0} tokens is ignored, so "
                      "attention is costed over all {1}",
                      window, shape.tokens));
}

Config Reader::read(std::optional<int64_t> tokens) {
  const Architecture &architecture = findArchitecture();
  const Keys &keys = architecture.keys;
  const Sizes<int64_t> &defaults = architecture.defaults;
  ModelShape &shape = config.shape;
  shape.family = architecture.family;
  shape.hasGatedMlp = shape.family == Family::Llama;
  shape.hasTiedHead = readSwitch("tie_word_embeddings", architecture.isTied);
  shape.layers =
      readRequired(keys.layers, kUsual.layers, defaults.layers, kMaxCount);
  shape.hidden =
      readRequired(keys.hidden, kUsual.hidden, defaults.hidden, kMaxWidth);
  shape.vocabulary =
      readRequired(keys.vocabulary, kUsual.vocabulary, defaults.vocabulary);
  shape.tokens =
      tokens ? *tokens
             : readRequired(keys.tokens, kUsual.tokens, defaults.tokens);
  shape.ffnHidden =
      defaults.ffnHidden == 0
          ? readOptional(keys.ffnHidden, 0)
          : readRequired(keys.ffnHidden, keys.ffnHidden, defaults.ffnHidden);
  if (shape.ffnHidden == 0)
    shape.ffnHidden = shape.hidden * readOptional("expansion_ratio", 0, 64);
  if (shape.ffnHidden == 0)
    shape.ffnHidden = shape.hidden * 4;
  readHeads(architecture);
  checkVariants(architecture);
  return std::move(config);
}

Config search::parseConfig(StringRef text, StringRef name,
                           std::optional<int64_t> tokens) {
  return Reader(text, name).read(tokens);
}
