// Exact percentiles without sorting: count into buckets, then look only inside those that matter.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ariel_fast/runtime/view.hpp"

namespace ariel_fast::series {

struct Moments {
  double least, most, mean, deviation, skewness, kurtosis;
  bool whole;  ///< whether every value is an integer
};

/// Of at least one value. The skewness and excess kurtosis of equal values are 0.
Moments moments_of(std::span<const double> values);

/// Keeps its buffers from one call to the next.
class Percentiles {
 public:
  /// As NumPy interpolates them, for rising `percents`. NaN if the deviation is not finite.
  void find(std::span<const double> values, const Moments& moments, std::span<const int> percents,
            double* out);

 private:
  void gather(std::span<const double> values);

  struct Rank {
    std::uint32_t bucket, within;
  };
  std::vector<Rank> ranks_;
  std::vector<std::uint16_t> bucket_of_;
  std::vector<std::uint32_t> counts_, ends_, chosen_;
  std::vector<double> gathered_;
};

}  // namespace ariel_fast::series
