// The emulator's interpreter of PTX.

#include "CUDA/EmulatorTestSupport.h"

#include <cmath>

using namespace tuner::emulator;
using testing::Each;
using testing::ElementsAre;

/// Runs one block. %at points to the thread's own element, which %x holds and
/// receives.
template <typename T>
static std::vector<T> run(const std::string &body,
                          const std::vector<T> &values) {
  static_assert(sizeof(T) == 4);
  const std::string text = R"(.version 8.0
    .target sm_80
    .address_size 64
    .const .align 4 .u32 table[2] = {7, 9};
    .func (.param .b32 result) twice(.param .b32 value) {
      .reg .b32 %x;
      ld.param.b32 %x, [value];
      add.s32 %x, %x, %x;
      st.param.b32 [result], %x;
      ret;
    }
    .visible .entry test(.param .u64 data) {
      .reg .b64 %at, %d<2>;
      .reg .b32 %x, %t, %r<3>;
      .reg .b16 %h<2>;
      .reg .pred %p;
      .shared .align 4 .b8 tile[256];
      ld.param.u64 %at, [data];
      mov.u32 %t, %tid.x;
      mad.wide.u32 %at, %t, 4, %at;
      ld.global.b32 %x, [%at];
      )" + body + "\nst.global.b32 [%at], %x; }";
  useDevice(0);
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  Buffer<T> buffer(values);
  void *argument = &buffer.address;
  EXPECT_OK(cuModuleLoadDataEx(&module, text.c_str(), 0, nullptr, nullptr));
  EXPECT_OK(cuModuleGetFunction(&kernel, module, "test"));
  EXPECT_OK(cuLaunchKernel(kernel, 1, 1, 1, values.size(), 1, 1, 0, nullptr,
                           &argument, nullptr));
  return buffer.read();
}

static std::vector<int> runThreads(const std::string &body, int threads) {
  return run(body, std::vector(threads, 1));
}

TEST(Interpreter, ComputesWithIntegers) {
  const auto check = [](const char *body, auto expected) {
    for (const int x : {0, 5, -7, 0x12345687, INT32_MIN})
      EXPECT_THAT(run<int>(body, {x}),
                  ElementsAre(static_cast<int>(expected(x))))
          << body;
  };
  check("div.s32 %x, %x, -3;", [](int x) { return x / -3; });
  check("rem.u32 %x, %x, 10;", [](int x) { return x % 10U; });
  check("shr.s32 %x, %x, 40;", [](int x) { return x >> 31; });
  check("bfe.s32 %x, %x, 4, 4;", [](int x) { return x << 24 >> 28; });
  check("bfi.b32 %x, 5, %x, 8, 4;", [](int x) { return (x & ~0xf00) | 0x500; });
  check("mul.hi.s32 %x, %x, 1000;", [](int x) { return (x * 1000LL) >> 32; });
  check("prmt.b32 %x, %x, 0, 0x8880U;", [](int x) { return x << 24 >> 24; });
  check("shf.l.wrap.b32 %x, %x, %x, 36;",
        [](int x) { return std::rotl<uint32_t>(x, 4); });
  check("mov.b32 {%h0, %h1}, %x; mov.b32 %x, {%h1, %h0};",
        [](int x) { return std::rotl<uint32_t>(x, 16); });
  check("sub.cc.u32 %r0, %x, 6; subc.u32 %x, 0, 0;",
        [](int x) { return x >= 0 && x < 6 ? -1 : 0; });
  check("setp.lt.s32 %p, %x, 0; @!%p mov.b32 %x, 3;",
        [](int x) { return std::min(x, 0) + (x < 0 ? 0 : 3); });
}

TEST(Interpreter, ComputesWithFloats) {
  EXPECT_THAT(run<float>("ex2.approx.ftz.f32 %x, %x;", {0.5F, -130}),
              ElementsAre(std::sqrt(2.0F), 0));
  EXPECT_THAT(run<float>("fma.rm.f32 %x, %x, %x, 0f3F800000;", {0x1.fp-12F}),
              ElementsAre(std::nextafter(1.0F, 2.0F)));
  EXPECT_THAT(run<float>("add.rp.f32 %x, %x, 0f3F800000;", {0x1p-80F}),
              ElementsAre(std::nextafter(1.0F, 2.0F)));
  EXPECT_THAT(run<float>("max.f32 %x, %x, 0f40000000;", {1, 3, NAN}),
              ElementsAre(2, 3, 2));
  EXPECT_THAT(run<float>("min.NaN.f32 %x, %x, 0f40000000;", {1, NAN}),
              ElementsAre(1, testing::IsNan()));
  EXPECT_THAT(run<float>("setp.geu.f32 %p, %x, 0f40000000;"
                         "selp.f32 %x, 0f3F800000, 0f00000000, %p;",
                         {1, 2, NAN}),
              ElementsAre(0, 1, 1));
}

