// ARIEL_FAST_VECTORISED compiles a function once for each x86-64 level; the loader picks one.
//
// Put it on the inner loop itself: a lambda handed on to parallel_for stays at the baseline.
// Never throw from such a function, which aborts the process.
#pragma once

#include <cstdlib>  // defines __GLIBC__

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "NaN marks masked points: build without -ffast-math, -Ofast and -ffinite-math-only"
#endif

// Clones need glibc's ifunc, and GCC 12 to dispatch on a whole level.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && __GNUC__ >= 12
#define ARIEL_FAST_CLONE_LEVELS 1
#define ARIEL_FAST_VECTORISED \
  __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), flatten))
#elif defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define ARIEL_FAST_CLONE_AVX2 1
#define ARIEL_FAST_VECTORISED __attribute__((target_clones("avx2", "default"), flatten))
#else
#define ARIEL_FAST_VECTORISED
#endif
