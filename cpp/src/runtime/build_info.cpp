#include "ariel_fast/runtime/build_info.hpp"

#include "runtime/vectorised.hpp"

namespace ariel_fast {

bool has_openmp() {
#ifdef _OPENMP
  return true;
#else
  return false;
#endif
}

const char* vector_level() {
#if defined(ARIEL_FAST_CLONE_LEVELS)
  if (__builtin_cpu_supports("x86-64-v4")) return "x86-64-v4";
  if (__builtin_cpu_supports("x86-64-v3")) return "x86-64-v3";
#elif defined(ARIEL_FAST_CLONE_AVX2)
  if (__builtin_cpu_supports("avx2")) return "avx2";
#endif
  return "baseline";
}

}  // namespace ariel_fast
