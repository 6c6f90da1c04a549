#include "CUDA/Emulator/DnnDescriptor.h"

#include <algorithm>

namespace tuner::emulator::dnn {
namespace {

enum class Use : uint8_t { One, List, Optional, Computed };

struct Rule {
  Descriptor::Name name;
  const char *spelling;
  Descriptor::Tag tag;
  Use use;
};

} // namespace

/// The attributes that the stand-in knows.
static const std::vector<Rule> &getRules(cudnnBackendDescriptorType_t type) {
#define RULE(name, tag, use)                                                   \
  {                                                                            \
    CUDNN_ATTR_##name, #name, CUDNN_TYPE_##tag, Use::use                       \
  }
  static const std::map<cudnnBackendDescriptorType_t, std::vector<Rule>> rules =
      {{CUDNN_BACKEND_TENSOR_DESCRIPTOR,
        {RULE(TENSOR_DATA_TYPE, DATA_TYPE, One),
         RULE(TENSOR_DIMENSIONS, INT64, List),
         RULE(TENSOR_STRIDES, INT64, List), RULE(TENSOR_UNIQUE_ID, INT64, One),
         RULE(TENSOR_BYTE_ALIGNMENT, INT64, One),
         RULE(TENSOR_IS_VIRTUAL, BOOLEAN, Optional),
         RULE(TENSOR_IS_BY_VALUE, BOOLEAN, Optional)}},
       {CUDNN_BACKEND_POINTWISE_DESCRIPTOR,
        {RULE(POINTWISE_MODE, POINTWISE_MODE, One),
         RULE(POINTWISE_MATH_PREC, DATA_TYPE, One),
         RULE(POINTWISE_AXIS, INT64, Optional)}},
       {CUDNN_BACKEND_MATMUL_DESCRIPTOR,
        {RULE(MATMUL_COMP_TYPE, DATA_TYPE, One)}},
       {CUDNN_BACKEND_REDUCTION_DESCRIPTOR,
        {RULE(REDUCTION_COMP_TYPE, DATA_TYPE, One),
         RULE(REDUCTION_OPERATOR, REDUCTION_OPERATOR_TYPE, One)}},
       {CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR,
        {RULE(CONVOLUTION_COMP_TYPE, DATA_TYPE, One),
         RULE(CONVOLUTION_CONV_MODE, CONVOLUTION_MODE, One),
         RULE(CONVOLUTION_SPATIAL_DIMS, INT64, One),
         RULE(CONVOLUTION_PRE_PADDINGS, INT64, List),
         RULE(CONVOLUTION_POST_PADDINGS, INT64, List),
         RULE(CONVOLUTION_DILATIONS, INT64, List),
         RULE(CONVOLUTION_FILTER_STRIDES, INT64, List)}},
       {CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR,
        {RULE(OPERATION_POINTWISE_PW_DESCRIPTOR, BACKEND_DESCRIPTOR, One),
         RULE(OPERATION_POINTWISE_XDESC, BACKEND_DESCRIPTOR, One),
         RULE(OPERATION_POINTWISE_BDESC, BACKEND_DESCRIPTOR, Optional),
         RULE(OPERATION_POINTWISE_TDESC, BACKEND_DESCRIPTOR, Optional),
         RULE(OPERATION_POINTWISE_YDESC, BACKEND_DESCRIPTOR, One),
         RULE(OPERATION_POINTWISE_ALPHA1, FLOAT, Optional),
         RULE(OPERATION_POINTWISE_ALPHA2, FLOAT, Optional)}},
       {CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR,
        {RULE(OPERATION_MATMUL_DESC, BACKEND_DESCRIPTOR, One),
         RULE(OPERATION_MATMUL_ADESC, BACKEND_DESCRIPTOR, One),
         RULE(OPERATION_MATMUL_BDESC, BACKEND_DESCRIPTOR, One),
         RULE(OPERATION_MATMUL_CDESC, BACKEND_DESCRIPTOR, One)}},
       {CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR,
        {RULE(OPERATION_REDUCTION_DESC, BACKEND_DESCRIPTOR, One),
         RULE(OPERATION_REDUCTION_XDESC, BACKEND_DESCRIPTOR, One),
         RULE(OPERATION_REDUCTION_YDESC, BACKEND_DESCRIPTOR, One)}},
       {CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR,
        {RULE(OPERATION_RESHAPE_XDESC, BACKEND_DESCRIPTOR, One),
         RULE(OPERATION_RESHAPE_YDESC, BACKEND_DESCRIPTOR, One)}},
       {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
        {RULE(OPERATION_CONVOLUTION_FORWARD_CONV_DESC, BACKEND_DESCRIPTOR, One),
         RULE(OPERATION_CONVOLUTION_FORWARD_X, BACKEND_DESCRIPTOR, One),
         RULE(OPERATION_CONVOLUTION_FORWARD_W, BACKEND_DESCRIPTOR, One),
         RULE(OPERATION_CONVOLUTION_FORWARD_Y, BACKEND_DESCRIPTOR, One),
         RULE(OPERATION_CONVOLUTION_FORWARD_ALPHA, FLOAT, One),
         RULE(OPERATION_CONVOLUTION_FORWARD_BETA, FLOAT, One)}},
       {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
        {RULE(OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC, BACKEND_DESCRIPTOR,
              One),
         RULE(OPERATION_CONVOLUTION_BWD_DATA_DX, BACKEND_DESCRIPTOR, One),
         RULE(OPERATION_CONVOLUTION_BWD_DATA_W, BACKEND_DESCRIPTOR, One),
         RULE(OPERATION_CONVOLUTION_BWD_DATA_DY, BACKEND_DESCRIPTOR, One),
         RULE(OPERATION_CONVOLUTION_BWD_DATA_ALPHA, FLOAT, One),
         RULE(OPERATION_CONVOLUTION_BWD_DATA_BETA, FLOAT, One)}},
       {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
        {RULE(OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC, BACKEND_DESCRIPTOR,
              One),
         RULE(OPERATION_CONVOLUTION_BWD_FILTER_X, BACKEND_DESCRIPTOR, One),
         RULE(OPERATION_CONVOLUTION_BWD_FILTER_DW, BACKEND_DESCRIPTOR, One),
         RULE(OPERATION_CONVOLUTION_BWD_FILTER_DY, BACKEND_DESCRIPTOR, One),
         RULE(OPERATION_CONVOLUTION_BWD_FILTER_ALPHA, FLOAT, One),
         RULE(OPERATION_CONVOLUTION_BWD_FILTER_BETA, FLOAT, One)}},
       {CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR,
        {RULE(OPERATIONGRAPH_HANDLE, HANDLE, One),
         RULE(OPERATIONGRAPH_OPS, BACKEND_DESCRIPTOR, List)}},
       {CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR,
        {RULE(ENGINEHEUR_OPERATION_GRAPH, BACKEND_DESCRIPTOR, One),
         RULE(ENGINEHEUR_MODE, HEUR_MODE, One),
         RULE(ENGINEHEUR_RESULTS, BACKEND_DESCRIPTOR, Computed)}},
       {CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
        {RULE(ENGINECFG_ENGINE, BACKEND_DESCRIPTOR, One)}},
       {CUDNN_BACKEND_ENGINE_DESCRIPTOR,
        {RULE(ENGINE_OPERATION_GRAPH, BACKEND_DESCRIPTOR, One),
         RULE(ENGINE_GLOBAL_INDEX, INT64, One),
         RULE(ENGINE_NUMERICAL_NOTE, NUMERICAL_NOTE, Computed),
         RULE(ENGINE_BEHAVIOR_NOTE, BEHAVIOR_NOTE, Computed)}},
       {CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR,
        {RULE(EXECUTION_PLAN_HANDLE, HANDLE, One),
         RULE(EXECUTION_PLAN_ENGINE_CONFIG, BACKEND_DESCRIPTOR, One),
         RULE(EXECUTION_PLAN_WORKSPACE_SIZE, INT64, Computed)}},
       {CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR,
        {RULE(VARIANT_PACK_UNIQUE_IDS, INT64, List),
         RULE(VARIANT_PACK_DATA_POINTERS, VOID_PTR, List),
         RULE(VARIANT_PACK_WORKSPACE, VOID_PTR, One)}}};
#undef RULE
  require(rules.contains(type), "the emulator lacks this type of descriptor");
  return rules.at(type);
}

static const Rule &findRule(cudnnBackendDescriptorType_t type,
                            Descriptor::Name name, Descriptor::Tag tag) {
  const std::vector<Rule> &rules = getRules(type);
  const auto rule = std::ranges::find(rules, name, &Rule::name);
  require(rule != rules.end(), "the descriptor has no such attribute");
  if (rule->tag != tag)
    throw Failure(CUDNN_STATUS_BAD_PARAM_ATTRIBUTE_TYPE,
                  std::string(rule->spelling) + " has another type");
  return *rule;
}

static int64_t getSize(Descriptor::Tag tag) {
  switch (tag) {
  case CUDNN_TYPE_BOOLEAN:
    return 1;
  case CUDNN_TYPE_HANDLE:
  case CUDNN_TYPE_INT64:
  case CUDNN_TYPE_VOID_PTR:
    return 8;
  default:
    return 4;
  }
}

void Descriptor::setAttribute(Name name, Tag tag, int64_t count,
                              const void *values) {
  require(!isFinalized, "the descriptor is already finalized");
  const Use use = findRule(type, name, tag).use;
  require(use != Use::Computed, "the attribute can only be read");
  require(values && (use == Use::List ? count > 0 : count == 1),
          "the attribute takes another number of values");
  Attribute attribute;
  if (tag == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    for (int64_t i = 0; i < count; ++i) {
      const auto *child = static_cast<const Descriptor *const *>(values)[i];
      require(child && child->isFinalized, "the value is not finalized",
              CUDNN_STATUS_BAD_PARAM_NOT_FINALIZED);
      attribute.children.push_back(std::make_shared<Descriptor>(*child));
    }
  } else {
    const auto *first = static_cast<const std::byte *>(values);
    attribute.bytes.assign(first, first + (count * getSize(tag)));
  }
  attributes[name] = std::move(attribute);
}

int64_t Descriptor::getAttribute(Name name, Tag tag, int64_t limit,
                                 void *values) const {
  require(isFinalized, "the descriptor is not finalized",
          CUDNN_STATUS_BAD_PARAM_NOT_FINALIZED);
  findRule(type, name, tag);
  require(limit == 0 || (limit > 0 && values), "there is no room for values");
  if (!has(name))
    return 0;
  const auto &[bytes, children] = attributes.at(name);
  if (tag != CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    std::copy_n(bytes.begin(),
                std::min(std::ssize(bytes), limit * getSize(tag)),
                static_cast<std::byte *>(values));
    return std::ssize(bytes) / getSize(tag);
  }
  for (int64_t i = 0; i < std::min(std::ssize(children), limit); ++i) {
    Descriptor *place = static_cast<Descriptor **>(values)[i];
    require(place && place->type == children[i]->type,
            "the caller must create the descriptors to fill in");
    *place = *children[i];
  }
  return std::ssize(children);
}

void Descriptor::finalize() {
  require(!isFinalized, "the descriptor is already finalized");
  for (const Rule &rule : getRules(type))
    if ((rule.use == Use::One || rule.use == Use::List) && !has(rule.name))
      throw Failure(CUDNN_STATUS_BAD_PARAM,
                    std::string(rule.spelling) + " is not set");
  isFinalized = true;
}

const Descriptor &
Descriptor::getChild(Name name, cudnnBackendDescriptorType_t expected) const {
  const Descriptor &child = *getChildren(name).front();
  require(child.type == expected, "an attribute is the wrong descriptor",
          CUDNN_STATUS_BAD_PARAM_DESCRIPTOR_TYPE);
  return child;
}

void Descriptor::put(Name name, const std::vector<Descriptor> &children) {
  Attribute &attribute = attributes[name];
  for (const Descriptor &child : children)
    attribute.children.push_back(std::make_shared<Descriptor>(child));
}

} // namespace tuner::emulator::dnn
