// A flat transit with smooth ramps on a polynomial drift: y = P(x) (1 - depth W(x)).
#pragma once

#include <span>
#include <vector>

#include "ariel_fast/runtime/view.hpp"

namespace ariel_fast {

/// W rises from 0 to 1 as 3u² - 2u³ over `ramp`, centred on `ingress`, and falls again at `egress`.
struct Window {
  double ingress = 0;
  double egress = 0;
  double ramp = 0;
};

struct WindowFit {
  Window window;
  double depth = 0;
  /// P, as coefficients of the Chebyshev polynomials on [-1, 1].
  std::vector<double> drift;
  double squared_error = 0;
};

// Below, `x` must rise within [-1, 1], and `x` and `y` must be finite.

/// The dip that best fits `y` beside a drift, of all on a coarse grid: a start for `fit_window`.
/// If it runs into an end of the data, that edge is put well beyond the end.
Window find_dip(std::span<const double> x, std::span<const double> y, int degree);

/// The least-squares fit nearest to `start`. An edge that no sample sees stays where it is.
WindowFit fit_window(std::span<const double> x, std::span<const double> y, Window start,
                     int degree);

/// The model's derivatives at each `x`, one after another: in each term of the drift, then in
/// depth, ingress, egress and ramp.
std::vector<double> window_derivatives(std::span<const double> x, const WindowFit& fit);

}  // namespace ariel_fast
