// oneDNN's C++ interface, and the difference between its versions 2 and 3.

#ifndef TUNER_LIB_RUNTIME_CPU_ONEDNN_H
#define TUNER_LIB_RUNTIME_CPU_ONEDNN_H

#include <oneapi/dnnl/dnnl.hpp>

namespace tuner::runtime {

const dnnl::engine &getEngine();

/// Attributes with which a primitive takes its scratch from us.
inline dnnl::primitive_attr getDefaultAttributes() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

/// Selects an implementation of `Op`, or throws `dnnl::error`.
template <typename Op, typename... Args>
Op::primitive_desc describe(const dnnl::primitive_attr &attributes,
                            const Args &...args) {
#if DNNL_VERSION_MAJOR >= 3
  return {getEngine(), args..., attributes};
#else
  return {typename Op::desc(args...), attributes, getEngine()};
#endif
}

/// The same for a gradient of the convolution `forward`.
template <typename Op, typename... Args>
Op::primitive_desc
describeGradient(const dnnl::convolution_forward::primitive_desc &forward,
                 const Args &...args) {
#if DNNL_VERSION_MAJOR >= 3
  return {getEngine(), args..., forward, getDefaultAttributes()};
#else
  return {typename Op::desc(args...), getDefaultAttributes(), getEngine(),
          forward};
#endif
}

} // namespace tuner::runtime

#endif // TUNER_LIB_RUNTIME_CPU_ONEDNN_H
