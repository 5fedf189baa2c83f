#include "engine/visit/summarise.hpp"

#include <cmath>

#include "engine/visit/separable.hpp"

namespace ariel_fast::engine {
namespace {

// The joint likelihood of a sensor's mode depths, the errors of g, and its nuisance parameters:
// orbit, limb, f.
Likelihood assemble(const Sensor& sensor, const Modes& modes, const WhiteFit& fit, Index curve) {
  const Index count = modes.profiles.rows(), terms = fit.problem.rows.drift_terms;
  const Index orders = sensor.orders(), orbit = 2 * count, limb = orbit + kOrbitParameters;
  const Index drift = limb + sensor.limb_parameters(), size = drift + terms;
  const Matrix orbit_root = fit.solution.prior.root.topRows(kOrbitParameters);
  const SeparableDrift separable = separate_drift(modes, terms, orbit_root);
  const Vector fitted_limb = limb_terms(fit.problem, fit.solution.parameters, curve);

  Likelihood joint{Matrix::Zero(size, size), Vector::Zero(size)};
  joint.precision.diagonal().head(orbit).setOnes();  // for a depth this is flat, but not singular
  for (Index mode = 0; mode < count; ++mode) {
    Matrix gram = modes.likelihoods[mode].precision, moments = modes.likelihoods[mode].info;
    Matrix share = Matrix::Zero(gram.rows(), size);
    share(kDepthShape, mode) = 1;
    for (const Index term : {0, 1}) {
      share.row(kFirstLimbShape + term).segment(limb + term * orders, orders) =
          modes.overlap.row(mode);
    }
    if (mode == 0) {
      share.block(0, orbit, kOrbitParameters, kOrbitParameters).setIdentity();
      share.block(kFirstLimbShape + 2, limb + 2 * orders, 2, 2).setIdentity();
      moments += times(Matrix(gram.middleCols(kFirstLimbShape, kLimbTerms)), fitted_limb);
    }
    for (Index term = 0; term < terms; ++term) {
      const Index at = kFirstDriftShape + term;
      share(at, drift + term) = separable.g[mode];
      share.row(at).segment(count, count) = separable.shape[term] * separable.spread.col(mode);
      absorb(gram, moments, at, separable.remainder(mode, term));
    }
    joint.precision += t_times(share, times(gram, share));
    joint.info += t_times(share, Vector(moments.col(0)));
  }
  return joint;
}

// Where a sensor's nuisance parameters stand among the visit's.
Indices nuisance_places(const Layout& layout, Index sensor, Index terms) {
  const Sensor& own = layout.sensors[sensor];
  Indices places = index_range(0, kOrbitParameters);
  for (const Indices& more :
       {index_range(kOrbitParameters + own.first_limb, own.limb_parameters()),
        index_range(kOrbitParameters + layout.limb_parameters + sensor * terms, terms)}) {
    places.insert(places.end(), more.begin(), more.end());
  }
  return places;
}

// (patterns, modes): a foreground that is wrong by some share of the flux scales the depth by it.
Matrix foreground_errors(const Curves& curves, const Sensor& sensor,
                         const MeasuredSensor& measured) {
  const Modes& modes = measured.modes;
  Matrix shares = Matrix::Zero(curves.foreground_err.rows, modes.share.size());
  for (Index pattern = 0; pattern < shares.rows(); ++pattern) {
    for (Index at = 0; at < shares.cols(); ++at) {
      const double share = curves.foreground_err(pattern, sensor.channels[at]) / measured.level[at];
      if (std::isfinite(share)) shares(pattern, at) = share * modes.share[at];
    }
  }
  return times_t(shares, modes.profiles);
}

}  // namespace

double transit_significance(const Shapes& shapes, const Modes& modes) {
  // The depth's shape is nearly the transit's own, and this much of it is in the fit already.
  const Vector dip = 1 - shapes.transit.array().inverse();
  const double fitted =
      dip.dot(shapes.dual.col(kDepthShape)) / shapes.gram(kDepthShape, kDepthShape);
  const Likelihood& white = modes.likelihoods[0];
  // Twice the log evidence with and without the transit, each under the drift that suits it best.
  double with = -std::numeric_limits<double>::infinity(), without = with;
  for (const double fall : {0.3, 0.7, 1.3}) {
    Matrix gram = white.precision, moments = white.info + fitted * white.precision.col(kDepthShape);
    double drift = 0;
    for (Index degree = 0; degree <= shapes.drift_terms; ++degree) {
      const double variance = square(wide_drift_sigma(degree) * std::pow(fall, degree - 1) / 3);
      if (degree > 0) drift += 2 * absorb(gram, moments, kFirstDriftShape + degree - 1, variance);
      const double depth = std::max(moments(kDepthShape, 0), 0.0);
      without = std::max(without, drift);
      with = std::max(with, drift + square(depth) / gram(kDepthShape, kDepthShape));
    }
  }
  return with > without ? std::sqrt(with - without) : 0;
}

void summarise(const Curves& curves, const Layout& layout, const WhiteFit& fit,
               double depth_variance, const std::vector<MeasuredSensor>& measured,
               Summary& summary) {
  const Index terms = fit.problem.rows.drift_terms, patterns = curves.foreground_err.rows;
  const Index size = kOrbitParameters + layout.limb_parameters + terms * std::ssize(layout.sensors);
  Index total = 0;
  for (const MeasuredSensor& each : measured) total += each.modes.profiles.rows();
  summary.depth = Vector::Zero(layout.channels);
  summary.variance = Vector::Constant(layout.channels, std::numeric_limits<double>::infinity());
  summary.modes = Matrix::Zero(total, layout.channels);
  summary.mode_depth.resize(total);
  summary.mode_slopes = Matrix::Zero(total, size);
  summary.mode_covariance = Matrix::Zero(total, total);
  summary.nuisance = {Matrix::Zero(size, size), Vector::Zero(size)};
  Matrix scale_errors = Matrix::Zero(patterns + 1, total);
  const double nonlinear = std::sqrt(depth_variance) / square(fit.radius(fit.leader));

  Index first = 0;
  for (const MeasuredSensor& each : measured) {
    const Sensor& sensor = layout.sensors[each.sensor];
    const Modes& modes = each.modes;
    const Index count = modes.profiles.rows(), own = 2 * count;
    const Likelihood joint = assemble(sensor, modes, fit, each.curve);
    const Index shared = joint.info.size() - own;
    const Matrix inverse = Inverse(joint.precision.topLeftCorner(own, own)).full();
    const Matrix coupling = joint.precision.topRightCorner(own, shared);
    const Matrix slopes = -times(inverse, coupling);
    const Vector centre = times(inverse, Vector(joint.info.head(own)));

    const Indices places = nuisance_places(layout, each.sensor, terms);
    const Indices these = index_range(first, count);
    summary.nuisance.precision(places, places) +=
        joint.precision.bottomRightCorner(shared, shared) + t_times(coupling, slopes);
    summary.nuisance.info(places) += joint.info.tail(shared) - t_times(coupling, centre);
    summary.mode_slopes(these, places) = slopes.topRows(count);
    summary.mode_depth.segment(first, count) = centre.head(count);

    // Independent errors of the channels reach the modes too, and must not be counted twice.
    // A lone channel has no rough part to measure them by.
    Vector variance = modes.rough_variance;
    if ((modes.share.array() > 0).count() == 1) variance *= inverse(0, 0) / variance.minCoeff();
    summary.mode_covariance.block(first, first, count, count) =
        inverse.topLeftCorner(count, count) -
        Matrix::Identity(count, count) / variance.cwiseInverse().sum();
    const double white_depth = square(fit.radius(each.curve));
    for (Index at = 0; at < variance.size(); ++at) {
      const Index channel = sensor.channels[at];
      summary.depth[channel] = white_depth + modes.rough_depth[at];
      summary.variance[channel] = variance[at];
      summary.modes.col(channel).segment(first, count) = modes.profiles.col(at);
      summary.limb_offsets.col(channel) += modes.rough_limb.col(at);
    }
    scale_errors.block(0, first, patterns, count) =
        white_depth * foreground_errors(curves, sensor, each);
    scale_errors(patterns, first) = white_depth * nonlinear;
    first += count;
  }
  summary.mode_covariance += t_times(scale_errors, scale_errors);
}

void forget_transit(Summary& summary) {
  constexpr double kAnyDepth = 0.02, kAnyFeature = 1e-3;
  summary.nuisance.precision.setZero();
  summary.nuisance.info.setZero();
  summary.depth.setZero();
  summary.variance.array() += square(kAnyFeature);
  summary.modes = Matrix::Ones(1, summary.depth.size());
  summary.mode_depth = Vector::Zero(1);
  summary.mode_slopes = Matrix::Zero(1, summary.nuisance.info.size());
  summary.mode_covariance = Matrix::Constant(1, 1, square(kAnyDepth));
}

}  // namespace ariel_fast::engine
