// The fitted orbit, limb darkening and figures of a planet, as a Spectrum reports them.
#pragma once

#include "engine/batch/planet.hpp"

namespace ariel_fast::engine {

void describe(const PlanetFit& planet, Spectrum& spectrum);

}  // namespace ariel_fast::engine
