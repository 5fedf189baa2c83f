#include "engine/orbit.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ariel_fast::engine {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

// The speed across the sky at mid-time, over that of a circular orbit.
double haste(const OrbitFrame& frame) {
  return std::sqrt(1 - square(frame.eccentricity)) / frame.nearness();
}

}  // namespace

OrbitFrame OrbitFrame::of(const Assumptions& assumptions, double span) {
  const double nominal = std::exp2(std::ceil(std::log2(std::max(4.0, 8 * span))));
  return {assumptions.period ? assumptions.period->value : nominal, assumptions.eccentricity,
          assumptions.periastron};
}

double OrbitFrame::speed_squared(double a_rs) const { return square(kTurn * a_rs / period); }

double OrbitFrame::a_rs(double speed_squared) const {
  return std::sqrt(speed_squared) * period / kTurn;
}

double OrbitFrame::nearness() const {
  return (1 - square(eccentricity)) / (1 + eccentricity * std::sin(periastron));
}

Orbit OrbitFrame::orbit(const Vector& parameters) const {
  const double impact = std::sqrt(std::max(parameters[kImpactSquared], 0.0));
  return {parameters[kMidTime], period,    a_rs(parameters[kSpeedSquared]), impact,
          eccentricity,         periastron};
}

double OrbitFrame::duration(const Vector& parameters, double radius_ratio) const {
  const double impact = std::max(parameters[kImpactSquared], 0.0);
  const double distance = a_rs(parameters[kSpeedSquared]) * nearness();
  const double sine = (square(1 + radius_ratio) - impact) / (square(distance) - impact);
  return 2 * period / kTurn * std::asin(std::sqrt(std::clamp(sine, 0.0, 1.0))) * nearness() /
         haste(*this);
}

double OrbitFrame::speed_squared(double duration, double impact_squared,
                                 double radius_ratio) const {
  return (square(1 + radius_ratio) - impact_squared) / square(haste(*this) * duration / 2);
}

Prior orbit_prior(const Assumptions& known, const OrbitFrame& frame, double origin,
                  const Vector& start) {
  constexpr double kAnyTime = 0.3, kAnySpeed = 2, kUsualImpact = 0.3, kAnyImpact = 0.35;
  Prior prior{start, Matrix::Zero(kOrbitParameters, kOrbitParameters)};
  prior.root(kMidTime, kMidTime) = known.mid_time ? known.mid_time->sigma : kAnyTime;
  if (known.mid_time) prior.mean[kMidTime] = known.mid_time->value - origin;

  double speed_spread = kAnySpeed;
  if (known.a_rs && known.period) {
    prior.mean[kSpeedSquared] = frame.speed_squared(known.a_rs->value);
    speed_spread = 2 * std::hypot(known.a_rs->sigma / known.a_rs->value,
                                  known.period->sigma / known.period->value);
  }
  prior.root(kSpeedSquared, kSpeedSquared) = speed_spread * prior.mean[kSpeedSquared];

  std::optional<Estimate> impact = known.impact;
  if (!impact && known.inclination && known.period) {
    // At a given inclination, impact² is proportional to speed².
    const double distance = frame.a_rs(prior.mean[kSpeedSquared]) * frame.nearness();
    impact = {distance * std::cos(known.inclination->value), distance * known.inclination->sigma};
    prior.root(kImpactSquared, kSpeedSquared) = speed_spread * square(impact->value);
  }
  prior.mean[kImpactSquared] =
      impact ? square(impact->value) + square(impact->sigma) : kUsualImpact;
  prior.root(kImpactSquared, kImpactSquared) =
      impact ? impact->sigma * std::hypot(2 * impact->value, std::sqrt(2.0) * impact->sigma)
             : kAnyImpact;
  return prior;
}

}  // namespace ariel_fast::engine
