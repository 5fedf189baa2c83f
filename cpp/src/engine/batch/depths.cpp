#include "engine/batch/depths.hpp"

#include <cmath>

namespace ariel_fast::engine {
namespace {

constexpr double kDisagreement = 12;  // chi-square of one difference

// Each visit's depths. The rows of `shared` are the same errors in all of them.
std::vector<Depths> visit_depths(const PlanetFit& planet) {
  const std::vector<Summary>& visits = planet.visits();
  const Gaussian& posterior = planet.posterior();
  Index total = 0;
  for (const Summary& visit : visits) total += visit.modes.rows();
  Matrix slopes(total, posterior.mean.size()), covariance = Matrix::Zero(total, total);
  std::vector<Depths> depths;
  for (Index at = 0, first = 0; at < std::ssize(visits); first += visits[at++].modes.rows()) {
    const Summary& visit = visits[at];
    const Index count = visit.modes.rows();
    const Prior map = planet.nuisance_of(at);
    const Vector modes =
        visit.mode_depth +
        times(visit.mode_slopes, Vector(map.mean + times(map.root, posterior.mean)));
    slopes.middleRows(first, count) = times(visit.mode_slopes, map.root);
    covariance.block(first, first, count, count) = visit.mode_covariance;
    depths.push_back(
        {visit.depth + t_times(visit.modes, modes), visit.variance.cwiseInverse(), {}});
  }
  covariance += times_t(times(slopes, posterior.covariance), slopes);
  const Matrix root = Eigensystem(covariance).positive_root(1e-14);
  for (Index at = 0, first = 0; at < std::ssize(visits); first += visits[at++].modes.rows()) {
    depths[at].shared =
        times(Matrix(root.middleCols(first, visits[at].modes.rows())), visits[at].modes);
  }
  return depths;
}

// The variance that each visit's mean depth in a sensor lacks, for the visits to agree.
double missing_variance(const std::vector<Depths>& visits, const Indices& channels) {
  double missing = 0;
  for (std::size_t i = 0; i < visits.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const Depths &a = visits[i], &b = visits[j];
      const Vector weight =
          (a.weight(channels).cwiseInverse() + b.weight(channels).cwiseInverse()).cwiseInverse();
      const double total = weight.sum();
      if (!(total > 0)) continue;
      const double gap = weight.dot((a.value - b.value)(channels)) / total;
      const Matrix errors = (a.shared - b.shared)(Eigen::all, channels);
      const double variance = 1 / total + times(errors, weight).squaredNorm() / square(total);
      if (square(gap) > kDisagreement * variance)
        missing = std::max(missing, (square(gap) - variance) / 2);
    }
  }
  return missing;
}

bool widen_to_agree(std::vector<Depths>& visits, const Layout& layout) {
  bool widened = false;
  for (const Sensor& sensor : layout.sensors) {
    const double sigma = std::sqrt(missing_variance(visits, sensor.channels));
    if (sigma == 0) continue;
    widened = true;
    const Index first = visits[0].shared.rows(), count = std::ssize(visits);
    for (Index at = 0; at < count; ++at) {
      Matrix& shared = visits[at].shared;
      shared.conservativeResize(first + count, Eigen::NoChange);
      shared.bottomRows(count).setZero();
      shared.row(first + at)(sensor.channels).setConstant(sigma);
    }
  }
  return widened;
}

// The weighted mean. How the visits differ measures some of the errors that they share.
Depths merge(const std::vector<Depths>& visits) {
  const Index patterns = visits[0].shared.rows(), channels = visits[0].value.size();
  Depths mean{Vector::Zero(channels), Vector::Zero(channels), Matrix::Zero(patterns, channels)};
  for (const Depths& visit : visits) mean.weight += visit.weight;
  for (const Depths& visit : visits) {
    const Vector share = visit.weight.cwiseQuotient(mean.weight.cwiseMax(1e-300));
    mean.value += share.cwiseProduct(visit.value);
    mean.shared += visit.shared * share.asDiagonal();
  }
  if (visits.size() == 1) return mean;
  Likelihood errors{Matrix::Identity(patterns, patterns), Vector::Zero(patterns)};
  for (const Depths& visit : visits) {
    const Matrix offset = visit.shared - mean.shared, weighted = offset * visit.weight.asDiagonal();
    errors.precision += times_t(weighted, offset);
    errors.info += times(weighted, Vector(visit.value - mean.value));
  }
  const Inverse inverse(errors.precision);
  mean.value -= t_times(mean.shared, inverse.solve(errors.info));
  mean.shared = times(inverse.root, mean.shared);
  return mean;
}

// The model is linear about the white fit. The further the priors and the other visits have taken
// the depth from there, the less that holds.
void widen_for_distance(const PlanetFit& planet, Depths& depths) {
  if (planet.flags() & kNoTransit) return;
  const Summary& leader = planet.leader();
  const Vector weight = leader.variance.cwiseInverse();
  const double distance = std::abs(weight.dot(depths.value - leader.depth)) / weight.sum();
  depths.shared.conservativeResize(depths.shared.rows() + 1, Eigen::NoChange);
  depths.shared.bottomRows(1).setConstant(distance *
                                          std::min(distance / leader.figures.white_depth, 1.0));
}

}  // namespace

Depths depths_of(const PlanetFit& planet) {
  std::vector<Depths> visits = visit_depths(planet);
  const bool disagree = widen_to_agree(visits, planet.layout());
  Depths depths = merge(visits);
  widen_for_distance(planet, depths);
  depths.flags = (planet.flags() & ~kDeadChannels) | (disagree ? unsigned{kVisitsDisagree} : 0u);
  if (depths.weight.minCoeff() == 0) depths.flags |= kDeadChannels;
  return depths;
}

}  // namespace ariel_fast::engine
