// From each sensor's modes to the visit's Summary.
#pragma once

#include "engine/summary.hpp"
#include "engine/visit/modes.hpp"

namespace ariel_fast::engine {

struct MeasuredSensor {
  Index curve = 0;   ///< its place in the white fit
  Index sensor = 0;  ///< its place in the Layout
  Modes modes;
  Vector level;  ///< (channels) the star's flux
};

/// The white transit's depth in sigmas, beside any likely drift.
double transit_significance(const Shapes& shapes, const Modes& modes);

/// Fills in the depths and the nuisance likelihood. `depth_variance` is what the white depth has
/// beyond the linear model's.
void summarise(const Curves& curves, const Layout& layout, const WhiteFit& fit,
               double depth_variance, const std::vector<MeasuredSensor>& measured,
               Summary& summary);

/// Forgets all that a visit without a transit seemed to say: the planet may have been in front of
/// the star throughout, or never.
void forget_transit(Summary& summary);

}  // namespace ariel_fast::engine
