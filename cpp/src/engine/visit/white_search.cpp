#include "engine/visit/white_search.hpp"

#include <algorithm>
#include <cmath>

#include "engine/visit/dips.hpp"

namespace ariel_fast::engine {
namespace {

constexpr double kAnyRadius = 0.3;
constexpr double kWrongOrbitOdds = 4;  // in log evidence, against the listed orbit being wrong

// The prior on a white curve's limb terms. It is wide: the linear stage applies the real one.
Matrix limb_root(const Assumptions& known) {
  if (!known.limb.empty()) return Vector{{known.limb_sigma, known.limb_sigma, 0}}.asDiagonal();
  return Matrix{{0.16, 0, 0}, {-0.09, 0.13, 0}, {0, 0, known.quadratic_chance > 0 ? 0 : 0.35}};
}

class Search {
 public:
  Search(WhiteFit& fit, const Assumptions& assumptions) : fit_(fit), assumptions_(assumptions) {}

  /// Tries one start after another, until a clear transit leaves residuals that look like noise.
  void run() {
    search();
    if (settled()) return;
    set_wild_drift(true);
    search();
    set_wild_drift(wild_);
  }

  bool found() const { return std::isfinite(best_); }

 private:
  void set_wild_drift(bool wild) {
    for (WhiteSeries& series : fit_.problem.curves) {
      if (series.wild_drift == wild) continue;
      series.wild_drift = wild;
      series.weigh(fit_.problem.rows, series.weight * square(series.noise), series.noise);
    }
  }

  void search() {
    const WhiteProblem& problem = fit_.problem;
    const Vector given = assumed_orbit(assumptions_);
    const double expected =
        assumptions_.a_rs && assumptions_.period ? problem.frame.duration(given, 0) : 0;
    const std::vector<Dip> dips = find_dips(problem.rows, problem.curves[fit_.leader], expected);
    Assumptions unlisted = assumptions_;
    unlisted.a_rs = unlisted.impact = unlisted.inclination = std::nullopt;
    // A wild drift can mend any wrong start, and a transit that is cut off has several minima.
    const auto done = [&] {
      return settled() && !wild_ && !fit_.is_partial() && expected < 0.8 * problem.rows.span();
    };
    for (const Dip& dip : dips) {
      try_start(assumptions_, dip, given[kImpactSquared], 0);
      if (done()) return;
      if (assumptions_.listed) try_start(unlisted, dip, 0.3, kWrongOrbitOdds);
      if (done()) return;
    }
    if (dips.empty()) return;
    // No box fits a transit that both ends cut off, and the part that is seen understates it.
    const Vector& values = problem.curves[fit_.leader].values;
    const double span = problem.rows.span(), beyond = std::max(expected - span, 0.02 * span) / 2;
    for (const double deeper : {1.2, 2.5}) {
      try_start(assumptions_,
                {-beyond, span + beyond, deeper * (values.maxCoeff() - values.minCoeff())},
                given[kImpactSquared], 0);
    }
    if (settled()) return;
    for (const double impact : {0.1, 0.85, 1.0}) {
      try_start(assumptions_.listed ? unlisted : assumptions_, dips[0], square(impact),
                assumptions_.listed ? kWrongOrbitOdds : 0);
    }
  }

  Vector assumed_orbit(const Assumptions& known) const {
    const WhiteProblem& problem = fit_.problem;
    const Vector any{{0.0, problem.frame.speed_squared(problem.rows.span() / 3, 0.3, 0), 0.3}};
    return orbit_prior(known, problem.frame, problem.rows.origin, any).mean;
  }

  void try_start(const Assumptions& known, Dip dip, double impact_squared, double penalty) {
    const WhiteProblem& problem = fit_.problem;
    const double radius = std::sqrt(std::clamp(dip.depth, 1e-5, 0.5));
    if (dip.cut_start || dip.cut_end) {
      const double given =
          known.a_rs && known.period ? problem.frame.duration(assumed_orbit(known), 0) : 0;
      const double hidden = std::max(given - (dip.end - dip.start), 0.2 * (dip.end - dip.start));
      (dip.cut_start ? dip.start : dip.end) += dip.cut_start ? -hidden : hidden;
    }
    impact_squared = std::min(impact_squared, 1.0);
    const double grazed = impact_squared > 0.8 ? radius / 2 : 0;
    const double slowest = problem.frame.speed_squared(1.5 / problem.frame.nearness());
    const Vector orbit{{(dip.start + dip.end) / 2,
                        std::max(slowest, problem.frame.speed_squared(dip.end - dip.start,
                                                                      impact_squared, grazed)),
                        impact_squared}};

    const Index size = parameter_at(std::ssize(problem.curves), 0);
    const Prior of_orbit = orbit_prior(known, problem.frame, problem.rows.origin, orbit);
    Prior prior{Vector(size), Matrix::Zero(size, size)};
    prior.mean.head(kOrbitParameters) = of_orbit.mean;
    prior.root.topLeftCorner(kOrbitParameters, kOrbitParameters) = of_orbit.root;

    for (Index curve = 0; curve < std::ssize(problem.curves); ++curve) {
      const Index first = parameter_at(curve, 0);
      prior.mean.segment(first, kCurveParameters) << radius, problem.curves[curve].limb.head(3);
      prior.root(first, first) = kAnyRadius;
      prior.root.block(first + 1, first + 1, 3, 3) = limb_root(known);
    }
    Vector start = prior.mean;
    start.head(kOrbitParameters) = orbit;
    // What is known more precisely than a box can tell starts from the known value.
    const Vector box_error{{(dip.end - dip.start) / 20, orbit[kSpeedSquared] / 20, 0.02}};
    for (Index at = 0; at < kOrbitParameters; ++at) {
      if (of_orbit.root(at, at) < box_error[at] && of_orbit.mean[kImpactSquared] < 1) {
        start[at] = of_orbit.mean[at];
      }
    }
    WhiteSolution solution = minimise(problem, prior, start);
    if (!std::isfinite(solution.log_evidence)) return;
    fit_.minima.emplace_back(solution.log_evidence - penalty,
                             square(solution.parameters[parameter_at(fit_.leader, kRadius)]));
    if (solution.log_evidence - penalty <= best_) return;
    wild_ = problem.curves[0].wild_drift;
    best_ = solution.log_evidence - penalty;
    fit_.solution = std::move(solution);
    fit_.flags = penalty > 0 ? unsigned{kOrbitMismatch} : 0u;
  }

  bool settled() const {
    constexpr double kClear = 0.04;  // the radius's relative error
    const Index radius = parameter_at(fit_.leader, kRadius);
    if (!found() || !fit_.solution.converged) return false;
    if (fit_.solution.sigma(radius) > kClear * fit_.solution.parameters[radius]) return false;
    double points = 0;
    for (const WhiteSeries& series : fit_.problem.curves) {
      points += static_cast<double>((series.weight.array() > 0).count());
    }
    // The noise came from the steps between rows, and so shares most of the residuals' scatter.
    const double strain = fit_.solution.whitened.head(kOrbitParameters).squaredNorm();
    return fit_.solution.cost < points + 3 * std::sqrt(points) && strain < 9 &&
           fit_.solution.whitened.cwiseAbs().maxCoeff() < 4.5;
  }

  WhiteFit& fit_;
  const Assumptions& assumptions_;
  bool wild_ = false;
  double best_ = -std::numeric_limits<double>::infinity();
};

}  // namespace

bool search_minimum(WhiteFit& fit, const Assumptions& assumptions) {
  Search search(fit, assumptions);
  search.run();
  return search.found();
}

}  // namespace ariel_fast::engine
