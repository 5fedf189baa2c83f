// A simulated detector: from the light that falls on it to its raw 16-bit reads.
#pragma once

#include <cstdint>
#include <span>

#include "ariel_fast/runtime/parallel.hpp"

namespace ariel_fast {

/// The image is a sum of this many fixed shapes, whose weights follow the pointing.
constexpr Index kImageShapes = 6;

/// Charges are in electrons between the two reads of a pair. All rows are contiguous.
/// Pixel p lies in column p % light.rows.
struct Scene {
  MatrixView<const float> image;     ///< pixels x kImageShapes, the flat field included
  MatrixView<const float> pointing;  ///< kImageShapes x pairs
  MatrixView<const float> light;     ///< columns x pairs: the star's relative flux
  std::span<const float> glow;       ///< pixels: foreground and dark current
};

struct Detector {
  std::span<const float> read_noise;   ///< pixels
  std::span<const float> droop;        ///< pixels: a charge q reads as q (1 - droop q)
  std::span<const float> drift;        ///< pairs: reads are multiplied by 1 + drift * colour
  std::span<const float> colour;       ///< columns
  float early_share = 0;               ///< of a pair's charge, already there at its first read
  float noise = 1;                     ///< scales photon and read noise, which are Gaussian
  float adc_gain = 1, adc_offset = 0;  ///< charge = read / adc_gain + adc_offset
};

/// Fills `reads`, pixels x (2 pairs), with early and late reads in turn. The noise depends only on
/// the seed, the pixel and the pair.
void read_out(const Scene& scene, const Detector& detector, std::uint64_t seed,
              MatrixView<std::uint16_t> reads, const Execution& execution = {});

}  // namespace ariel_fast
