// A planet's depths with every nuisance parameter integrated out, and before any prior on spectra.
#pragma once

#include "engine/batch/planet.hpp"

namespace ariel_fast::engine {

/// The covariance of `value` is `diag(1 / weight) + shared' shared`.
struct Depths {
  Vector value;   ///< (channels), 0 in a dead channel
  Vector weight;  ///< (channels), 0 in a dead channel
  Matrix shared;  ///< (patterns, channels)
  unsigned flags = 0;
};

Depths depths_of(const PlanetFit& planet);

}  // namespace ariel_fast::engine
