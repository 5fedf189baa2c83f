#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "ariel_fast/calibration/reads.hpp"
#include "runtime/vectorised.hpp"

namespace ariel_fast::calibration {
namespace {

constexpr Index kPixelsPerItem = 32;  // one cache line of a frame
constexpr std::int32_t kTopOfRange = 65535;
constexpr Index kNeighbours = 7;  // the pair itself included
// Gaussian noise has this standard deviation for each unit of mean step from pair to pair.
constexpr double kSigmaPerStep = 0.886226925452758;

/// Late minus early for each pair. Returns the number of saturated pairs.
template <class T>
ARIEL_FAST_VECTORISED std::int32_t subtract_reads(const std::uint16_t* reads, Index pairs,
                                                  const Response& response, T* signal) {
  std::array<T, 6> e, l;
  std::copy(response.early.begin(), response.early.end(), e.begin());
  std::copy(response.late.begin(), response.late.end(), l.begin());
  const T constant = static_cast<T>(response.late[0] - response.early[0]);
  constexpr int early_shift = std::endian::native == std::endian::little ? 0 : 16;
  std::int32_t saturated = 0;
  for (Index k = 0; k < pairs; ++k) {
    std::uint32_t both;  // one load and two masks are cheaper than de-interleaving
    std::memcpy(&both, reads + 2 * k, sizeof both);
    const auto late = static_cast<std::int32_t>(both >> (16 - early_shift) & 0xffff);
    const auto u = static_cast<T>(static_cast<std::int32_t>(both >> early_shift & 0xffff));
    const auto v = static_cast<T>(late);
    saturated += late == kTopOfRange;
    signal[k] = (constant - u * (e[1] + u * (e[2] + u * (e[3] + u * (e[4] + u * e[5]))))) +
                v * (l[1] + v * (l[2] + v * (l[3] + v * (l[4] + v * l[5]))));
  }
  return saturated;
}

struct Steps {
  double mean;
  double largest;
};

/// The sizes of the steps from each pair to the next.
template <class T>
ARIEL_FAST_VECTORISED Steps measure_steps(const T* signal, Index pairs) {
  constexpr Index lanes = 32;  // several vectors, so that the additions overlap
  T sums[lanes] = {}, peaks[lanes] = {};
  const auto add = [&](Index first, Index lane) {
    const T step = std::abs(signal[first + lane + 1] - signal[first + lane]);
    sums[lane] += step;
    peaks[lane] = peaks[lane] > step ? peaks[lane] : step;
  };
  Index first = 0;
  for (; first + lanes < pairs; first += lanes) {
#pragma omp simd
    for (Index lane = 0; lane < lanes; ++lane) add(first, lane);
  }
  for (Index lane = 0; first + lane + 1 < pairs; ++lane) add(first, lane);
  Steps steps{0, 0};
  for (Index lane = 0; lane < lanes; ++lane) {
    steps.mean += sums[lane];
    steps.largest = std::max<double>(steps.largest, peaks[lane]);
  }
  steps.mean /= static_cast<double>(pairs - 1);
  return steps;
}

/// Replaces the pairs that are more than `limit` above their neighbours' median.
template <class T>
std::int32_t replace_spikes(T* signal, Index pairs, T limit) {
  std::int32_t replaced = 0;
  for (Index k = 0; k < pairs; ++k) {
    // A spike is well above the pair before it, which has been cleaned already.
    if (k > 0 && !(signal[k] - signal[k - 1] > limit / 2)) continue;
    std::array<T, kNeighbours> near;
    const Index first = std::clamp<Index>(k - kNeighbours / 2, 0, pairs - kNeighbours);
    std::copy_n(signal + first, kNeighbours, near.begin());
    std::nth_element(near.begin(), near.begin() + kNeighbours / 2, near.end());
    if (const T median = near[kNeighbours / 2]; signal[k] - median > limit) {
      signal[k] = median;
      ++replaced;
    }
  }
  return replaced;
}

/// `resolution`, the worth of one raw count, keeps a noiseless pixel from having no scatter.
template <class T>
std::int32_t reject_cosmic_rays(T* signal, Index pairs, double sigmas, double resolution) {
  if (sigmas == 0 || pairs < kNeighbours) return 0;
  std::int32_t replaced = 0;
  // A strong hit inflates the scatter and can hide a weak one, so look again after each find.
  for (int round = 0; round < 3; ++round) {
    const Steps steps = measure_steps(signal, pairs);
    const double limit = sigmas * std::max(kSigmaPerStep * steps.mean, resolution);
    if (!(steps.largest > limit)) break;  // nearly every pixel, and any with NaN
    const std::int32_t found = replace_spikes(signal, pairs, static_cast<T>(limit));
    replaced += found;
    if (found == 0) break;
  }
  return replaced;
}

/// The mean of each run of `width` values. Returns the sum of these means.
template <class T>
ARIEL_FAST_VECTORISED double average_bins(const T* signal, Index width, Index bins, T* means) {
  const T scale = T{1} / static_cast<T>(width);
  if (width == 5) {  // the default is too short for a vector loop within a bin
    for (Index bin = 0; bin < bins; ++bin) {
      const T* run = signal + 5 * bin;
      means[bin] = ((run[0] + run[1]) + (run[2] + run[3]) + run[4]) * scale;
    }
  } else {
    for (Index bin = 0; bin < bins; ++bin) {
      T sum = 0;
#pragma omp simd reduction(+ : sum)
      for (Index k = 0; k < width; ++k) sum += signal[bin * width + k];
      means[bin] = sum * scale;
    }
  }
  double total = 0;
#pragma omp simd reduction(+ : total)
  for (Index bin = 0; bin < bins; ++bin) total += means[bin];
  return total;
}

/// Copies strided reads to (pixels, count), in tiles so that a frame's cache line is loaded once.
void gather(std::span<const std::uint16_t* const> pixels, Index stride, Index count,
            std::uint16_t* copy) {
  constexpr Index tile = 64;
  for (Index first = 0; first < count; first += tile) {
    const Index last = std::min(first + tile, count);
    for (Index p = 0; p < std::ssize(pixels); ++p) {
      for (Index t = first; t < last; ++t) copy[p * count + t] = pixels[p][t * stride];
    }
  }
}

}  // namespace

template <class T>
std::vector<PixelReport> bin_pairs(const Reads& reads, std::span<const Response> responses,
                                   const Binning& binning, MatrixView<T> binned,
                                   const Execution& execution) {
  const Index pixels = std::ssize(reads.pixels), bins = binned.cols;
  if (std::ssize(responses) != pixels || binned.rows != pixels || binned.col_stride != 1) {
    throw std::invalid_argument("each pixel needs one response and one contiguous row of bins");
  }
  if (binning.pairs < 1 || bins < 1 || bins > reads.count / 2 / binning.pairs) {
    throw std::invalid_argument("the reads do not fill the bins");
  }
  if (!(binning.cosmic_sigma >= 0)) throw std::invalid_argument("cosmic_sigma must be 0 or more");

  const Index pairs = bins * binning.pairs;
  std::vector<PixelReport> reports(reads.pixels.size());
  parallel_for((pixels + kPixelsPerItem - 1) / kPixelsPerItem, execution, [&](Index item) {
    const Index first = item * kPixelsPerItem, count = std::min(kPixelsPerItem, pixels - first);
    const std::unique_ptr<T[]> signal(new T[pairs]);
    std::vector<std::uint16_t> copy(reads.stride == 1 ? 0 : count * 2 * pairs);
    if (!copy.empty()) {
      gather(reads.pixels.subspan(first, count), reads.stride, 2 * pairs, copy.data());
    }
    for (Index p = first; p < first + count; ++p) {
      const std::uint16_t* raw = copy.empty() ? reads.pixels[p] : &copy[(p - first) * 2 * pairs];
      PixelReport& report = reports[p];
      report.saturated = subtract_reads(raw, pairs, responses[p], signal.get());
      report.cosmic_rays = reject_cosmic_rays(signal.get(), pairs, binning.cosmic_sigma,
                                              std::abs(responses[p].late[1]));
      report.level = average_bins(signal.get(), binning.pairs, bins, &binned(p, 0)) /
                     static_cast<double>(bins);
    }
  });
  return reports;
}

template std::vector<PixelReport> bin_pairs(const Reads&, std::span<const Response>, const Binning&,
                                            MatrixView<float>, const Execution&);
template std::vector<PixelReport> bin_pairs(const Reads&, std::span<const Response>, const Binning&,
                                            MatrixView<double>, const Execution&);

}  // namespace ariel_fast::calibration
