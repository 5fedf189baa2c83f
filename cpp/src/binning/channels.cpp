#include "ariel_fast/binning/channels.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "runtime/vectorised.hpp"

namespace ariel_fast {
namespace {

constexpr Index block_rows = 256;
constexpr double missing = std::numeric_limits<double>::quiet_NaN();

// Unlike std::isfinite, this leaves a loop fit for vector instructions.
inline bool usable(double value) { return std::abs(value) <= std::numeric_limits<double>::max(); }

/// Gives one row at a time as contiguous doubles; an empty matrix gives NaN.
class RowReader {
 public:
  RowReader(const RealMatrix& matrix, Index channels)
      : matrix_(matrix), buffer_(channels, missing) {}

  const double* operator()(Index row) {
    if (rows(matrix_) == 0) return buffer_.data();
    return std::visit([&](const auto& view) { return read(view, row); }, matrix_);
  }

 private:
  template <class T>
  const double* read(MatrixView<const T> view, Index row) {
    if constexpr (std::is_same_v<T, double>) {
      if (view.col_stride == 1) return view.data + row * view.row_stride;
    }
    for (Index col = 0; col < view.cols; ++col) buffer_[col] = view(row, col);
    return buffer_.data();
  }

  const RealMatrix& matrix_;
  std::vector<double> buffer_;
};

void check_errors(const RealMatrix& flux, const RealMatrix& flux_err) {
  if (rows(flux_err) > 0 && (rows(flux_err) != rows(flux) || cols(flux_err) != cols(flux))) {
    throw std::invalid_argument("flux_err must have the shape of flux, or be empty");
  }
}

/// Calls `add(first row, end row, sums)` on fixed blocks of rows and adds their sums in order.
template <class Add>
std::vector<double> sum_blocks(Index times, Index size, const Execution& execution, Add add) {
  const Index blocks = (times + block_rows - 1) / block_rows;
  std::vector<std::vector<double>> parts(blocks);
  parallel_for(blocks, execution, [&](Index block) {
    parts[block].resize(size);
    add(block * block_rows, std::min(times, (block + 1) * block_rows), parts[block].data());
  });
  std::vector<double> total(size);
  for (const auto& part : parts) {
    for (Index i = 0; i < size; ++i) total[i] += part[i];
  }
  return total;
}

// In both, `sums` holds the six fields of ChannelSums, one after another.
ARIEL_FAST_VECTORISED
void add_flux(const double* flux, double* previous, Index count, double* sums) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    const double value = flux[i], before = previous[i], change = std::abs(value - before);
    sums[i] += usable(value) ? 1.0 : 0.0;
    sums[count + i] += usable(value) ? value : 0.0;
    sums[4 * count + i] += usable(change) ? 1.0 : 0.0;
    sums[5 * count + i] += usable(change) ? change : 0.0;
    previous[i] = usable(value) ? value : before;
  }
}

ARIEL_FAST_VECTORISED
void add_errors(const double* flux, const double* err, Index count, double* sums) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    const double error = err[i];
    const bool has_error = usable(flux[i]) & usable(error) & (error > 0);
    sums[2 * count + i] += has_error ? 1.0 : 0.0;
    sums[3 * count + i] += has_error ? error * error : 0.0;
  }
}

/// Neighbouring channels of one bin.
struct Run {
  Index first, end, bin;
};

std::vector<Run> find_runs(std::span<const Index> bin, Index bins) {
  std::vector<Run> runs;
  for (Index i = 0; i < std::ssize(bin); ++i) {
    if (bin[i] >= bins) throw std::invalid_argument("a channel's bin is not in the output");
    if (bin[i] < 0) continue;
    if (i == 0 || bin[i] != bin[i - 1]) runs.push_back({i, i, bin[i]});
    ++runs.back().end;
  }
  return runs;
}

struct BinSums {
  double weight = 0, flux = 0, variance = 0;
};

ARIEL_FAST_VECTORISED
void add_runs(const double* flux, const double* err, const BinPlan& plan, std::span<const Run> runs,
              BinSums* bins) {
  const double *scales = plan.scale.data(), *weights = plan.weight.data();
  for (const Run& run : runs) {
    double weight = 0, total = 0, variance = 0;
#pragma omp simd reduction(+ : weight, total, variance)
    for (Index i = run.first; i < run.end; ++i) {
      const double own = weights[i], factor = own * scales[i];
      const double value = factor * flux[i], error = factor * err[i];
      const double square = (usable(error) & (error > 0)) ? error * error : own;
      weight += usable(value) ? own : 0.0;
      total += usable(value) ? value : 0.0;
      variance += usable(value) ? square : 0.0;
    }
    bins[run.bin].weight += weight;
    bins[run.bin].flux += total;
    bins[run.bin].variance += variance;
  }
}

ARIEL_FAST_VECTORISED
void add_curves(const double* flux, std::span<const Run> runs, const BinSums* bins, double* sums) {
  for (const Run& run : runs) {
    const double mean = bins[run.bin].flux / bins[run.bin].weight;
#pragma omp simd
    for (Index i = run.first; i < run.end; ++i) sums[i] += usable(flux[i]) ? mean : 0.0;
  }
}

}  // namespace

ChannelSums sum_channels(const RealMatrix& flux, const RealMatrix& flux_err,
                         const Execution& execution) {
  check_errors(flux, flux_err);
  const Index channels = cols(flux);
  const auto sums =
      sum_blocks(rows(flux), 6 * channels, execution, [&](Index first, Index end, double* part) {
        RowReader values(flux, channels), errors(flux_err, channels);
        std::vector<double> previous(channels, missing);
        for (Index row = first; row < end; ++row) {
          const double* points = values(row);
          add_flux(points, previous.data(), channels, part);
          if (rows(flux_err) > 0) add_errors(points, errors(row), channels, part);
        }
      });
  const auto field = [&](Index i) {
    return std::vector<double>(sums.begin() + i * channels, sums.begin() + (i + 1) * channels);
  };
  return {field(0), field(1), field(2), field(3), field(4), field(5)};
}

std::vector<double> average_channels(const RealMatrix& flux, const RealMatrix& flux_err,
                                     const BinPlan& plan, MatrixView<double> binned,
                                     MatrixView<double> binned_err, const Execution& execution) {
  check_errors(flux, flux_err);
  const Index channels = cols(flux), bins = binned.cols;
  const bool with_errors = rows(flux_err) > 0;
  if (std::ssize(plan.bin) != channels || std::ssize(plan.scale) != channels ||
      std::ssize(plan.weight) != channels) {
    throw std::invalid_argument("the plan must have one value for each channel");
  }
  if (binned.rows != rows(flux) ||
      (with_errors && (binned_err.rows != binned.rows || binned_err.cols != bins))) {
    throw std::invalid_argument("the outputs must be (times, bins)");
  }
  const auto runs = find_runs(plan.bin, bins);
  return sum_blocks(rows(flux), channels, execution, [&](Index first, Index end, double* part) {
    RowReader values(flux, channels), errors(flux_err, channels);
    std::vector<BinSums> sums(bins);
    for (Index row = first; row < end; ++row) {
      const double* points = values(row);
      std::ranges::fill(sums, BinSums{});
      add_runs(points, errors(row), plan, runs, sums.data());
      add_curves(points, runs, sums.data(), part);
      for (Index bin = 0; bin < bins; ++bin) {
        binned(row, bin) = sums[bin].flux / sums[bin].weight;  // 0 / 0 marks an empty bin
        if (with_errors) binned_err(row, bin) = std::sqrt(sums[bin].variance) / sums[bin].weight;
      }
    }
  });
}

}  // namespace ariel_fast
