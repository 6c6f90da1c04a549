#include "TestSupport.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "tuner/Strategy/Passes.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/JSON.h"

using namespace tuner;
using testing::HasSubstr;

namespace {
/// Records its options on the module.
struct StampPass : PassWrapper<StampPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StampPass)
  StampPass() = default;
  StampPass(const StampPass &other) : PassWrapper(other) {}

  StringRef getArgument() const final { return "stamp"; }
  void runOnOperation() final {
    Builder builder(&getContext());
    SmallVector<StringRef> texts(names.begin(), names.end());
    texts.push_back(label);
    getOperation()->setAttr("test.stamp", builder.getStrArrayAttr(texts));
  }

  ListOption<std::string> names{*this, "names"};
  Option<std::string> label{*this, "label"};
};

struct EmbeddingTest : StrategyTest {
  static void SetUpTestSuite() { PassRegistration<StampPass>(); }

  void SetUp() final {
    add({.name = "stamp",
         .configs = {{"names", {std::vector<std::string>()}},
                     {"label", {"none"}},
                     {"pass", {"stamp"}}},
         .precedes = {"amp"},
         .getPasses = [](const Strategy &strategy) {
           return std::vector<PassCall>{
               {strategy.get<std::string>("stamp_configs.pass"),
                {{"names", "stamp_configs.names"},
                 {"label", "stamp_configs.label"}}}};
         }});
    context.loadDialect<TunerDialect>();
  }

  /// Returns what the stamp recorded.
  std::vector<std::string> run(PassManager &manager) {
    auto module =
        parseSourceString<ModuleOp>("tuner.program @step(%x: tensor<4xf32>) {"
                                    "  tuner.minimize %x : tensor<4xf32> }",
                                    &context);
    if (failed(manager.run(*module)))
      return {};
    auto texts = (*module)
                     ->getAttrOfType<ArrayAttr>("test.stamp")
                     .getAsValueRange<StringAttr>();
    return {texts.begin(), texts.end()};
  }

  std::vector<std::string> runPass(StringRef text) {
    SmallString<128> path;
    int descriptor = 0;
    EXPECT_FALSE(llvm::sys::fs::createTemporaryFile("strategy", "json",
                                                    descriptor, path));
    llvm::FileRemover remover(path);
    llvm::raw_fd_ostream(descriptor, /*shouldClose=*/true) << text;
    PassManager manager(&context);
    manager.addPass(
        createStrategyPass({.file = path.str().str()},
                           std::make_shared<MetaOptimizerRegistry>(registry)));
    return run(manager);
  }

  std::vector<std::string> runPrinted(StringRef text) {
    FailureOr<StrategyPipeline> pipeline = build(text);
    if (failed(pipeline))
      return {};
    auto manager = PassManager::on<ModuleOp>(&context);
    static_cast<OpPassManager &>(manager) = *parsePassPipeline(pipeline->str());
    return run(manager);
  }
};
} // namespace

static std::string askForStamp(const std::vector<std::string> &names,
                               const std::string &label) {
  using llvm::json::Object;
  return llvm::formatv(
      "{0}",
      llvm::json::Value(Object{
          {"stamp", true},
          {"stamp_configs", Object{{"names", names}, {"label", label}}}}));
}

TEST_F(EmbeddingTest, ARegisteredMethodTakesItsPlaceAmongTheBuiltins) {
  auto pipeline =
      build("{amp: on, amp_configs: {use_pure_bf16: on}, stamp: on}");
  ASSERT_TRUE(succeeded(pipeline)) << errors;
  EXPECT_EQ(pipeline->str(),
            "builtin.module(stamp{label=none},amp-bf16{level=O2})");
}

TEST_F(EmbeddingTest, ItsKeysAreCheckedAndSuggested) {
  EXPECT_TRUE(failed(build("stamp_configs: {lable: x}")));
  EXPECT_EQ(errors,
            "unknown key 'stamp_configs.lable'; did you mean 'label'?\n");
}

TEST_F(EmbeddingTest, TextReachesThePassUnchanged) {
  for (const std::string text :
       {"a b", "a,b",  "{a}",     "{a,b}", "x{a{b}}",   "\"a\"",
        "'a'", "it's", "a\"b",    "a\\b",  "a\\",       "\\\"",
        "[a",  "a)",   "(",       "a=b",   "x label=y", "\"",
        "'",   "{\"}", "),cse,(", "größe", "*.bias",    "a;b#c"}) {
    for (std::vector<std::string> names :
         {std::vector{text}, std::vector<std::string>{text, "b", text}}) {
      std::string file = askForStamp(names, text);
      names.push_back(text);
      EXPECT_EQ(runPass(file), names) << errors;
      EXPECT_EQ(runPrinted(file), names) << errors;
    }
  }
}

TEST_F(EmbeddingTest, TextThatAPipelineCannotHoldIsRefused) {
  for (const char *text : {"a},cse{", "{", "'\"", "a\nb", ""}) {
    EXPECT_TRUE(failed(build(askForStamp({text}, "x"))));
    EXPECT_THAT(errors, HasSubstr("in 'stamp_configs.names' has"));
  }
}

TEST_F(EmbeddingTest, APassThatIsNotRegisteredIsBlamedOnItsMethod) {
  EXPECT_TRUE(runPass("{stamp: on, stamp_configs: {pass: absent}}").empty());
  EXPECT_THAT(errors, HasSubstr("'stamp' failed, in absent{label=none}"));
}

TEST_F(EmbeddingTest, RefusesABadRegistration) {
  auto tryToAdd = [&](MetaOptimizer method) {
    return llvm::toString(registry.add(std::move(method)));
  };
  auto none = [](const Strategy &) { return std::vector<PassCall>(); };
  EXPECT_THAT(tryToAdd({.name = "amp"}), HasSubstr("'amp' is taken"));
  EXPECT_THAT(tryToAdd({.name = "hybrid"}), HasSubstr("'hybrid_configs' is"));
  EXPECT_THAT(tryToAdd({.name = "a.b"}), HasSubstr("must be identifiers"));
  EXPECT_THAT(tryToAdd({.name = "a"}), HasSubstr("no getPasses"));
  EXPECT_THAT(tryToAdd({.name = "a", .degreeKey = "amp", .getPasses = none}),
              HasSubstr("no key for a whole number"));
}

TEST_F(EmbeddingTest, ReportsAConstraintOnAnUnknownMethod) {
  add({.name = "a", .follows = {"recomput"}});
  EXPECT_TRUE(failed(build("a: on")));
  EXPECT_THAT(errors, HasSubstr("not registered; did you mean 'recompute'?"));
}
