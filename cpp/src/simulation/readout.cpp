#include "ariel_fast/simulation/readout.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "runtime/vectorised.hpp"
#include "simulation/noise.hpp"

namespace ariel_fast {
namespace {

ARIEL_FAST_VECTORISED void read_pixel(const Scene& scene, const Detector detector, Index pixel,
                                      std::uint64_t key, std::uint16_t* reads) {
  const Index column = pixel % scene.light.rows, stride = scene.pointing.row_stride;
  const float *light = &scene.light(column, 0), *pointing = scene.pointing.data;
  const float* drift = detector.drift.data();
  const float glow = scene.glow[pixel], droop = detector.droop[pixel];
  const float colour = detector.colour[column], noise = detector.noise;
  const float read_variance = detector.read_noise[pixel] * detector.read_noise[pixel] + 1e-6f;
  const float adc_gain = detector.adc_gain, pedestal = 0.5f - adc_gain * detector.adc_offset;
  const float early_share = detector.early_share;
  float image[kImageShapes];
  std::copy_n(&scene.image(pixel, 0), kImageShapes, image);
  const int pairs = static_cast<int>(scene.light.cols);
#pragma omp simd simdlen(16)
  for (int k = 0; k < pairs; ++k) {
    float star = 0;
#pragma GCC unroll 6
    for (Index s = 0; s < kImageShapes; ++s) star += image[s] * pointing[s * stride + k];
    const float charge = (star > 0 ? star : 0) * light[k] + glow;
    const float early = early_share * charge, late = early + charge;
    // The photons of the early read are still there at the late one.
    const float early_spread = std::sqrt(early + read_variance), kept = early / early_spread;
    const float late_spread = std::sqrt(late + read_variance - kept * kept);
    const auto [first, second] = simulation::normal_pair(key, k);
    const float gain = adc_gain * (1 + drift[k] * colour);
    const auto digitise = [&](float held) {
      const float level = held * (1 - droop * held) * gain + pedestal;
      const float floored = level > 0 ? level : 0;
      return static_cast<std::uint16_t>(static_cast<int>(floored < 65535 ? floored : 65535));
    };
    reads[2 * Index{k}] = digitise(early + noise * early_spread * first);
    reads[2 * Index{k} + 1] = digitise(late + noise * (kept * first + late_spread * second));
  }
}

}  // namespace

void read_out(const Scene& scene, const Detector& detector, std::uint64_t seed,
              MatrixView<std::uint16_t> reads, const Execution& execution) {
  const Index pixels = scene.image.rows, pairs = scene.light.cols, columns = scene.light.rows;
  if (scene.image.cols != kImageShapes || scene.pointing.rows != kImageShapes ||
      scene.pointing.cols != pairs || columns == 0 || std::ssize(scene.glow) != pixels ||
      std::ssize(detector.read_noise) != pixels || std::ssize(detector.droop) != pixels ||
      std::ssize(detector.drift) != pairs || std::ssize(detector.colour) != columns ||
      reads.rows != pixels || reads.cols != 2 * pairs || pairs > Index{1} << 30) {
    throw std::invalid_argument("the scene, the detector and the reads differ in shape");
  }
  constexpr Index kPixelsEach = 16;
  parallel_for((pixels + kPixelsEach - 1) / kPixelsEach, execution, [&](Index item) {
    for (Index p = item * kPixelsEach; p < std::min(pixels, (item + 1) * kPixelsEach); ++p) {
      read_pixel(scene, detector, p, simulation::stream_key(seed, p), &reads(p, 0));
    }
  });
}

}  // namespace ariel_fast
