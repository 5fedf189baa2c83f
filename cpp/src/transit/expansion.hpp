// Many channels' flux from a few exact curves. At one time the hidden light is linear in the limb
// coefficients and, away from the contacts, smooth in the radius.
//
// A term is a Chebyshev degree in the radius times a shape. The shapes are the first channel's
// curve, and its change with each limb coefficient.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "ariel_fast/transit/model.hpp"

namespace ariel_fast::transit {

struct Channel {
  double radius;
  LimbDarkening limb;
  Index column;  ///< in the flux
};

class Expansion {
 public:
  static constexpr Index kNodes = 5;
  static constexpr Index kFewestChannels = 2 * kNodes + 1;
  static constexpr Index kMostTimes = 144;

  /// `channels` are at least kFewestChannels, of one law, by rising radius.
  explicit Expansion(std::span<const Channel> channels);
  Expansion(const Expansion&) = delete;

  /// Fills `flux` (times x channels), and returns the rows in which it may be over 5e-8 off.
  std::vector<Index> fill(std::span<const double> time, double exposure, const Orbit& orbit,
                          MatrixView<double> flux) const;

 private:
  LimbDarkening limb_;
  Index shapes_;
  std::array<double, kNodes> radii_;
  std::array<double, 5> reach_ = {};  // each shape's largest weight
  std::vector<double> storage_;
  MatrixView<double> basis_;  // terms x channels, in `storage_`
};

}  // namespace ariel_fast::transit
