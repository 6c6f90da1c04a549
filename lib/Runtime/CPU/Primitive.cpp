#include "Runtime/CPU/Primitive.h"

#include "Runtime/Memory.h"
#include "Runtime/Parallel.h"
#include "tuner/Runtime/Trainer.h"

#include <string_view>

namespace tuner::runtime {

namespace {

/// A primitive and the reorders around it.
class PrimitiveTask final : public Task {
public:
  PrimitiveTask(const PrimitiveCall &call, int threads)
      : threads(threads), stream(getEngine()) {
    Step main = createStep(call.descriptor);
    std::optional<Step> epilogue;
    for (const auto &[role, plainLayout] : call.operands) {
      const bool isResult = operandMemories.size() == kResult;
      const dnnl::memory plain =
          operandMemories.emplace_back(plainLayout, getEngine(), nullptr);
      const dnnl::memory::desc wanted =
          call.descriptor.query_md(dnnl::query::exec_arg_md, role);
      if (wanted == plainLayout) {
        main.bind(role, plain);
        continue;
      }
      const dnnl::memory blocked = placeInScratch(wanted);
      main.bind(role, blocked);
      if (isResult)
        epilogue = createReorder(blocked, plain);
      else
        steps.push_back(createReorder(plain, blocked));
    }
    steps.push_back(std::move(main));
    if (epilogue)
      steps.push_back(std::move(*epilogue));
  }

  int64_t getScratchBytes() const override { return layout.getBytes(); }

  void run(void *const *operands, std::byte *scratch) override {
    const ThreadLimit limit(threads);
    for (size_t i = 0; i < operandMemories.size(); ++i)
      operandMemories[i].set_data_handle(operands[i]);
    for (const auto &[memory, offset] : scratchMemories)
      memory.set_data_handle(scratch + offset);
    // The C++ interface would allocate for the arguments.
    for (const Step &step : steps)
      if (dnnl_primitive_execute(step.primitive.get(), stream.get(),
                                 static_cast<int>(step.arguments.size()),
                                 step.arguments.data()) != dnnl_success)
        throw storage::Error("oneDNN failed to run a contraction");
    stream.wait();
  }

private:
  struct Step {
    dnnl::primitive primitive;
    std::vector<dnnl_exec_arg_t> arguments;

    void bind(int role, const dnnl::memory &memory) {
      arguments.push_back({.arg = role, .memory = memory.get()});
    }
  };

  dnnl::memory placeInScratch(const dnnl::memory::desc &description) {
    dnnl::memory memory(description, getEngine(), nullptr);
    scratchMemories.emplace_back(
        memory, layout.add(static_cast<int64_t>(description.get_size())));
    return memory;
  }

  Step createStep(const dnnl::primitive_desc_base &descriptor) {
    Step step{.primitive = dnnl::primitive(descriptor.get())};
    if (descriptor.scratchpad_desc().get_size() != 0)
      step.bind(DNNL_ARG_SCRATCHPAD,
                placeInScratch(descriptor.scratchpad_desc()));
    return step;
  }

  Step createReorder(const dnnl::memory &from, const dnnl::memory &to) {
    Step step = createStep(
        dnnl::reorder::primitive_desc(from, to, getDefaultAttributes()));
    step.bind(DNNL_ARG_FROM, from);
    step.bind(DNNL_ARG_TO, to);
    return step;
  }

  int threads;
  dnnl::stream stream;
  ScratchLayout layout;
  std::vector<dnnl::memory> operandMemories;
  std::vector<std::pair<dnnl::memory, Offset>> scratchMemories;
  std::vector<Step> steps;
};

} // namespace

static bool isReference(const dnnl::primitive_desc &descriptor) {
  return std::string_view(descriptor.impl_info_str()).find("ref") !=
         std::string_view::npos;
}

void restrictToAVX2() {
  // The limit can be set once only, so a refusal may be harmless.
  if (dnnl::set_max_cpu_isa(dnnl::cpu_isa::avx2) == dnnl::status::success)
    return;
  const dnnl::cpu_isa isa = dnnl::get_effective_cpu_isa();
  if (isa != dnnl::cpu_isa::avx2 && isa != dnnl::cpu_isa::avx &&
      isa != dnnl::cpu_isa::sse41)
    throw storage::Error("oneDNN cannot be restricted to AVX2");
}

const dnnl::engine &getEngine() {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

dnnl::memory::data_type getDataType(ElementType element) {
  return element == ElementType::BF16 ? dnnl::memory::data_type::bf16
                                      : dnnl::memory::data_type::f32;
}

dnnl::memory::desc describeRowMajor(const dnnl::memory::dims &shape,
                                    ElementType element) {
  dnnl::memory::dims strides(shape.size(), 1);
  for (size_t axis = shape.size() - 1; axis > 0; --axis)
    strides[axis - 1] = strides[axis] * shape[axis];
  return {shape, getDataType(element), strides};
}

std::unique_ptr<Task>
preparePrimitive(const Contraction &contraction, int64_t products,
                 const std::function<PrimitiveCall(Precision)> &describeCall) {
  const int threads = chooseThreadsForProducts(products);
  return prepareContraction(
      contraction, [&](Precision precision) -> std::unique_ptr<Task> {
        const bool isLastResort = precision.operands == ElementType::F32;
        // A primitive is made for the number of threads that will run it.
        const ThreadLimit limit(threads);
        try {
          const PrimitiveCall call = describeCall(precision);
          if (isLastResort || !isReference(call.descriptor))
            return std::make_unique<PrimitiveTask>(call, threads);
        } catch (const dnnl::error &error) {
          if (isLastResort)
            throw storage::Error(std::string("oneDNN ") + error.what());
        }
        return nullptr;
      });
}

} // namespace tuner::runtime
