// The white fit, with its noise taken from the residuals and its outliers dropped.
#pragma once

#include "engine/visit/white_model.hpp"

namespace ariel_fast::engine {

struct WhiteFit {
  WhiteProblem problem;  ///< with outlying rows at weight zero
  WhiteSolution solution;
  Index leader = 0;  ///< the most precise curve
  double log_evidence = 0;
  double nonlinear_variance = 0;  ///< of the leader's depth, beyond what a linear model sees
  unsigned flags = 0;
  /// The log evidence and the leader's depth at every minimum that the search came to.
  std::vector<std::pair<double, double>> minima = {};

  double radius(Index curve) const { return solution.parameters[parameter_at(curve, kRadius)]; }
  double duration() const { return problem.frame.duration(solution.parameters, radius(leader)); }
  bool is_partial() const {
    const double half = problem.rows.span() / 2;
    return std::abs(solution.parameters[kMidTime] - half) + duration() / 2 > half;
  }
};

/// The mean square distance of the other minima from the fit's depth, weighted by their evidence.
/// Red noise that multiplies variances by `inflation` makes them that much harder to rule out.
double rival_variance(const WhiteFit& fit, double inflation);

/// `limbs` holds the four limb terms that each sensor's prior is centred on.
WhiteFit fit_white(const Rows& rows, const std::vector<SensorCurves>& sensors,
                   const std::vector<Vector>& limbs, const Assumptions& assumptions);

}  // namespace ariel_fast::engine
