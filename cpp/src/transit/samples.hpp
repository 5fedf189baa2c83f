// A batch of instants, passed from the orbit to the occultation while it is in the nearest cache.
#pragma once

#include "ariel_fast/transit/model.hpp"

namespace ariel_fast::transit {

constexpr Index kLanes = 8;
constexpr Index kMostSlopes = kByLimb + 4 + 2;

/// Its user writes `phase`, `radius` and `count`; the kernels write the rest.
struct alignas(64) Samples {
  static constexpr Index kCapacity = 256;
  using Row = double[kCapacity];

  Row phase;  ///< mean anomaly since conjunction, in radians

  Row separation_squared;
  Row by_phase, by_a_rs, by_impact_squared;  ///< derivatives of `separation_squared`
  Row by_eccentricity, by_periastron;        ///< the same, and only for an eccentric orbit

  Row dip;                               ///< the share of the star's light that is hidden
  Row by_radius, by_separation_squared;  ///< derivatives of the flux, which is 1 - dip
  Row by_limb[4];

  double radius;    ///< the planet's
  Index count = 0;  ///< a multiple of kLanes
};

}  // namespace ariel_fast::transit
