// Narrowing the priors on limb darkening, listed orbits and drift to what a batch shows.
#pragma once

#include "engine/batch/planet.hpp"

namespace ariel_fast::engine {

/// A planet with one of these flags learns from the batch, but does not teach it.
constexpr unsigned kDoubtful = kNoTransit | kPartialTransit | kGrazing | kNotConverged | kPoorFit;

/// Updates every planet's posterior, and writes what was learnt into `learnt`.
void refine_nuisance(std::vector<PlanetFit>& planets, const Population& known, Population& learnt,
                     const Execution& execution);

}  // namespace ariel_fast::engine
