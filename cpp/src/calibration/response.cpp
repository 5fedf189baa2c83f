#include <stdexcept>

#include "ariel_fast/calibration/reads.hpp"

namespace ariel_fast::calibration {
namespace {

int degree(const Polynomial& polynomial) {
  int power = static_cast<int>(polynomial.size()) - 1;
  while (power > 0 && polynomial[power] == 0) --power;
  return power;
}

/// outer(inner(x)), by Horner's rule on polynomials.
Polynomial compose(const Polynomial& outer, const Polynomial& inner) {
  const int outer_degree = degree(outer), inner_degree = degree(inner);
  if (outer_degree * inner_degree >= static_cast<int>(outer.size())) {
    throw std::invalid_argument("the steps on the reads together pass the fifth degree");
  }
  Polynomial sum{outer[outer_degree]};
  for (int done = 0; done < outer_degree; ++done) {
    Polynomial next{outer[outer_degree - 1 - done]};
    for (int i = 0; i <= done * inner_degree; ++i) {
      for (int j = 0; j <= inner_degree; ++j) next[i + j] += sum[i] * inner[j];
    }
    sum = next;
  }
  return sum;
}

}  // namespace

void Response::then(const Polynomial& on_early, const Polynomial& on_late) {
  *this = {compose(on_early, early), compose(on_late, late)};
}

}  // namespace ariel_fast::calibration
