#include "ariel_fast/kernels/white.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "kernels/tile.hpp"
#include "runtime/vectorised.hpp"

namespace ariel_fast {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

struct Tally {
  std::vector<double> count, sum, steps, last;
};

ARIEL_FAST_VECTORISED void tally_tile(const RealMatrix& tile, Index left, Tally& tally) {
  double *count = &tally.count[left], *sum = &tally.sum[left];
  double *steps = &tally.steps[left], *last = &tally.last[left];
  visit_inline(tile, [&](const auto& flux) {
    for (Index i = 0; i < flux.rows; ++i) {
      const auto* row = &flux(i, 0);
#pragma omp simd
      for (Index j = 0; j < flux.cols; ++j) {
        const double value = row[j], before = last[j], step = value - before;
        count[j] += std::isfinite(value) ? 1.0 : 0.0;
        sum[j] += std::isfinite(value) ? value : 0.0;
        steps[j] += std::isfinite(step) ? step * step : 0.0;
        last[j] = std::isfinite(value) ? value : before;
      }
    }
  });
}

ARIEL_FAST_VECTORISED void add_channels(const RealMatrix& tile, const double* weights,
                                        const double* shares, double* sums, double* totals) {
  visit_inline(tile, [&](const auto& flux) {
    for (Index i = 0; i < flux.rows; ++i) {
      const auto* row = &flux(i, 0);
      double sum = 0, total = 0;
#pragma omp simd reduction(+ : sum, total)
      for (Index j = 0; j < flux.cols; ++j) {
        const double value = weights[j] * row[j], share = shares[j];
        sum += std::isfinite(value) ? value : 0.0;
        total += std::isfinite(value) ? share : 0.0;
      }
      sums[i] += sum;
      totals[i] += total;
    }
  });
}

// Calls `work(block, row, col)` on the whole table if its rows are contiguous, else tile by tile.
template <class Work>
void for_contiguous_blocks(const RealMatrix& table, Work&& work) {
  if (rows(table) == 0 || cols(table) == 0) return;
  if (std::visit([](const auto& view) { return view.col_stride == 1; }, table)) {
    return work(table, 0, 0);
  }
  Tile copy;
  for (Index col = 0; col < cols(table); col += kTileColumns) {
    for (Index row = 0; row < rows(table); row += kTileRows) {
      const Index height = std::min(kTileRows, rows(table) - row);
      work(copy.view(table, row, col, height, std::min(kTileColumns, cols(table) - col)), row, col);
    }
  }
}

}  // namespace

ChannelStatistics channel_statistics(const RealMatrix& flux) {
  const std::vector<double> zeros(cols(flux));
  Tally tally{zeros, zeros, zeros, std::vector(zeros.size(), kNaN)};
  for_contiguous_blocks(
      flux, [&](const RealMatrix& block, Index, Index col) { tally_tile(block, col, tally); });
  ChannelStatistics statistics{zeros, zeros};
  for (std::size_t j = 0; j < zeros.size(); ++j) {
    const double count = tally.count[j];
    statistics.level[j] = count > 0 ? tally.sum[j] / count : kNaN;
    statistics.noise[j] = count > 1 ? std::sqrt(tally.steps[j] / (2 * (count - 1))) : kNaN;
  }
  return statistics;
}

std::vector<double> white_curve(const RealMatrix& flux, std::span<const double> weights,
                                std::span<const double> level) {
  if (std::ssize(weights) != cols(flux) || std::ssize(level) != cols(flux)) {
    throw std::invalid_argument("there must be one weight and one level for each channel");
  }
  std::vector<double> shares(weights.size()), sums(rows(flux)), totals(sums.size());
  for (std::size_t j = 0; j < shares.size(); ++j) {
    shares[j] = weights[j] != 0 ? weights[j] * level[j] : 0;
  }
  for_contiguous_blocks(flux, [&](const RealMatrix& block, Index row, Index col) {
    add_channels(block, &weights[col], &shares[col], &sums[row], &totals[row]);
  });
  for (std::size_t i = 0; i < sums.size(); ++i)
    sums[i] = totals[i] > 0 ? sums[i] / totals[i] : kNaN;
  return sums;
}

}  // namespace ariel_fast
