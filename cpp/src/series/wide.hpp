// Numbers of about 32 digits, each the sum of two doubles (Dekker 1971; Ogita, Rump & Oishi 2005).
#pragma once

#include <cmath>

#include "ariel_fast/runtime/view.hpp"

namespace ariel_fast::series {

struct Wide {
  double high, low;
};

/// Such numbers with their halves in two arrays, so that loops over them vectorise.
struct WideRow {
  double *high, *low;

  Wide operator[](Index at) const { return {high[at], low[at]}; }
  void set(Index at, Wide value) const {
    high[at] = value.high;
    low[at] = value.low;
  }
  WideRow from(Index at) const { return {high + at, low + at}; }
};

/// Exact. A plain a * b could be fused into a later sum, which would then miss its rounding.
inline Wide product(double a, double b) {
  const double rounded = std::fma(a, b, 0.0);
  return {rounded, std::fma(a, b, -rounded)};
}

inline Wide operator-(Wide a) { return {-a.high, -a.low}; }

inline Wide operator+(Wide a, Wide b) {
  const double sum = a.high + b.high, part = sum - a.high;
  return {sum, ((a.high - (sum - part)) + (b.high - part)) + (a.low + b.low)};
}

inline Wide operator*(Wide a, Wide b) {
  const Wide main = product(a.high, b.high);
  return {main.high, main.low + a.high * b.low + a.low * b.high};
}

/// Moves into the high half what it can hold, so that the low half stays small.
inline Wide tidy(Wide a) {
  const double sum = a.high + a.low;
  return {sum, a.low - (sum - a.high)};
}

/// The same, also when cancellation has left the low half the larger.
inline Wide normalised(Wide a) { return Wide{a.high, 0} + Wide{a.low, 0}; }

/// 1 / sqrt(a), by a step of Newton's method from the nearest double.
inline Wide inverse_root(Wide a) {
  const double guess = 1 / std::sqrt(a.high);
  const Wide miss = Wide{1, 0} + -(a * product(guess, guess));
  return tidy({guess, guess * (miss.high + miss.low) / 2});
}

}  // namespace ariel_fast::series
