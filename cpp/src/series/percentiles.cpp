#include "series/percentiles.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/vectorised.hpp"

namespace ariel_fast::series {
namespace {

constexpr Index kMostBuckets = 8192;
constexpr double kReach = 3;  // deviations that the buckets span; the end ones take the rest

ARIEL_FAST_VECTORISED Moments sum_moments(const double* values, Index count) {
  double least = values[0], most = values[0], sum = 0, fractions = 0;
#pragma omp simd simdlen(8) reduction(min : least) reduction(max : most) \
    reduction(+ : sum, fractions)
  for (Index i = 0; i < count; ++i) {
    least = values[i] < least ? values[i] : least;
    most = values[i] > most ? values[i] : most;
    sum += values[i];
    fractions += std::abs(values[i] - std::rint(values[i]));
  }
  const double mean = std::clamp(sum / count, least, most);
  double s2 = 0, s3 = 0, s4 = 0;
#pragma omp simd reduction(+ : s2, s3, s4)
  for (Index i = 0; i < count; ++i) {
    const double value = values[i] - mean, square = value * value;
    s2 += square;
    s3 += square * value;
    s4 += square * square;
  }
  const double variance = s2 / count, deviation = std::sqrt(variance);
  const double skewness = variance == 0 ? 0 : s3 / count / (variance * deviation);
  const double kurtosis = variance == 0 ? 0 : s4 / count / (variance * variance) - 3;
  return {least, most, mean, deviation, skewness, kurtosis, fractions == 0};
}

ARIEL_FAST_VECTORISED void assign(const double* values, Index count, double low, double scale,
                                  double last, std::uint16_t* bucket_of) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    const double place = (values[i] - low) * scale, above = place > 0 ? place : 0;
    bucket_of[i] = static_cast<std::uint16_t>(static_cast<int>(above < last ? above : last));
  }
}

}  // namespace

Moments moments_of(std::span<const double> values) {
  return sum_moments(values.data(), std::ssize(values));
}

void Percentiles::find(std::span<const double> values, const Moments& moments,
                       std::span<const int> percents, double* out) {
  if (!std::isfinite(moments.deviation)) {
    std::fill_n(out, percents.size(), std::numeric_limits<double>::quiet_NaN());
    return;
  }
  // A digitiser's counts get a bucket each, and then the counts of the buckets say everything.
  const Index count = std::ssize(values), most = std::min(count, kMostBuckets);
  const double range = moments.most - moments.least, reach = kReach * moments.deviation;
  const bool exact = range == 0 || (moments.whole && range < most);
  const Index buckets = exact ? static_cast<Index>(range) + 1 : (most + 1) / 2;
  const double low = exact ? moments.least : std::max(moments.least, moments.mean - reach);
  const double width = std::min(moments.most, moments.mean + reach) - low;
  bucket_of_.resize(count);
  assign(values.data(), count, low, exact || width == 0 ? 1 : buckets / width, buckets - 1.0,
         bucket_of_.data());
  counts_.assign(buckets, 0);
  for (const auto bucket : bucket_of_) ++counts_[bucket];

  ranks_.clear();
  std::uint32_t bucket = 0, before = 0;
  for (const int percent : percents) {
    const Index below = (count - 1) * percent / 100;
    for (const Index rank : {below, std::min(below + 1, count - 1)}) {
      while (rank < before) before -= counts_[--bucket];
      while (rank >= before + counts_[bucket]) before += counts_[bucket++];
      ranks_.push_back({bucket, static_cast<std::uint32_t>(rank - before)});
    }
  }
  if (!exact) gather(values);
  const auto value_at = [&](Rank rank) {
    if (exact) return low + rank.bucket;
    double *end = gathered_.data() + ends_[rank.bucket] - 1, *first = end - counts_[rank.bucket];
    if (!std::is_sorted(first, end)) std::nth_element(first, first + rank.within, end);
    return first[rank.within];
  };
  for (std::size_t i = 0; i < percents.size(); ++i) {
    const double lower = value_at(ranks_[2 * i]), upper = value_at(ranks_[2 * i + 1]);
    out[i] = lower + (upper - lower) * ((count - 1) * percents[i] % 100 / 100.0);
  }
}

// Puts the values of each bucket in `ranks_` together. Its `ends_` is then one more than where
// they end, and that of any other bucket is 0.
void Percentiles::gather(std::span<const double> values) {
  ends_.assign(counts_.size(), 0);
  std::uint32_t total = 0;
  for (const Rank rank : ranks_) {
    if (ends_[rank.bucket] != 0) continue;
    ends_[rank.bucket] = total + 1;
    total += counts_[rank.bucket];
  }
  chosen_.resize(total + 1);
  gathered_.resize(total);
  std::size_t found = 0;
  for (std::uint32_t i = 0; i < values.size(); ++i) {  // no branch, which would be mispredicted
    chosen_[found] = i;
    found += ends_[bucket_of_[i]] != 0;
  }
  for (const auto i : std::span(chosen_).first(total)) {
    gathered_[ends_[bucket_of_[i]]++ - 1] = values[i];
  }
}

}  // namespace ariel_fast::series
