#include "engine/visit/white_fit.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "engine/visit/depth_profile.hpp"
#include "engine/visit/dips.hpp"

namespace ariel_fast::engine {
namespace {

constexpr double kOutlier = 5;        // sigmas
constexpr double kMostClipped = 0.1;  // of the rows
constexpr double kAnyRadius = 0.3;
constexpr int kMostRefits = 4;
constexpr double kWrongOrbitOdds = 4;  // in log evidence, against the listed orbit being wrong
constexpr double kMedianToSigma = 1.4826;

double noise_from_steps(const Vector& values, const Vector& weight) {
  std::vector<double> steps;
  for (Index row = 0, before = -1; row < values.size(); ++row) {
    if (!(weight[row] > 0)) continue;
    if (before >= 0) {
      steps.push_back(std::abs(values[row] - values[before]) /
                      std::sqrt(1 / weight[row] + 1 / weight[before]));
    }
    before = row;
  }
  // Steps within a few medians are noise. Their mean square is more precise than the median.
  const double limit = 4 * kMedianToSigma * median(steps);
  double sum = 0;
  for (const double step : steps) sum += square(std::min(step, limit));
  return std::max(std::sqrt(sum / static_cast<double>(steps.size())), kQuietest);
}

// Gives no weight to rows far from the running median, until a fit can judge them.
Vector without_bursts(const Vector& values, Vector weight, double noise) {
  constexpr Index kReach = 4;
  const double limit = 2 * kOutlier * noise;
  for (Index row = kReach; row < values.size() - kReach; ++row) {
    const auto near = values.segment(row - kReach, 2 * kReach + 1);
    // A row is beyond the median if more than half of the others are far on one side of it.
    const auto below = (near.array() < values[row] - limit).count(),
               above = (near.array() > values[row] + limit).count();
    if (std::max(below, above) > kReach) weight[row] = 0;
  }
  return weight;
}

// The prior on a white curve's limb terms. It is wide: the linear stage applies the real one.
Matrix limb_root(const Assumptions& known) {
  if (!known.limb.empty()) return Vector{{known.limb_sigma, known.limb_sigma, 0}}.asDiagonal();
  return Matrix{{0.16, 0, 0}, {-0.09, 0.13, 0}, {0, 0, known.quadratic_chance > 0 ? 0 : 0.35}};
}

bool is_partial(const WhiteFit& fit) {
  const double half = fit.problem.rows.span() / 2;
  return std::abs(fit.solution.parameters[kMidTime] - half) + fit.duration() / 2 > half;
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
      return settled() && !wild_ && !is_partial(fit_) && expected < 0.8 * problem.rows.span();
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

// Takes the noise from the residuals and drops outlying rows. Returns whether much changed.
bool reweigh(WhiteFit& fit, Index curve, const Vector& relative) {
  WhiteSeries& series = fit.problem.curves[curve];
  Matrix slopes;
  const Vector transit =
      transit_and_slopes(fit.problem, fit.solution.parameters, curve, Purpose::kSearch, slopes);
  const Vector misfit =
      (series.values.array() - transit.array().log() - fitted_baseline(series, transit).array())
          .abs() *
      relative.array().sqrt();
  std::vector<double> sizes;
  for (Index row = 0; row < misfit.size(); ++row) {
    if (relative[row] > 0) sizes.push_back(misfit[row]);
  }
  const double count = static_cast<double>(sizes.size());
  const double freedom = std::max(count - static_cast<double>(series.whitened.rows()) - 4, 4.0);
  double limit = kOutlier * kMedianToSigma * median(sizes) * std::sqrt(count / freedom);
  if (misfit.maxCoeff() > limit) {
    const auto last_kept = sizes.begin() + static_cast<Index>((1 - kMostClipped) * count);
    std::nth_element(sizes.begin(), last_kept, sizes.end());
    limit = std::max({limit, *last_kept, kOutlier * series.noise});
  }
  const Vector kept = (misfit.array() <= limit).select(relative, 0);
  const double clipped = count - static_cast<double>((kept.array() > 0).count());
  const double squares = (misfit.array() <= limit).select(misfit, 0).squaredNorm();
  const double noise = std::max(std::sqrt(squares / std::max(freedom - clipped, 2.0)), kQuietest);
  const bool changed = std::abs(std::log(noise / series.noise)) > 0.08 ||
                       ((kept.array() > 0) != (series.weight.array() > 0)).any();
  if (changed) series.weigh(fit.problem.rows, kept, noise);
  return changed;
}

void refit_with_residual_noise(WhiteFit& fit, const std::vector<Vector>& relative) {
  for (int refit = 0; refit < kMostRefits; ++refit) {
    bool changed = false;
    for (Index curve = 0; curve < std::ssize(relative); ++curve) {
      changed = reweigh(fit, curve, relative[curve]) || changed;
    }
    if (!changed) break;
    fit.solution = minimise(fit.problem, fit.solution.prior, fit.solution.parameters);
  }
}

}  // namespace

double rival_variance(const WhiteFit& fit, double inflation) {
  const auto [best, found] = std::ranges::max(fit.minima);
  // Ends within two sigmas lie in the same valley, whose width the linear model knows.
  const double valley =
      4 * fit.radius(fit.leader) * fit.solution.sigma(parameter_at(fit.leader, kRadius));
  double variance = 0;
  for (const auto& [log_evidence, depth] : fit.minima) {
    // Several starts often end in one minimum, so the largest term stands for the sum.
    const double odds = std::exp((log_evidence - best) / inflation);
    variance = std::max(variance, odds / (1 + odds) * (square(depth - found) - square(valley)));
  }
  return variance;
}

WhiteFit fit_white(const Rows& rows, const std::vector<SensorCurves>& sensors,
                   const std::vector<Vector>& limbs, const Assumptions& assumptions) {
  WhiteFit fit{{rows, OrbitFrame::of(assumptions, rows.span()), {}}, {}};
  std::vector<WhiteSeries>& curves = fit.problem.curves;
  std::vector<Vector> relative;
  for (const SensorCurves& sensor : sensors) {
    const Vector& weight = relative.emplace_back(sensor.row_weight.cwiseProduct(sensor.coverage));
    WhiteSeries& series = curves.emplace_back();
    series.values = (1 + sensor.white.array()).max(0.05).log();
    series.limb = limbs[curves.size() - 1];
    const double noise = noise_from_steps(series.values, weight);
    series.weigh(
        rows, rows.regressors() > 0 ? weight : without_bursts(series.values, weight, noise), noise);
    if (series.weight.sum() > curves[fit.leader].weight.sum()) fit.leader = std::ssize(curves) - 1;
  }
  Search search(fit, assumptions);
  search.run();
  if (!search.found()) throw std::invalid_argument("no transit is possible with the given orbit");
  refit_with_residual_noise(fit, relative);

  for (int restart = 0;
       restart < kMostRefits && (is_partial(fit) || may_be_skewed(fit.solution, fit.leader));
       ++restart) {
    const DepthProfile profile = profile_depth(fit.problem, fit.solution, fit.leader);
    fit.nonlinear_variance = profile.excess_variance;
    if (profile.better.size() == 0) break;
    if (restart + 1 < kMostRefits) fit.nonlinear_variance = 0;  // it was about the old minimum
    fit.solution = minimise(fit.problem, fit.solution.prior, profile.better);
    refit_with_residual_noise(fit, relative);
  }

  fit.log_evidence = fit.solution.log_evidence;
  for (Index curve = 0; curve < std::ssize(curves); ++curve) {
    const auto count = static_cast<double>((relative[curve].array() > 0).count());
    const double clipped = count - static_cast<double>((curves[curve].weight.array() > 0).count());
    fit.log_evidence -= count * std::log(curves[curve].noise) + clipped * square(kOutlier) / 2;
  }
  const Vector& orbit = fit.solution.parameters;
  if (is_partial(fit)) fit.flags |= kPartialTransit;
  if (orbit[kImpactSquared] > square(1 - fit.radius(fit.leader))) fit.flags |= kGrazing;
  if (!fit.solution.converged) fit.flags |= kNotConverged;
  return fit;
}

}  // namespace ariel_fast::engine
