// Finding the right minimum of the white fit, despite a strong drift or a wrong listed orbit.
#pragma once

#include "engine/visit/white_fit.hpp"

namespace ariel_fast::engine {

/// Sets the fit's solution, minima and flags. Returns whether any start gave a transit.
bool search_minimum(WhiteFit& fit, const Assumptions& assumptions);

}  // namespace ariel_fast::engine
