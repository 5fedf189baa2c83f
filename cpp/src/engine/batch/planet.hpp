// The posterior of one planet's nuisance parameters, over all its visits.
#pragma once

#include "ariel_fast/engine/batch.hpp"
#include "engine/summary.hpp"

namespace ariel_fast::engine {

/// Some parameters that have a prior of their own.
struct Block {
  Index first = 0, size = 0;
};

/// Parameters are in units of their wide prior: the orbit's shape, the limb darkening, and for
/// each visit its mid-time and the drift of each sensor.
class PlanetFit {
 public:
  explicit PlanetFit(const Planet& planet);

  const std::vector<Summary>& visits() const { return visits_; }
  /// The visit whose priors on orbit and limb darkening all share.
  const Summary& leader() const { return visits_[leader_]; }
  const Layout& layout() const { return layout_; }
  const Prior& limb_prior() const { return limb_prior_; }
  const Gaussian& posterior() const { return posterior_; }
  unsigned flags() const { return flags_; }

  Block shape_block() const { return {0, 2}; }
  Block limb_block() const { return {2, layout_.limb_parameters}; }
  Block drift_block(Index visit, Index sensor) const;

  /// The visit's nuisance parameters, as its Summary has them, in terms of these.
  Prior nuisance_of(Index visit) const;

  /// What the data say of a block that still has its wide prior.
  Likelihood likelihood_of(Block block) const;
  /// Gives a block this posterior. The others follow through their correlation with it.
  void replace(Block block, const Gaussian& posterior);
  /// Cuts off the part of the posterior where impact² is negative.
  void keep_impact_positive();

 private:
  std::vector<Summary> visits_;
  Index leader_ = 0;
  Layout layout_;
  Prior limb_prior_;
  Indices first_of_visit_;  // and one more, for the end
  Gaussian posterior_;
  unsigned flags_ = 0;
  bool replaced_ = false;
};

}  // namespace ariel_fast::engine
