#include "engine/visit/depth_profile.hpp"

#include <algorithm>
#include <cmath>

namespace ariel_fast::engine {

bool may_be_skewed(const WhiteSolution& fit, Index curve) {
  constexpr double kFaint = 0.06;
  const Index at = parameter_at(curve, kRadius);
  // The ingress fills this share of the transit. At a half, the planet is about to graze.
  const double chord = std::max(1 - fit.parameters[kImpactSquared], 1e-3);
  const double ingress =
      2 * fit.parameters[at] / chord * (1 + 4 * fit.sigma(kImpactSquared) / chord);
  return !fit.converged || ingress > 0.5 || fit.sigma(at) > kFaint * fit.parameters[at];
}

DepthProfile profile_depth(const WhiteProblem& problem, const WhiteSolution& fit, Index curve) {
  constexpr double kNegligible = 16, kClearlyBetter = 3, kGrowth = 1.4;
  constexpr int kMostSteps = 14;
  const Index at = parameter_at(curve, kRadius);
  const double radius = fit.parameters[at], sigma = fit.sigma(at);
  Prior held = fit.prior;
  held.root(at, at) = 0;
  DepthProfile profile;
  double mass = 0, moment = 0, lowest = 0;
  for (const double direction : {-1.0, 1.0}) {
    Vector parameters = fit.parameters;
    double step = std::min(sigma / radius, 0.15), density = 1, shift = 0;
    for (int count = 0; count < kMostSteps; ++count, step = std::min(step * kGrowth, 0.25)) {
      for (Index each = 0; each < std::ssize(problem.curves); ++each) {
        parameters[parameter_at(each, kRadius)] *= std::exp(direction * step);
      }
      held.mean[at] = parameters[at];
      const WhiteSolution next = minimise(problem, held, parameters);
      const double rise = next.cost - fit.cost + square(fit.whitened[at]);
      if (!std::isfinite(rise)) break;
      parameters = next.parameters;
      if (rise < std::min(lowest, -kClearlyBetter)) profile.better = parameters;
      lowest = std::min(lowest, rise);
      const double next_density = std::exp(-std::max(rise, -kNegligible) / 2);
      const double next_shift = square(parameters[at]) - square(radius);
      mass += step * (density + next_density) / 2;
      moment += step * (density * square(shift) + next_density * square(next_shift)) / 2;
      density = next_density;
      shift = next_shift;
      if (rise > lowest + kNegligible) break;
    }
  }
  if (mass > 0) profile.excess_variance = std::max(moment / mass - square(2 * radius * sigma), 0.0);
  return profile;
}

}  // namespace ariel_fast::engine
