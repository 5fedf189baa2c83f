#include "engine/batch/planet.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "engine/limb.hpp"

namespace ariel_fast::engine {
namespace {

bool is_alike(const Summary& a, const Summary& b) {
  return a.sensor.size() == b.sensor.size() && a.sensor == b.sensor &&
         !((a.wavelength - b.wavelength).array().abs() > 1e-3 * a.wavelength.array()).any() &&
         a.wavelength.array().isFinite().count() == b.wavelength.array().isFinite().count();
}

std::vector<Summary> alike_visits(const Planet& planet) {
  if (planet.empty()) throw std::invalid_argument("a planet needs at least one visit");
  std::vector<Summary> visits;
  for (const std::span<const double> packed : planet) {
    Summary visit = unpack(packed);
    if (visits.empty() || is_alike(visits[0], visit)) visits.push_back(std::move(visit));
  }
  return visits;
}

}  // namespace

PlanetFit::PlanetFit(const Planet& planet)
    : visits_(alike_visits(planet)), layout_(visits_[0].layout()) {
  // A visit that contradicts the listed orbit has the wider prior.
  const auto rank = [](const Summary& visit) {
    return visit.flags() & kNoTransit ? 2 : visit.flags() & kOrbitMismatch ? 0 : 1;
  };
  leader_ = std::ranges::min_element(visits_, {}, rank) - visits_.begin();
  const Gaussian limb =
      leader().given_limb.mean.size() > 0 ? leader().given_limb : generic_limb_prior(layout_);
  limb_prior_ = {limb.mean, cholesky(limb.covariance)};

  first_of_visit_ = {2 + layout_.limb_parameters};
  for (const Summary& visit : visits_) {
    const Index drifts = visit.nuisance.info.size() - kOrbitParameters - layout_.limb_parameters;
    first_of_visit_.push_back(first_of_visit_.back() + 1 + drifts);
    const bool lost = rank(visit) > rank(leader()) && visit.flags() & kNoTransit;
    flags_ |= lost ? unsigned{kVisitLost} : visit.flags();
  }
  if (visits_.size() < planet.size()) flags_ |= kVisitLost;

  const Index size = first_of_visit_.back();
  Likelihood joint{Matrix::Identity(size, size), Vector::Zero(size)};
  for (Index at = 0; at < std::ssize(visits_); ++at) {
    const Likelihood& own = visits_[at].nuisance;
    const Prior map = nuisance_of(at);
    joint.precision += t_times(map.root, times(own.precision, map.root));
    joint.info += t_times(map.root, Vector(own.info - times(own.precision, map.mean)));
  }
  const Inverse inverse(joint.precision);
  posterior_ = {inverse.solve(joint.info), inverse.full()};
}

Block PlanetFit::drift_block(Index visit, Index sensor) const {
  const auto terms = static_cast<Index>(visits_[visit].figures.drift_terms);
  return {first_of_visit_[visit] + 1 + sensor * terms, terms};
}

Prior PlanetFit::nuisance_of(Index at) const {
  const Summary& visit = visits_[at];
  const Index size = visit.nuisance.info.size(), limbs = layout_.limb_parameters;
  Prior map{Vector::Zero(size), Matrix::Zero(size, first_of_visit_.back())};
  map.mean.head(kOrbitParameters) << visit.orbit_prior.mean[kMidTime],
      leader().orbit_prior.mean.tail(2);
  map.mean.head(kOrbitParameters) -= visit.orbit;
  map.root(kMidTime, first_of_visit_[at]) = visit.orbit_prior.root(kMidTime, kMidTime);
  map.root.block(kSpeedSquared, 0, 2, 2) = leader().orbit_prior.root.bottomRightCorner(2, 2);
  map.mean.segment(kOrbitParameters, limbs) = limb_prior_.mean;
  map.root.block(kOrbitParameters, limb_block().first, limbs, limbs) = limb_prior_.root;
  const Block drift = drift_block(at, 0);
  for (Index term = 0; kOrbitParameters + limbs + term < size; ++term) {
    map.root(kOrbitParameters + limbs + term, drift.first + term) =
        wide_drift_sigma(1 + term % drift.size);
  }
  return map;
}

Likelihood PlanetFit::likelihood_of(Block block) const {
  const Matrix precision =
      Inverse(posterior_.covariance.block(block.first, block.first, block.size, block.size)).full();
  Likelihood own{precision - Matrix::Identity(block.size, block.size),
                 times(precision, Vector(posterior_.mean.segment(block.first, block.size)))};
  if (!replaced_) return own;
  // A mixture elsewhere can have widened this block beyond its prior. Where the data then seem to
  // say nothing, they must not pull either.
  const Eigensystem system(own.precision);
  const Eigen::ArrayXd strength = system.values.cwiseMax(0),
                       limit = 5 * (strength * (1 + strength)).sqrt();
  const Eigen::ArrayXd pull = times(system.vectors, own.info);
  const Matrix root = system.positive_root();
  return {
      t_times(root, root),
      t_times(system.vectors, Vector((strength < 1).select(pull.min(limit).max(-limit), pull)))};
}

void PlanetFit::replace(Block block, const Gaussian& posterior) {
  if (!posterior.mean.allFinite() || !posterior.covariance.allFinite()) return;
  replaced_ = true;
  const Matrix rows = posterior_.covariance.middleRows(block.first, block.size);
  const Matrix before = rows.middleCols(block.first, block.size);
  const Matrix follow = times(Inverse(before).full(), rows);
  posterior_.mean +=
      t_times(follow, Vector(posterior.mean - posterior_.mean.segment(block.first, block.size)));
  posterior_.covariance += t_times(follow, times(Matrix(posterior.covariance - before), follow));
}

void PlanetFit::keep_impact_positive() {
  const Vector normal = leader().orbit_prior.root.row(kImpactSquared).tail(2);
  const Vector pull = times(Matrix(posterior_.covariance.leftCols(2)), normal);
  const double sigma = std::sqrt(normal.dot(pull.head(2)));
  if (!(sigma > 0)) return;
  const double mean =
      leader().orbit_prior.mean[kImpactSquared] + normal.dot(posterior_.mean.head(2));
  const double edge = std::min(-mean / sigma, 3.0);  // further out the linear model is at fault
  const double lift = std::exp(-square(edge) / 2) * std::sqrt(2 / std::numbers::pi) /
                      std::erfc(edge / std::numbers::sqrt2);
  posterior_.mean += lift / sigma * pull;
  posterior_.covariance -= lift * (lift - edge) / square(sigma) * pull * pull.transpose();
}

}  // namespace ariel_fast::engine
