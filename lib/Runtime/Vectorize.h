// Support for loops that the C++ compiler vectorises.

#ifndef TUNER_LIB_RUNTIME_VECTORIZE_H
#define TUNER_LIB_RUNTIME_VECTORIZE_H

/// Compiles a function for AVX-512, for AVX2 and for any x86-64. The dynamic
/// loader picks the best that the processor has.
#ifdef __x86_64__
#define TUNER_VECTOR_CLONES                                                    \
  __attribute__((target_clones("avx512f", "arch=x86-64-v3", "default")))
#else
#define TUNER_VECTOR_CLONES
#endif

#endif // TUNER_LIB_RUNTIME_VECTORIZE_H
