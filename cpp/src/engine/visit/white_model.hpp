// A transit times a linear baseline, fitted to the white curves of all sensors at once.
#pragma once

#include "engine/orbit.hpp"
#include "engine/visit/channels.hpp"

namespace ariel_fast::engine {

/// Parameters are the orbit's, then these for each curve.
enum CurveParameter : Index { kRadius, kLinearLimb, kQuadraticLimb, kRootLimb, kCurveParameters };

inline Index parameter_at(Index curve, Index which) {
  return kOrbitParameters + curve * kCurveParameters + which;
}

/// The prior sigma of a term of the baseline, other than the first.
double baseline_sigma(const Rows& rows, Index term, bool wild_drift);

/// One sensor's white curve, with the baseline ready to be integrated out.
struct WhiteSeries {
  /// Sets the weights to `relative / noise²`.
  void weigh(const Rows& rows, const Vector& relative, double row_noise);

  Vector values;            ///< (rows) the logarithm of the flux, near zero
  Vector limb;              ///< the mean of the prior on its four limb terms
  bool wild_drift = false;  ///< whether the drift has its wide prior, or a usual one
  double noise = 0;         ///< of a row whose relative weight is 1
  Vector weight;            ///< (rows)
  Matrix whitened;          ///< (terms, rows) the baseline, such that its posterior precision is I
  Matrix projector;         ///< (rows, terms) the same times the weights
  double log_determinant = 0;
};

struct WhiteProblem {
  const Rows& rows;
  OrbitFrame frame;
  std::vector<WhiteSeries> curves;
};

struct WhiteSolution {
  Vector parameters;
  Prior prior;
  Vector whitened;  ///< the parameters in units of the prior
  Matrix covariance;
  double cost = 0;  ///< chi-square, priors included
  double log_evidence = 0;
  bool converged = false;

  double sigma(Index at) const { return std::sqrt(covariance(at, at)); }
};

/// Levenberg-Marquardt from `start`.
WhiteSolution minimise(const WhiteProblem& problem, const Prior& prior, const Vector& start);

/// The four limb terms of a curve.
Vector limb_terms(const WhiteProblem& problem, const Vector& parameters, Index curve);

/// The search for a minimum saves time: it takes a short exposure as an instant, and keeps to the
/// quadratic law, with no slope in the other terms, while those are zero.
enum class Purpose { kSearch, kShapes };

/// A curve's transit, and in `slopes` the derivatives of its logarithm: by the orbit's parameters,
/// the radius ratio and the four limb terms.
Vector transit_and_slopes(const WhiteProblem& problem, const Vector& parameters, Index curve,
                          Purpose purpose, Matrix& slopes);

/// The transit alone, as for Purpose::kShapes.
Vector exact_transit(const WhiteProblem& problem, const Vector& parameters, Index curve);

/// The logarithm of the baseline that fits a curve with this transit.
Vector fitted_baseline(const WhiteSeries& series, const Vector& transit);

}  // namespace ariel_fast::engine
