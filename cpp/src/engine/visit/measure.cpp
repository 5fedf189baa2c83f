#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "ariel_fast/engine/visit.hpp"
#include "engine/visit/summarise.hpp"

namespace ariel_fast::engine {
namespace {

constexpr double kLeastSignificance = 6;  // sigmas; the search tries some thousand dips
constexpr double kClearlyRed = 8;         // in log odds
constexpr double kPoorFitInflation = 9;   // of the mean depth's variance
constexpr double kManyOutliers = 0.002;
constexpr const char* kNothingUsable =
    "no channel has enough points that vary around a positive level";

void require(bool holds, const char* message) {
  if (!holds) throw std::invalid_argument(message);
}

void check(const Curves& curves, const Assumptions& known) {
  const Index count = std::ssize(curves.time), channels = std::ssize(curves.wavelength);
  const auto fits = [&](const RealMatrix& table) {
    return rows(table) == count && cols(table) == channels;
  };
  require(fits(curves.flux),
          "flux must have one row for each time and one column for each wavelength");
  require(cols(curves.flux_err) == 0 || fits(curves.flux_err),
          "flux_err must have the shape of flux");
  require(curves.regressors.rows == 0 || curves.regressors.cols == count,
          "a regressor must have one value for each time");
  require(curves.regressors.rows <= kMostRegressors, "there can be at most 100 regressors");
  require(curves.foreground_err.rows == 0 || curves.foreground_err.cols == channels,
          "foreground_err must have one column for each wavelength");
  require(curves.exposure >= 0 && std::isfinite(curves.exposure),
          "the exposure must be a time in days");
  for (const auto& given :
       {known.period, known.mid_time, known.a_rs, known.impact, known.inclination}) {
    require(!given || (std::isfinite(given->value + given->sigma) && given->sigma >= 0),
            "an assumed value must be finite, with a sigma of zero or more");
  }
  require(!known.period || known.period->value > 0, "the period must be positive");
  require(!known.a_rs || known.a_rs->value > 1, "a_rs must be above 1");
  require(known.period || !(known.a_rs || known.inclination),
          "a_rs and inclination need the period");
  require(known.eccentricity >= 0 && known.eccentricity < 1 && std::isfinite(known.periastron),
          "the eccentricity must be from 0 to below 1");
  require(known.limb.empty() ||
              (known.limb.rows == channels && (known.limb.cols == 2 || known.limb.cols == 4)),
          "limb must have 2 or 4 coefficients for each wavelength");
  require(known.limb_sigma >= 0 && std::isfinite(known.limb_sigma) &&
              known.limb_scatter.value_or(0) >= 0,
          "the limb's sigma and scatter must be zero or more");
  for (const double chance : {known.uniform_chance, known.quadratic_chance}) {
    require(chance >= 0 && chance < 1, "a chance must be from 0 to below 1");
  }
  require(known.drift_degree >= 0 && known.drift_degree <= kHighestDriftDegree,
          "the drift's degree must be from 0 to 12");
}

// A visit up to its white fit. Only sensors with usable channels are held.
struct Visit {
  Visit(const Curves& curves, const Assumptions& assumptions, const Execution& execution)
      : layout(curves.wavelength, curves.sensor), rows(curves, assumptions.drift_degree) {
    for (Index at = 0; at < std::ssize(layout.sensors); ++at) {
      const Sensor& sensor = layout.sensors[at];
      SensorCurves gathered = gather_sensor(curves, rows, sensor, execution);
      if (!gathered.alive()) continue;
      Matrix terms = (1 - assumptions.uniform_chance) * typical_terms(sensor.wavelength);
      if (assumptions.quadratic_chance > 0) terms.bottomRows(2).setZero();
      if (!assumptions.limb.empty())
        terms = terms_of_coefficients(assumptions.limb, sensor.channels);
      require(terms.allFinite() && disc_flux(terms).minCoeff() > 0.3,
              "the limb darkening is not physical");
      const Vector weight = gathered.noise.cwiseAbs2().cwiseInverse();
      white_limbs.push_back(times(terms, weight) / weight.sum());
      limbs.push_back(std::move(terms));
      places.push_back(at);
      sensors.push_back(std::move(gathered));
    }
    require(!sensors.empty(), kNothingUsable);
  }

  WhiteFit fit(const Assumptions& assumptions) const {
    return fit_white(rows, sensors, white_limbs, assumptions);
  }

