// Gaussian noise from a counter, without state or library calls, so that loops over it vectorise.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace ariel_fast::simulation {

/// The output function of SplitMix64 (Steele, Lea and Flood 2014).
inline std::uint64_t stream_key(std::uint64_t seed, std::uint64_t stream) {
  std::uint64_t x = seed + (stream + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

/// The finaliser of MurmurHash3 (Appleby, public domain).
inline std::uint32_t scramble(std::uint32_t x) {
  x = (x ^ x >> 16) * 0x85ebca6bu;
  x = (x ^ x >> 13) * 0xc2b2ae35u;
  return x ^ x >> 16;
}

struct NormalPair {
  float first, second;
};

/// Two independent unit normals, by Box and Muller's method, good to about 1e-5.
inline NormalPair normal_pair(std::uint64_t key, std::uint32_t counter) {
  // Each half of the key enters at another round, so no stream is a shifted copy of another.
  const std::uint32_t state =
      scramble(counter + static_cast<std::uint32_t>(key)) ^ static_cast<std::uint32_t>(key >> 32);
  const std::uint32_t for_radius = scramble(state), for_angle = scramble(state + 0x9e3779b9u);

  // Split a uniform number into a power of two and a factor between 0.707 and 1.414.
  const float uniform = (static_cast<std::int32_t>(for_radius >> 1) + 0.5f) * 0x1p-31f;
  const auto bits = std::bit_cast<std::int32_t>(uniform);
  const std::int32_t power = (bits - 0x3f3504f3) >> 23;
  const float factor = std::bit_cast<float>(bits - power * (1 << 23));
  const float t = (factor - 1) / (factor + 1), t2 = t * t;
  const float logarithm =
      power * std::numbers::ln2_v<float> + t * (2 + t2 * (2.f / 3 + t2 * (2.f / 5)));
  const float radius = std::sqrt(-2 * logarithm);

  // Half of the angle lies within a quarter turn of zero, where short series do.
  const float x = static_cast<std::int32_t>(for_angle) * (std::numbers::pi_v<float> * 0x1p-32f);
  const float x2 = x * x;
  const float sine =
      x * (1 + x2 * (-1.f / 6 + x2 * (1.f / 120 + x2 * (-1.f / 5040 + x2 * (1.f / 362880)))));
  const float cosine =
      1 + x2 * (-0.5f + x2 * (1.f / 24 + x2 * (-1.f / 720 + x2 * (1.f / 40320 - x2 * 2.7e-7f))));
  return {radius * 2 * sine * cosine, radius * (cosine - sine) * (cosine + sine)};
}

}  // namespace ariel_fast::simulation
