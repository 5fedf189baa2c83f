#include "engine/visit/channels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <string>

#include "runtime/vectorised.hpp"

namespace ariel_fast::engine {
namespace {

constexpr Index kFewestRows = 16;
constexpr Index kRowsPerDriftTerm = 10;
constexpr double kSpike = 6;  // sigmas

constexpr float kWidestRow = 100;    // in variance, relative to a typical row
constexpr float kMaskingError = 25;  // in variance, relative to the rest of the row
constexpr double kMeanStep = 1.128;  // |difference| of two unit Gaussians
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The median of up to 31 finite values of `value(i)`, spread over the rows.
template <class Value>
double sampled_median(Index count, Value value) {
  constexpr Index kSamples = 31;
  std::array<double, kSamples> found;
  Index size = 0;
  const Index stride = count_blocks(std::max<Index>(count, 1), kSamples);
  for (Index start = 0; start < count; start += stride) {
    for (Index at = start; at < std::min(start + stride, count); ++at) {
      const double sample = value(at);
      if (!std::isfinite(sample)) continue;
      found[size++] = sample;
      break;
    }
  }
  std::nth_element(found.begin(), found.begin() + size / 2, found.begin() + size);
  return size > 0 ? found[size / 2] : std::nan("");
}

template <class T>
ARIEL_FAST_VECTORISED void gather_relative(const T* column, const Index* offsets, Index count,
                                           double scale, float* out) {
#pragma omp simd
  for (Index at = 0; at < count; ++at)
    out[at] = static_cast<float>(column[offsets[at]] * scale - 1);
}

// The sensor's columns of `input` as rows, each as (value / its level) - 1.
template <class T>
Samples transpose_relative(MatrixView<const T> input, const Indices& source,
                           const Indices& channels, const Execution& execution, Vector& levels) {
  constexpr Index kTile = 64;
  Samples out(std::ssize(channels), std::ssize(source));
  levels.resize(out.rows());
  parallel_for(count_blocks(out.rows(), kTile), execution, [&](Index block) {
    for (Index at = block * kTile; at < std::min((block + 1) * kTile, out.rows()); ++at) {
      const double level =
          sampled_median(out.cols(), [&](Index row) { return input(source[row], channels[at]); });
      levels[at] = level > 0 ? level : std::nan("");
    }
  });
  parallel_for(count_blocks(out.cols(), kTile), execution, [&](Index tile) {
    const Index first = tile * kTile, count = std::min(kTile, out.cols() - first);
    Index offsets[kTile];
    for (Index row = 0; row < count; ++row) offsets[row] = source[first + row] * input.row_stride;
    for (Index at = 0; at < out.rows(); ++at) {
      gather_relative(&input(0, channels[at]), offsets, count, 1 / levels[at], &out(at, first));
    }
  });
  return out;
}

Samples transpose_relative(const RealMatrix& input, const Rows& rows, const Sensor& sensor,
                           const Execution& execution, Vector& levels) {
  return std::visit(
      [&](auto view) {
        return transpose_relative(view, rows.source, sensor.channels, execution, levels);
      },
      input);
}

// The mean step between rows, with each step capped. Infinities become NaN on the way.
ARIEL_FAST_VECTORISED double mean_step(float* values, Index count, float cap) {
  float sum = 0, steps = 0;
#pragma omp simd
  for (Index row = 0; row < count; ++row) values[row] += values[row] - values[row];
#pragma omp simd reduction(+ : sum, steps)
  for (Index row = 1; row < count; ++row) {
    const float step = std::abs(values[row] - values[row - 1]);
    sum += step == step ? (step < cap ? step : cap) : 0.0f;
    steps += step == step ? 1.0f : 0.0f;
  }
  return sum / steps;
}

double rough_noise(float* values, Index count) {
  const double usual =
      sampled_median(count - 1, [&](Index row) { return std::abs(values[row + 1] - values[row]); });
  const double step = mean_step(values, count, usual > 0 ? static_cast<float>(5 * usual) : 1.0f);
  // A stuck channel has no steps at all, and one that is mostly noise has no level.
  return step > 0 && step < 1 ? std::max(step / kMeanStep, kQuietest) : kInfinity;
}

// A spike is replaced by the median of itself and its neighbours; an end has only one of those.
ARIEL_FAST_VECTORISED void add_to_white(const float* values, Index count, float limit, float wild,
                                        double weight, double* sum, double* weights) {
  const auto add = [&](Index row, float before, float after) {
    const float value = values[row];
    const bool has_before = std::abs(before) < wild, has_after = std::abs(after) < wild;
    const float a = has_before ? before : (has_after ? after : value), b = has_after ? after : a;
    const float low = a < b ? a : b, high = a < b ? b : a;
    const float kept = value > high + limit ? high : (value < low - limit ? low : value);
    const bool sound = std::abs(value) < wild;
    sum[row] += sound ? weight * kept : 0.0;
    weights[row] += sound ? weight : 0.0;
  };
  add(0, values[1], values[2]);
#pragma omp simd
  for (Index row = 1; row < count - 1; ++row) add(row, values[row - 1], values[row + 1]);
  add(count - 1, values[count - 2], values[count - 3]);
}

// `errors` are relative to the channel's usual error, minus 1. Returns the largest variance.
ARIEL_FAST_VECTORISED float add_row_variance(const float* errors, Index count, double* sum,
                                             double* counts) {
  float largest = 0;
#pragma omp simd reduction(max : largest)
  for (Index row = 0; row < count; ++row) {
    const float error = errors[row] + 1, variance = error > 0 ? error * error : 0.0f;
    sum[row] += variance < kWidestRow ? variance : kWidestRow;
    counts[row] += error > 0 ? 1.0 : 0.0;
    largest = largest > variance ? largest : variance;
  }
  return largest;
}

Vector ratio_or(const Matrix& sums, const Matrix& counts, double otherwise) {
  const Vector ones = Vector::Ones(sums.rows()), sum = t_times(sums, ones),
               count = t_times(counts, ones);
  return (count.array() > 0).select(sum.cwiseQuotient(count), otherwise);
}

struct WidePoint {
  Index channel, row;
  float variance;
};

// Each row's variance from the given errors, and the points whose error is far above their row's.
Vector row_variance(const Curves& curves, const Rows& rows, const Sensor& sensor,
                    const Execution& execution, std::vector<std::vector<WidePoint>>& wide) {
  const Index channels = std::ssize(sensor.channels), blocks = std::ssize(wide);
  Vector usual;
  const Samples errors = transpose_relative(curves.flux_err, rows, sensor, execution, usual);
  Matrix sums = Matrix::Zero(blocks, rows.size()), counts = sums;
  parallel_for(blocks, execution, [&](Index block) {
    const Index first = block * kBlock, count = std::min(kBlock, channels - first);
    const auto out = row_major(&errors(first, 0), count, rows.size());
    for (Index at = 0; at < count; ++at) {
      const float largest =
          add_row_variance(&out(at, 0), rows.size(), &sums(block, 0), &counts(block, 0));
      for (Index row = 0; largest > kMaskingError && row < rows.size(); ++row) {
        const float variance = (out(at, row) + 1) * (out(at, row) + 1);
        if (variance > kMaskingError) wide[block].push_back({first + at, row, variance});
      }
    }
  });
  return ratio_or(sums, counts, 1).cwiseMax(1 / kWidestRow);
}

}  // namespace

Rows::Rows(const Curves& curves, int drift_degree) : exposure(curves.exposure) {
  const MatrixView<const double>& given = curves.regressors;
  for (Index row = 0; row < std::ssize(curves.time); ++row) {
    bool usable = std::isfinite(curves.time[row]);
    for (Index at = 0; at < given.rows; ++at) usable = usable && std::isfinite(given(at, row));
    if (usable) source.push_back(row);
  }
  const Index count = std::ssize(source);
  if (count < kFewestRows + given.rows) {
    throw std::invalid_argument("only " + std::to_string(count) +
                                " times are usable; a fit needs " +
                                std::to_string(kFewestRows + given.rows));
  }
  std::ranges::stable_sort(source, {}, [&](Index row) { return curves.time[row]; });
  origin = curves.time[source[0]];
  time.resize(count);
  for (Index row = 0; row < count; ++row) time[row] = curves.time[source[row]] - origin;
  if (!(span() > 0)) throw std::invalid_argument("all times are the same");

  drift_terms = std::min<Index>(drift_degree, count / kRowsPerDriftTerm);
  baseline = legendre(2 * time.array() / span() - 1, 1 + drift_terms);
  for (Index at = 0; at < given.rows; ++at) {
    Vector values(count);
    for (Index row = 0; row < count; ++row) values[row] = given(at, source[row]);
    if (values.minCoeff() == values.maxCoeff()) continue;
    values.array() -= values.mean();
    baseline.conservativeResize(baseline.rows() + 1, count);
    baseline.bottomRows(1) = values.stableNormalized().transpose() * std::sqrt(count);
  }
}

SensorCurves gather_sensor(const Curves& curves, const Rows& rows, const Sensor& sensor,
                           const Execution& execution) {
  const Index channels = std::ssize(sensor.channels), blocks = count_blocks(channels);
  std::vector<std::vector<WidePoint>> wide(blocks);
  const Vector variance = cols(curves.flux_err) > 0
                              ? row_variance(curves, rows, sensor, execution, wide)
                              : Vector::Ones(rows.size());
  // A regressor may explain what looks like a spike, such as the first exposure of an HST orbit.
  const double spike = rows.regressors() > 0 ? 10 * kSpike : kSpike;
  SensorCurves out;
  out.values = transpose_relative(curves.flux, rows, sensor, execution, out.level);
  out.noise.resize(channels);
  Matrix sums = Matrix::Zero(blocks, rows.size()), weights = sums;
  parallel_for(blocks, execution, [&](Index block) {
    const Index first = block * kBlock, count = std::min(kBlock, channels - first);

    for (const WidePoint& point : wide[block]) {
      if (point.variance < kMaskingError * variance[point.row]) continue;
      out.values(point.channel, point.row) = std::nanf("");
    }
    for (Index at = first; at < first + count; ++at) {
      const double noise = out.noise[at] = rough_noise(&out.values(at, 0), rows.size());
      if (noise == kInfinity) continue;
      add_to_white(&out.values(at, 0), rows.size(), static_cast<float>(spike * noise),
                   static_cast<float>(wild_limit(noise)), 1 / square(noise), &sums(block, 0),
                   &weights(block, 0));
    }
  });
  out.white = ratio_or(sums, weights, 0);
  out.coverage = t_times(weights, Vector(Vector::Ones(blocks)));
  if ((out.coverage.array() > 0).count() < kFewestRows + rows.regressors()) out.coverage.setZero();
  out.coverage /= std::max(out.coverage.maxCoeff(), 1e-300);
  out.row_weight = (out.coverage.array() > 0).select(variance.cwiseInverse(), 0);
  return out;
}

}  // namespace ariel_fast::engine
