// Gauss-Legendre rules.
#pragma once

#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

namespace ariel_fast::transit {

struct Node {
  double position, weight;
};

/// The rule of `count` nodes on [0, 1].
inline std::vector<Node> gauss_legendre(int count) {
  std::vector<Node> nodes;
  for (int i = 0; i < count; ++i) {
    double x = -std::cos(std::numbers::pi * (i + 0.75) / (count + 0.5)), slope = 1;
    for (int step = 0; step < 6; ++step) {  // Newton's method on the Legendre polynomial
      double value = x, lower = 1;
      for (int n = 2; n <= count; ++n) {
        lower = std::exchange(value, ((2 * n - 1) * x * value - (n - 1) * lower) / n);
      }
      slope = count * (x * value - lower) / (x * x - 1);
      x -= value / slope;
    }
    nodes.push_back({(1 + x) / 2, 1 / ((1 - x * x) * slope * slope)});
  }
  return nodes;
}

}  // namespace ariel_fast::transit
