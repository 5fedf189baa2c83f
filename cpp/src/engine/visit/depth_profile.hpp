// The posterior of the depth where it is far from Gaussian: in a grazing, cut-off or faint transit.
#pragma once

#include "engine/visit/white_model.hpp"

namespace ariel_fast::engine {

struct DepthProfile {
  double excess_variance = 0;  ///< the mean square distance from the fit, minus its linear variance
  Vector better;               ///< empty, or parameters that fit clearly better
};

/// Whether the transit is faint, or might graze.
bool may_be_skewed(const WhiteSolution& fit, Index curve);

/// Walks one curve's radius both ways, refits the rest, and integrates with a prior that is flat in
/// its logarithm.
DepthProfile profile_depth(const WhiteProblem& problem, const WhiteSolution& fit, Index curve);

}  // namespace ariel_fast::engine
