#include "engine/visit/white_model.hpp"

#include <algorithm>
#include <cmath>

#include "engine/limb.hpp"
#include "engine/summary.hpp"

namespace ariel_fast::engine {
namespace {

constexpr double kSmallestRadius = 1e-3, kLargestRadius = 0.9;
constexpr double kRegressorSigma = 0.02;
constexpr Index kSlopes = Index{kOrbitParameters} + Index{kCurveParameters};

struct Point {
  Vector whitened, parameters;
  Likelihood step;  // of a change in `whitened`
  double cost;
};

// Whether the transit model is defined here, and the planet touches the star.
bool is_physical(const WhiteProblem& problem, const Vector& parameters) {
  const OrbitFrame& frame = problem.frame;
  const double distance = frame.a_rs(parameters[kSpeedSquared]) * frame.nearness();
  const double impact = parameters[kImpactSquared];
  bool physical = parameters.allFinite() && distance > 1 && impact < square(distance);
  for (Index curve = 0; curve < std::ssize(problem.curves); ++curve) {
    const auto own = parameters.segment(parameter_at(curve, 0), kCurveParameters);
    physical = physical && own[kRadius] >= kSmallestRadius && own[kRadius] <= kLargestRadius &&
               own[kLinearLimb] / 3 + own[kQuadraticLimb] / 6 + std::abs(own[kRootLimb]) / 10 < 0.8;
  }
  return physical;
}

Point evaluate(const WhiteProblem& problem, const Prior& prior, const Vector& whitened) {
  Point point{whitened, prior.mean + times(prior.root, whitened), {}, whitened.squaredNorm()};
  if (!is_physical(problem, point.parameters)) {
    point.cost = std::numeric_limits<double>::infinity();
    return point;
  }
  const Index size = whitened.size(), count = problem.rows.size();
  Likelihood data{Matrix::Zero(size, size), Vector::Zero(size)};
  Matrix slopes, stacked(kSlopes + 1, count), weighted(count, kSlopes + 1);
  for (Index curve = 0; curve < std::ssize(problem.curves); ++curve) {
    const WhiteSeries& series = problem.curves[curve];
    const Vector transit =
        transit_and_slopes(problem, point.parameters, curve, Purpose::kSearch, slopes);
    stacked.topRows(kSlopes) = slopes.topRows(kSlopes);
    for (Index row = 0; row < count; ++row) {
      stacked(kSlopes, row) = series.values[row] - (transit[row] < 1 ? std::log(transit[row]) : 0);
    }
    for (Index row = 0; row < count; ++row) {
      for (Index at = 0; at <= kSlopes; ++at) {
        weighted(row, at) = series.weight[row] * stacked(at, row);
      }
    }
    const Matrix explained = times(stacked, series.projector);
    const Matrix gram = times(stacked, weighted) - times_t(explained, explained);
    const auto place = [&](Index at) {
      return at + (at >= kOrbitParameters) * curve * kCurveParameters;
    };
    for (Index i = 0; i < kSlopes; ++i) {
      data.info[place(i)] += gram(i, kSlopes);
      for (Index j = 0; j < kSlopes; ++j) data.precision(place(i), place(j)) += gram(i, j);
    }
    point.cost += gram(kSlopes, kSlopes);
  }
  point.step.precision = t_times(prior.root, times(data.precision, prior.root));
  point.step.precision.diagonal().array() += 1;
  point.step.info = t_times(prior.root, data.info) - whitened;
  return point;
}

// The damped Gauss-Newton step that keeps the parameters in range.
Vector bounded_step(const Point& point, const Prior& prior, double damping) {
  Matrix damped = point.step.precision;
  damped.diagonal() *= 1 + damping;
  Matrix covariance = Inverse(damped).full();
  Vector step = times(covariance, point.step.info);
  const auto hold = [&](const Vector& normal, double room) {
    const Vector pull = times(covariance, normal);
    const double shortfall = -room - normal.dot(step);
    const double variance = normal.dot(pull);
    if (!(shortfall > 0 && variance > 0)) return;
    step += shortfall / variance * pull;
    covariance -= pull * pull.transpose() / variance;
  };
  const auto hold_above = [&](Index at, double least) {
    hold(prior.root.row(at), point.parameters[at] - least);
  };
  hold_above(kImpactSquared, 0);
  hold_above(kSpeedSquared, point.parameters[kSpeedSquared] / 3);
  for (Index at = parameter_at(0, kRadius); at < step.size(); at += kCurveParameters) {
    hold_above(at, std::max(1.5 * kSmallestRadius, point.parameters[at] / 2));
    // The edge of the star is neither much brighter than its centre nor darker than black.
    const Vector edge = prior.root.row(at + kLinearLimb) + prior.root.row(at + kQuadraticLimb);
    const double darkening =
        point.parameters[at + kLinearLimb] + point.parameters[at + kQuadraticLimb];
    hold(edge, darkening + 0.1);
    hold(-edge, 1.1 - darkening);
    hold_above(at + kLinearLimb, -0.4);
    hold(-prior.root.row(at + kLinearLimb), 1.2 - point.parameters[at + kLinearLimb]);
  }
  return step;
}

// The point of the prior's span that is nearest to `parameters`. The root is lower triangular.
Vector in_prior_units(const Prior& prior, const Vector& parameters) {
  Vector whitened = Vector::Zero(parameters.size());
  for (Index at = 0; at < whitened.size(); ++at) {
    if (!(prior.root(at, at) > 0)) continue;
    const double reached = prior.mean[at] + prior.root.row(at).dot(whitened);
    whitened[at] = (parameters[at] - reached) / prior.root(at, at);
  }
  return whitened;
}

}  // namespace

double baseline_sigma(const Rows& rows, Index term, bool wild_drift) {
  if (term > rows.drift_terms) return kRegressorSigma;
  return wild_drift ? 2 * wide_drift_sigma(term) : 5e-3 * std::pow(0.4, term - 1);
}

void WhiteSeries::weigh(const Rows& rows, const Vector& relative, double row_noise) {
  noise = row_noise;
  weight = relative / square(noise);
  const Matrix weighted = weight.asDiagonal() * rows.baseline.transpose();
  Matrix precision = times(rows.baseline, weighted);
  log_determinant = 0;
  for (Index term = 1; term < precision.rows(); ++term) {
    const double sigma = baseline_sigma(rows, term, wild_drift);
    precision(term, term) += 1 / square(sigma);
    log_determinant += 2 * std::log(sigma);
  }
  const Inverse inverse(precision);
  log_determinant += inverse.log_determinant;
  whitened = times(inverse.root, rows.baseline);
  projector = times_t(weighted, inverse.root);
}

WhiteSolution minimise(const WhiteProblem& problem, const Prior& prior, const Vector& start) {
  constexpr int kMostSteps = 50;
  Point best = evaluate(problem, prior, in_prior_units(prior, start));
  WhiteSolution solution{best.parameters, prior, best.whitened, {}, best.cost, -best.cost, false};
  if (!std::isfinite(best.cost)) return solution;
  const double points = static_cast<double>(problem.rows.size() * std::ssize(problem.curves));
  double damping = 1e-4;
  for (int round = 0; round < kMostSteps && !solution.converged; ++round) {
    const Vector step = bounded_step(best, prior, damping);
    const double promised = step.dot(2 * best.step.info - times(best.step.precision, step));
    const double enough = 0.1 * std::max(1.0, best.cost / points);
    solution.converged = promised < enough;
    if (solution.converged && damping > 1e-4) {
      // Damping alone can make a step look small: it has converged if the full one also is.
      const Vector full = bounded_step(best, prior, 0);
      solution.converged = damping > 1 || full.dot(best.step.info) < 10 * enough;
    }
    if (solution.converged) break;
    Point trial = evaluate(problem, prior, best.whitened + step);
    const double gained = best.cost - trial.cost;
    damping = gained > 0.25 * promised ? damping / 10 : std::max(damping * 10, 1e-4);
    if (gained > 0) best = std::move(trial);
  }
  const Inverse inverse(best.step.precision);
  const Matrix spread = times_t(inverse.root, prior.root);
  solution.parameters = best.parameters;
  solution.whitened = best.whitened;
  solution.covariance = t_times(spread, spread);
  solution.cost = best.cost;
  solution.log_evidence = -(best.cost + inverse.log_determinant) / 2;
  for (const WhiteSeries& series : problem.curves)
    solution.log_evidence -= series.log_determinant / 2;
  return solution;
}

Vector limb_terms(const WhiteProblem& problem, const Vector& parameters, Index curve) {
  Vector terms = problem.curves[curve].limb;
  terms.head(3) = parameters.segment(parameter_at(curve, kLinearLimb), 3);
  return terms;
}

Vector transit_and_slopes(const WhiteProblem& problem, const Vector& parameters, Index curve,
                          Purpose purpose, Matrix& slopes) {
  const Rows& rows = problem.rows;
  const Orbit orbit = problem.frame.orbit(parameters);
  const double radius = parameters[parameter_at(curve, kRadius)];
  const bool exact = purpose == Purpose::kShapes;
  const LimbDarkening limb = limb_law(limb_terms(problem, parameters, curve), exact);
  const double ingress = 2 * radius / std::sqrt(parameters[kSpeedSquared]);
  const double exposure = exact || rows.exposure > ingress / 8 ? rows.exposure : 0;

  const auto count = static_cast<std::size_t>(rows.size());
  Vector transit(rows.size());
  Matrix raw(kByLimb + static_cast<Index>(limb.law), rows.size());
  transit_curve({rows.time.data(), count}, std::min(exposure, orbit.period), orbit, radius, limb,
                {transit.data(), count}, view(raw));
  if (limb.law == LimbLaw::kNonlinear) {
    raw.bottomRows(kLimbTerms) = t_times(law_from_terms(), Matrix(raw.bottomRows(kLimbTerms)));
  }
  const Eigen::RowVectorXd inverse = transit.cwiseMax(1e-3).cwiseInverse();
  slopes.resize(kOrbitParameters + 1 + kLimbTerms, rows.size());
  slopes.bottomRows(2).setZero();
  const auto take = [&](Index to, Index from, double factor) {
    slopes.row(to) = factor * raw.row(from).cwiseProduct(inverse);
  };
  take(kMidTime, kByMidTime, 1);
  take(kSpeedSquared, kByARs, orbit.a_rs / (2 * parameters[kSpeedSquared]));
  take(kImpactSquared, kByImpactSquared, 1);
  take(parameter_at(0, kRadius), kByRadius, 1);
  for (Index term = 0; term < static_cast<Index>(limb.law); ++term) {
    take(parameter_at(0, kLinearLimb) + term, kByLimb + term, 1);
  }
  return transit.cwiseMax(1e-3);
}

Vector exact_transit(const WhiteProblem& problem, const Vector& parameters, Index curve) {
  const Rows& rows = problem.rows;
  const auto count = static_cast<std::size_t>(rows.size());
  Vector transit(rows.size());
  transit_curve({rows.time.data(), count}, std::min(rows.exposure, problem.frame.period),
                problem.frame.orbit(parameters), parameters[parameter_at(curve, kRadius)],
                limb_law(limb_terms(problem, parameters, curve), false), {transit.data(), count});
  return transit.cwiseMax(1e-3);
}

Vector fitted_baseline(const WhiteSeries& series, const Vector& transit) {
  const Vector detrended = series.values.array() - transit.array().log();
  return t_times(series.whitened, t_times(series.projector, detrended));
}

}  // namespace ariel_fast::engine