  Layout layout;
  Rows rows;
  Indices places;
  std::vector<SensorCurves> sensors;
  std::vector<Matrix> limbs;  // (4, channels)
  std::vector<Vector> white_limbs;
};

WhiteCurve white_curve(const Curves& curves, const Visit& visit, const WhiteFit& fit) {
  const std::vector<double> blank(curves.time.size(), std::nan(""));
  const WhiteSeries& series = fit.problem.curves[fit.leader];
  WhiteCurve out{blank,
                 blank,
                 blank,
                 series.noise,
                 fit.log_evidence,
                 visit.rows.origin + fit.solution.parameters[kMidTime],
                 fit.duration()};
  Matrix slopes;
  const Vector transit = transit_and_slopes(fit.problem, fit.solution.parameters, fit.leader,
                                            Purpose::kSearch, slopes);
  const Vector baseline = fitted_baseline(series, transit).array().exp();
  const double level = baseline.mean();
  for (Index row = 0; row < visit.rows.size(); ++row) {
    if (!(visit.sensors[fit.leader].row_weight[row] > 0)) continue;
    const Index to = visit.rows.source[row];
    out.white[to] = std::exp(series.values[row]) / level;
    out.model[to] = transit[row] * baseline[row] / level;
    out.transit[to] = transit[row];
  }
  return out;
}

// Takes each channel's given limb darkening out of its moments, leaving the sensor's mean.
void remove_given_limb(const Visit& visit, Index curve, const Shapes& shapes, double sigma,
                       Moments& moments, Summary& summary) {
  const Sensor& sensor = visit.layout.sensors[visit.places[curve]];
  const Vector& mean = visit.white_limbs[curve];
  const Matrix offsets = visit.limbs[curve].colwise() - mean;
  // The flux is linear in the terms, but for the division by the star's whole flux.
  const Vector rescale = disc_flux(mean)[0] * disc_flux(visit.limbs[curve]).cwiseInverse();
  const Matrix amplitudes = rescale.asDiagonal() * offsets.transpose();
  moments.coefficients.middleCols(kFirstLimbShape, kLimbTerms) -= amplitudes;
  moments.moments -= times(amplitudes, Matrix(shapes.gram.middleRows(kFirstLimbShape, kLimbTerms)));
  summary.limb_offsets(Eigen::all, sensor.channels) = offsets.topRows(2);

  const Index first = sensor.first_limb, orders = sensor.orders();
  summary.given_limb.mean(
      Indices{first, first + orders, first + 2 * orders, first + 2 * orders + 1}) = mean;
  for (Index at = 0; at < 2 * orders; ++at) {
    summary.given_limb.covariance(first + at, first + at) =
        square(sigma * std::pow(0.4, at % orders));
  }
}

// Data minus a model in which a channel has only its depth, level and slope, and its part of the
// modes, to itself. What the other shapes would explain stays visible.
void write_residuals(const Visit& visit, Index curve, const Shapes& shapes, const Moments& moments,
                     const Modes& modes, MatrixView<float> out) {
  const Sensor& sensor = visit.layout.sensors[visit.places[curve]];
  const Matrix smooth =
      times(Matrix(modes.profiles * modes.share.asDiagonal()), moments.coefficients);
  Matrix rough = moments.coefficients - t_times(modes.profiles, smooth);
  Indices own = index_range(kFirstDriftShape + shapes.drift_terms, visit.rows.regressors());
  own.insert(own.end(), {kDepthShape, kLevelShape});
  if (shapes.drift_terms > 0) own.push_back(kFirstDriftShape);
  const Matrix along = times(rough, Matrix(shapes.gram(Eigen::all, own)));
  rough(Eigen::all, own) -= times(along, Inverse(shapes.gram(own, own)).full());
  for (Index at = 0; at < rough.rows(); ++at) {
    const Vector unexplained = t_times(shapes.over_time, Vector(rough.row(at)));
    for (Index row = 0; row < visit.rows.size(); ++row) {
      out(visit.rows.source[row], sensor.channels[at]) =
          visit.sensors[curve].values(at, row) + static_cast<float>(unexplained[row]);
    }
  }
}

Summary begin_summary(const Curves& curves, const Assumptions& assumptions, const Visit& visit,
                      const WhiteFit& fit) {
  const Index channels = visit.layout.channels, limbs = visit.layout.limb_parameters;
  Summary summary;
  summary.wavelength = Eigen::Map<const Vector>(curves.wavelength.data(), channels);
  summary.sensor = Vector::Zero(channels);
  std::ranges::copy(curves.sensor, summary.sensor.begin());
  summary.orbit = fit.solution.parameters.head(kOrbitParameters);
  summary.orbit_prior = {fit.solution.prior.mean.head(kOrbitParameters),
                         fit.solution.prior.root.topLeftCorner(kOrbitParameters, kOrbitParameters)};
  summary.limb_offsets = Matrix::Zero(2, channels);
  if (!assumptions.limb.empty())
    summary.given_limb = {Vector::Zero(limbs), Matrix::Zero(limbs, limbs)};
  Summary::Figures& figures = summary.figures;
  figures.frame = fit.problem.frame;
  figures.origin = visit.rows.origin;
  figures.drift_terms = static_cast<double>(visit.rows.drift_terms);
  figures.period_known = assumptions.period.has_value();
  figures.listed = assumptions.listed && !(fit.flags & kOrbitMismatch);
  figures.uniform_chance = assumptions.uniform_chance;
  figures.quadratic_chance = assumptions.quadratic_chance;
  figures.temperature = assumptions.temperature.value_or(std::nan(""));
  figures.white_depth = square(fit.radius(fit.leader));
  return summary;
}

}  // namespace

VisitSummary measure_visit(const Curves& curves, const Assumptions& assumptions,
                           const Execution& execution, WhiteCurve* white,
                           MatrixView<float> residuals) {
  check(curves, assumptions);
  require(residuals.empty() ||
              (residuals.rows == rows(curves.flux) && residuals.cols == cols(curves.flux)),
          "residuals must have the shape of flux");
  Visit visit(curves, assumptions, execution);
  const WhiteFit fit = visit.fit(assumptions);
  if (white) *white = white_curve(curves, visit, fit);
  for (Index row = 0; row < residuals.rows; ++row) {
    for (Index col = 0; col < residuals.cols; ++col) residuals(row, col) = std::nanf("");
  }

  Summary summary = begin_summary(curves, assumptions, visit, fit);
  Summary::Figures& figures = summary.figures;
  unsigned flags = fit.flags;
  double edge_inflation = 1;  // minima differ mostly in where they put the short ingress and egress
  std::vector<MeasuredSensor> measured;
  for (Index curve = 0; curve < std::ssize(visit.sensors); ++curve) {
    SensorCurves& sensor = visit.sensors[curve];
    const Shapes shapes(fit, curve, sensor.row_weight);
    Moments moments = reduce_channels(sensor, shapes, execution);
    if (!moments.variance.array().isFinite().any()) continue;
    if (!assumptions.limb.empty()) {
      remove_given_limb(visit, curve, shapes, assumptions.limb_sigma, moments, summary);
    }
    Modes modes = split_modes(visit.rows, visit.layout.sensors[visit.places[curve]], shapes,
                              sensor.values, moments, assumptions, execution);
    if (!residuals.empty()) write_residuals(visit, curve, shapes, moments, modes, residuals);

    const double inflation = red_inflation(visit.rows.time, modes.white_noise, fit.duration());
    const bool clearly_red = modes.white_noise.log_odds > kClearlyRed;
    if (clearly_red || modes.rough_is_red) flags |= kRedNoise;
    if (clearly_red && inflation > kPoorFitInflation) flags |= kPoorFit;
    figures.outliers = std::max(figures.outliers, moments.outliers);
    figures.significance = std::hypot(figures.significance, transit_significance(shapes, modes));
    if (curve == fit.leader || measured.empty()) {
      figures.reduced_chi2 = modes.reduced_chi2;
      figures.white_rms = modes.white_rms;
      figures.red_noise = std::sqrt(inflation);
      edge_inflation = red_inflation(visit.rows.time, modes.white_noise, fit.duration() / 30);
    }
    measured.push_back({curve, visit.places[curve], std::move(modes), std::move(sensor.level)});
  }
  require(!measured.empty(), kNothingUsable);
  const double depth_variance = fit.nonlinear_variance + rival_variance(fit, edge_inflation);
  // A slow edge of some vast transit can stand in for a drift, but then its depth is unbounded.
  const bool vague = 9 * depth_variance > square(figures.white_depth);
  const bool has_transit = figures.significance > (vague ? 3 : 1) * kLeastSignificance;
  summarise(curves, visit.layout, fit, depth_variance, measured, summary);
  if (!has_transit) flags = kNoTransit;
  // Where nothing was searched for, even a faint depth is a measurement.
  const bool foretold = assumptions.mid_time && assumptions.a_rs && !assumptions.listed;
  if (!has_transit && !foretold) forget_transit(summary);
  if (figures.outliers > kManyOutliers) flags |= kOutliers;
  if (!summary.variance.allFinite()) flags |= kDeadChannels;
  figures.flags = flags;
  require(summary.nuisance.precision.allFinite() && summary.nuisance.info.allFinite() &&
              summary.mode_depth.allFinite() && summary.mode_covariance.allFinite() &&
              summary.depth.allFinite(),
          "the light curves cannot be fitted with a transit");
  return pack(std::move(summary));
}

WhiteCurve fit_white_curve(const Curves& curves, const Assumptions& assumptions,
                           const Execution& execution) {
  check(curves, assumptions);
  const Visit visit(curves, assumptions, execution);
  return white_curve(curves, visit, visit.fit(assumptions));
}

}  // namespace ariel_fast::engine