TEST(Interpreter, RoundsInConversions) {
  EXPECT_THAT(run<float>("cvt.rn.f16.f32 %h0, %x; cvt.f32.f16 %x, %h0;",
                         {2049, 2051, 65519, 65520, 0x1p-25F, -0x1.8p-24F}),
              ElementsAre(2048, 2052, 65504, INFINITY, 0, -0x1p-23F));
  EXPECT_THAT(run<float>("cvt.rn.bf16x2.f32 %x, %x, 0f00000000;", {257, -259}),
              ElementsAre(256, -260));
  EXPECT_THAT(run<float>("cvt.rmi.s32.f32 %x, %x; cvt.rz.f32.s32 %x, %x;",
                         {-1.5F, 1e20F, NAN}),
              ElementsAre(-2, std::nextafter(0x1p31F, 0.0F), 0));
}

TEST(Interpreter, CallsFunctionsAndReadsConstants) {
  EXPECT_THAT(runThreads(R"(ld.const.u32 %x, [table+4];
    { .param .b32 in; .param .b32 out;
      st.param.b32 [in], %x;
      call.uni (out), twice, (in);
      ld.param.b32 %r0, [out]; }
    add.s32 %x, %x, %r0;)",
                         1),
              ElementsAre(27));
}

TEST(Interpreter, ExchangesWithinWarps) {
  EXPECT_THAT(runThreads(R"(mov.u32 %x, %t; mov.u32 %r0, 16;
    again: shfl.sync.bfly.b32 %r1, %x, %r0, 31, -1;
    add.s32 %x, %x, %r1; shr.u32 %r0, %r0, 1;
    setp.ne.u32 %p, %r0, 0; @%p bra again;)",
                         32),
              Each(31 * 32 / 2));
  EXPECT_THAT(runThreads("shfl.sync.up.b32 %x|%p, %t, 1, 0x1e00, 15;", 4),
              ElementsAre(0, 0, 2, 2));
  EXPECT_THAT(
      runThreads("setp.eq.u32 %p, %t, 1; vote.sync.ballot.b32 %x, !%p, 7;", 3),
      Each(5));
}

/// Each of 64 threads reads what the one at the other end has written.
static std::vector<int> reverse(const std::string &barrier) {
  return runThreads("mov.u32 %r0, tile; mad.lo.u32 %r1, %t, 4, %r0;"
                    "st.shared.b32 [%r1], %t;" +
                        barrier +
                        "mad.lo.s32 %r1, %t, -4, %r0;"
                        "ld.shared.b32 %x, [%r1+252]; add.s32 %x, %x, %t;",
                    64);
}

TEST(Interpreter, SharesMemoryAcrossABarrier) {
  EXPECT_THAT(reverse("bar.sync 0;"), Each(63));
  EXPECT_THAT(runThreads("ld.shared.b32 %x, [tile];", 1), ElementsAre(-1));
}

TEST(InterpreterDeathTest, FindsAMissingBarrier) {
  EXPECT_DEATH(reverse(""), "a race on shared memory");
  EXPECT_DEATH(reverse("bar.warp.sync -1;"), "a race on shared memory");
}

TEST(InterpreterDeathTest, FindsBadAccesses) {
  EXPECT_DEATH(runThreads("ld.global.v2.b32 {%r0, %r1}, [%at+-8];", 4),
               "kernel test, line 22, .* thread .3, 0, 0.: .* misaligned");
  EXPECT_DEATH(runThreads("st.global.b32 [%at+4], %x;", 4),
               "out of bounds: it is at offset 16 of an allocation of 16");
  EXPECT_DEATH(runThreads("ld.shared.b32 %x, [tile+256];", 1), "out of bounds");
  EXPECT_DEATH(runThreads("ld.shared.b64 %d0, [tile+2];", 1), "misaligned");
}

TEST(InterpreterDeathTest, FindsThreadsThatDoNotMeet) {
  const std::string first = "setp.eq.u32 %p, %t, 0;";
  EXPECT_DEATH(runThreads(first + "@%p bar.sync 0; @!%p bar.sync 0;", 64),
               "a divergent barrier");
  EXPECT_DEATH(
      runThreads(first + "@!%p shfl.sync.idx.b32 %x, %x, 1, 31, -1;", 32),
      "lane 0 .* does not arrive");
}

TEST(InterpreterDeathTest, QuotesWhatItDoesNotKnow) {
  EXPECT_DEATH(runThreads("add.sat.s32 %x, %x, 1;", 1),
               "unknown instruction: add.sat.s32 %x, %x, 1;");
}
