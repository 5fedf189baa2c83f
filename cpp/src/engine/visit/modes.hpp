// A sensor's channels, split into a few modes that are smooth in wavelength and the rough rest.
// Whatever channels share (orbit, limb darkening, drift, jitter) lies in the modes alone.
#pragma once

#include "engine/visit/red_noise.hpp"

namespace ariel_fast::engine {

struct Modes {
  /// (modes, channels): orthogonal under `share`, each with an rms of 1. The first is constant.
  Matrix profiles;
  Vector share;  ///< (channels) weights that sum to 1
  /// (modes, orders): how much of each of the sensor's polynomials lies in each mode.
  Matrix overlap;
  /// Of each mode's amplitude of each shape, with level and regressors integrated out.
  std::vector<Likelihood> likelihoods;

  Vector rough_depth;     ///< (channels)
  Vector rough_variance;  ///< (channels) of a depth, were the modes known; infinite if dead
  Matrix rough_limb;      ///< (2, channels) each channel's own part of u1 and u2

  NoiseModel white_noise;  ///< of the first mode, in units of what independent channels would give
  bool rough_is_red = false;
  double white_rms = 0;
  double reduced_chi2 = 0;  ///< of the first mode
};

/// `residuals` and `moments` are those of `reduce_channels`; some channel must be alive.
Modes split_modes(const Rows& rows, const Sensor& sensor, const Shapes& shapes,
                  const Samples& residuals, Moments moments, const Assumptions& assumptions,
                  const Execution& execution);

}  // namespace ariel_fast::engine
