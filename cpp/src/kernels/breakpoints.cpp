// Running sums give the cost of any pair in a few operations. Branch and bound then skips the
// blocks of pairs that cannot beat the best so far, which keeps the result exact.
#include "ariel_fast/kernels/breakpoints.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <vector>

#include "runtime/vectorised.hpp"

namespace ariel_fast {
namespace {

constexpr Index kLeafRows = 16;
constexpr Index kLeafColumns = 32;
constexpr Index kSeedCells = 24;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr Index kThreadedSamples = 1000;

using Series = std::vector<double>;

// The usable samples of one half, with x counted in mean steps and y from its mean.
struct Samples {
  Series x, y;
  std::vector<Index> source;
};

// For each sample, the quadratic through it and all on one side: its cost, and its value there.
struct Quadratics {
  Series cost, end;
};

// Sums over the samples before each index.
struct RunningSums {
  Series x, xx, y, xy, yy;
};

Samples usable_samples(std::span<const double> y, std::span<const double> time, Index first,
                       Index last) {
  Samples samples;
  samples.x.reserve(last - first), samples.y.reserve(last - first);
  samples.source.reserve(last - first);
  for (Index i = first; i < last; ++i) {
    const double when = time.empty() ? static_cast<double>(i) : time[i];
    if (!std::isfinite(y[i]) || !std::isfinite(when)) continue;
    if (!samples.x.empty() && when <= samples.x.back()) {
      throw std::invalid_argument("the times must increase");
    }
    samples.x.push_back(when);
    samples.y.push_back(y[i]);
    samples.source.push_back(i);
  }
  const auto count = static_cast<double>(samples.x.size());
  if (count < 2) return samples;
  const double start = samples.x.front(), step = (samples.x.back() - start) / (count - 1);
  double mean = 0, reach = std::numeric_limits<double>::min();
  for (const double value : samples.y) mean += value / count;
  for (const double value : samples.y) reach = std::max(reach, std::abs(value - mean));
  for (double& when : samples.x) when = (when - start) / step;
  for (double& value : samples.y) value = (value - mean) / reach;
  return samples;
}

// Grows the fit from the first sample (`direction` 1) or the last (-1), with the origin there.
Quadratics grow_quadratics(const Samples& samples, Index direction) {
  const Index count = std::ssize(samples.x), origin = direction > 0 ? 0 : count - 1;
  Quadratics fits{Series(count), Series(count)};
  double s0 = 0, s1 = 0, s2 = 0, s3 = 0, s4 = 0, t0 = 0, t1 = 0, t2 = 0, squares = 0;
  for (Index k = 0, i = origin; k < count; ++k, i += direction) {
    const double x = samples.x[i] - samples.x[origin], xx = x * x;
    const double y = samples.y[i] - samples.y[origin];
    s0 += 1, s1 += x, s2 += xx, s3 += xx * x, s4 += xx * xx;
    t0 += y, t1 += y * x, t2 += y * xx, squares += y * y;
    if (k < 2) continue;
    // Gram-Schmidt on 1, x and x², in terms of their sums.
    const double mean_x = s1 / s0, mean_xx = s2 / s0, level = t0 / s0;
    const double linear_norm = s2 - mean_x * s1, overlap = s3 - mean_x * s2;
    const double linear_y = t1 - mean_x * t0, lean = overlap / linear_norm;
    const double curved_norm = s4 - mean_xx * s2 - lean * overlap;
    const double curved_y = t2 - mean_xx * t0 - lean * linear_y;
    const double slope = linear_y / linear_norm;
    const double curve = curved_norm > 1e-12 * s4 ? curved_y / curved_norm : 0;
    fits.cost[i] = squares - level * t0 - slope * linear_y - curve * curved_y;
    fits.end[i] = samples.y[origin] + level + slope * (x - mean_x) +
                  curve * (xx - mean_xx - lean * (x - mean_x));
  }
  return fits;
}

RunningSums running_sums(const Samples& samples) {
  const Series zeros(samples.x.size() + 1);
  RunningSums sums{zeros, zeros, zeros, zeros, zeros};
  for (std::size_t i = 0; i < samples.x.size(); ++i) {
    const double x = samples.x[i], y = samples.y[i];
    sums.x[i + 1] = sums.x[i] + x;
    sums.xx[i + 1] = sums.xx[i] + x * x;
    sums.y[i + 1] = sums.y[i] + y;
    sums.xy[i + 1] = sums.xy[i] + x * y;
    sums.yy[i + 1] = sums.yy[i] + y * y;
  }
  return sums;
}

struct Range {
  Index first, last;  // inclusive
  Index size() const { return last - first + 1; }
};

struct Ramp {
  double cost = kInfinity;
  Index start = 0, stop = 0;
};

struct Tables {
  Series x;
  Quadratics before, after;
  RunningSums sums;
};

// Lowers `best` to the cheapest ramp [start, stop) of a block.
ARIEL_FAST_VECTORISED void try_pairs(const Tables& tables, Range starts, Range stops, Ramp& best) {
  const RunningSums& sums = tables.sums;
  for (Index start = starts.first; start <= starts.last; ++start) {
    const Index first = std::max(stops.first, start + 1);
    const int width = static_cast<int>(stops.last - first + 1);
    const double x0 = tables.x[start - 1], y0 = tables.before.end[start - 1];
    const double fixed = tables.before.cost[start - 1] - sums.yy[start], limit = best.cost;
    const double x1 = sums.x[start], xx1 = sums.xx[start], y1 = sums.y[start], xy1 = sums.xy[start];
    const auto shortest = static_cast<double>(first - start);
    double costs[kLeafColumns];
    Index cheaper = 0;
#pragma omp simd simdlen(8) reduction(+ : cheaper)
    for (int j = 0; j < width; ++j) {
      const Index stop = first + j;
      const double count = shortest + j, sum_x = sums.x[stop] - x1, sum_y = sums.y[stop] - y1;
      // Moments about the line's first point.
      const double u = sum_x - count * x0;
      const double uu = (sums.xx[stop] - xx1) - x0 * (sum_x + u);
      const double uv = (sums.xy[stop] - xy1) - x0 * sum_y - y0 * u;
      const double slope = (tables.after.end[stop] - y0) / (tables.x[stop] - x0);
      costs[j] = fixed + tables.after.cost[stop] + sums.yy[stop] + y0 * (count * y0 - 2 * sum_y) +
                 slope * (slope * uu - 2 * uv);
      cheaper += costs[j] < limit;
    }
    for (int j = 0; cheaper > 0 && j < width; ++j) {
      if (costs[j] < best.cost) best = {costs[j], start, first + j};
    }
  }
}

// No ramp of a block costs less than free fits to the samples that are surely in each piece.
double lower_bound(const Tables& tables, Range starts, Range stops) {
  if (stops.last <= starts.first) return kInfinity;
  const double ends = tables.before.cost[starts.first - 1] + tables.after.cost[stops.last];
  const auto count = static_cast<double>(stops.first - starts.last);
  if (count < kLeafRows) return ends;
  const auto sum = [&](const Series& running) {
    return running[stops.first] - running[starts.last];
  };
  const RunningSums& sums = tables.sums;
  const double x = sum(sums.x), y = sum(sums.y);
  const double spread = sum(sums.xx) - x * x / count, along = sum(sums.xy) - x * y / count;
  if (!(spread > 1e-9 * sums.xx[stops.first])) return ends;
  return ends + sum(sums.yy) - y * y / count - along * along / spread;
}

void search_block(const Tables& tables, Range starts, Range stops, Ramp& best) {
  if (starts.size() <= kLeafRows && stops.size() <= kLeafColumns) {
    return try_pairs(tables, starts, stops, best);
  }
  const bool cut_starts = starts.size() * kLeafColumns > stops.size() * kLeafRows;
  const Index leaf = cut_starts ? kLeafRows : kLeafColumns;
  Range start_parts[] = {starts, starts}, stop_parts[] = {stops, stops};
  Range* cut = cut_starts ? start_parts : stop_parts;
  cut[1].first += (cut[0].size() + leaf - 1) / leaf / 2 * leaf;
  cut[0].last = cut[1].first - 1;
  const double bounds[] = {lower_bound(tables, start_parts[0], stop_parts[0]),
                           lower_bound(tables, start_parts[1], stop_parts[1])};
  const int likelier = bounds[1] < bounds[0];
  for (const int part : {likelier, 1 - likelier}) {
    if (bounds[part] < best.cost) search_block(tables, start_parts[part], stop_parts[part], best);
  }
}

// A good pair from a coarse-to-fine search, so that the bounds prune from the start.
void seed(const Tables& tables, Range starts, Range stops, Ramp& best) {
  const Index coarsest = starts.size() / kSeedCells;
  for (Index stride = coarsest, reach = starts.last; stride >= kLeafRows / 2;
       reach = stride, stride /= 2) {
    const Ramp centre = best;
    for (Index start = std::max(centre.start - reach, starts.first);
         start <= std::min(centre.start + reach, starts.last); start += stride) {
      for (Index stop = std::max(centre.stop - reach, start + 1);
           stop <= std::min(centre.stop + reach, stops.last); stop += stride) {
        try_pairs(tables, {start, start}, {stop, stop}, best);
      }
    }
  }
}

std::array<Index, 2> find_ramp(const Samples& samples, Index margin) {
  const Index count = std::ssize(samples.x);
  if ((count - 2) / 2 < margin) {
    throw std::invalid_argument("each half needs at least 2 * margin + 2 usable samples");
  }
  const Tables tables{samples.x, grow_quadratics(samples, 1), grow_quadratics(samples, -1),
                      running_sums(samples)};
  Ramp best{kInfinity, margin, margin + 1};
  const Range starts{margin, count - margin - 1}, stops{margin + 1, count - margin};
  seed(tables, starts, stops, best);
  search_block(tables, starts, stops, best);
  return {samples.source[best.start], samples.source[best.stop]};
}

}  // namespace

Contacts find_breakpoints(std::span<const double> y, std::span<const double> time, Index split,
                          Index margin, const Execution& execution) {
  const Index count = std::ssize(y);
  if (count > kMostBreakpointSamples) {
    throw std::invalid_argument("the search takes at most 300,000 samples: bin them first");
  }
  if (!time.empty() && time.size() != y.size()) {
    throw std::invalid_argument("there must be one time for each sample");
  }
  if (margin < 3) throw std::invalid_argument("the margin must be at least 3");
  if (split < 0 || split > count) throw std::invalid_argument("the split must be within the curve");
  const Index edges[] = {0, split, count};
  Contacts contacts{};
  const Execution team{count < kThreadedSamples ? 1 : execution.threads, execution.poll};
  parallel_for(2, team, [&](Index half) {
    const auto ramp = find_ramp(usable_samples(y, time, edges[half], edges[half + 1]), margin);
    std::copy(ramp.begin(), ramp.end(), contacts.begin() + 2 * half);
  });
  return contacts;
}

}  // namespace ariel_fast
