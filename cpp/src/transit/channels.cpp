// Channels cost little more than their output. At one time the hidden light is linear in the limb
// coefficients and smooth in the radius, so five exact curves and one matrix product give them
// all. Where a contact spoils the smoothness, the range of radii is halved until it does not.
#include "ariel_fast/transit/channels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <stdexcept>
#include <vector>

#include "numerics/product.hpp"
#include "transit/occultation.hpp"

namespace ariel_fast {
namespace {

constexpr Index kNodes = 5;
constexpr Index kFewChannels = 2 * kNodes;
constexpr double kTolerance = 1e-8;

// The extrema of the fourth Chebyshev polynomial, and the series through values at them.
constexpr double kRoot = std::numbers::sqrt2 / 2;
constexpr double kNodeAt[kNodes] = {1, kRoot, 0, -kRoot, -1};
constexpr double kToSeries[kNodes][kNodes] = {{0.125, 0.25, 0.25, 0.25, 0.125},
                                              {0.25, kRoot / 2, 0, -kRoot / 2, -0.25},
                                              {0.25, 0, -0.5, 0, 0.25},
                                              {0.25, -kRoot / 2, 0, kRoot / 2, -0.25},
                                              {0.125, -0.25, 0.25, -0.25, 0.125}};

struct Channel {
  double radius;
  LimbDarkening limb;
  double star_flux;
  Index column;  // in the output at hand
};

class Matrix {
 public:
  Matrix(Index rows, Index cols) : values_(rows * cols), rows_(rows), cols_(cols) {}
  MatrixView<double> view() { return row_major(values_.data(), rows_, cols_); }
  std::span<double> row(Index at) { return std::span(values_).subspan(at * cols_, cols_); }

 private:
  std::vector<double> values_;
  Index rows_, cols_;
};

// The flux is 1 + series (terms x times) transposed * basis (terms x channels). A term is a degree
// in the radius and a shape: the first channel's curve, or its change with one limb coefficient.
struct Expansion {
  Expansion(std::span<const Channel> channels, Index limb_shapes, Index times);

  // The most that the terms of one degree add to any channel.
  double size(Index degree, Index time) {
    double sum = 0;
    for (Index s = 0; s < shapes; ++s) {
      sum += reach[s] * std::abs(series.row(degree * shapes + s)[time]);
    }
    return sum;
  }

  Index shapes;
  std::array<double, kNodes> radii;
  std::array<double, 5> reach = {};  // each shape's largest weight
  Matrix basis, series;
};

Expansion::Expansion(std::span<const Channel> channels, Index limb_shapes, Index times)
    : shapes(1 + limb_shapes),
      basis(kNodes * shapes, std::ssize(channels)),
      series(kNodes * shapes, times) {
  const auto [low, high] = std::ranges::minmax(channels, {}, &Channel::radius);
  const double half = (high.radius - low.radius) / 2, scale = half > 1e-300 ? 1 / half : 0;
  for (Index n = 0; n < kNodes; ++n) {
    radii[n] = std::min(high.radius, low.radius + half * (1 + kNodeAt[n]));
  }
  const MatrixView<double> terms = basis.view();
  const Channel& first = channels.front();
  for (const Channel& channel : channels) {
    const double x = (channel.radius - low.radius) * scale - 1, second = 2 * x * x - 1;
    const double chebyshev[kNodes] = {1, x, second, x * (2 * second - 1), 2 * second * second - 1};
    const double dimming = first.star_flux / channel.star_flux;
    for (Index s = 0; s < shapes; ++s) {
      const double weight = s == 0 ? 1 : dimming * (channel.limb.u[s - 1] - first.limb.u[s - 1]);
      reach[s] = std::max(reach[s], std::abs(weight));
      for (Index n = 0; n < kNodes; ++n) {
        terms(n * shapes + s, channel.column) = weight * chebyshev[n];
      }
    }
  }
}

struct Transit {
  void fill(std::span<const double> time, std::span<const Channel> channels,
            MatrixView<double> flux) const;
  void fill_each(std::span<const double> time, std::span<const Channel> channels,
                 MatrixView<double> flux, MatrixView<double> slopes) const;
  void fill_by_halves(std::span<const double> time, std::span<const Index> rows,
                      std::span<const Channel> channels, MatrixView<double> flux) const;
  Expansion expand(std::span<const double> time, std::span<const Channel> channels) const;

  double exposure;
  Orbit orbit;
  Index limb_shapes;  // 0 if all channels share their limb darkening
};

void Transit::fill_each(std::span<const double> time, std::span<const Channel> channels,
                        MatrixView<double> flux, MatrixView<double> slopes) const {
  const Index count = slopes.rows / flux.cols;
  const bool in_place = flux.row_stride == 1;
  std::vector<double> scratch(in_place ? 0 : time.size());
  const std::span curve(in_place ? flux.data : scratch.data(), time.size());
  for (const auto& [radius, limb, star_flux, column] : channels) {
    transit_curve(time, exposure, orbit, radius, limb, curve,
                  slopes.block(column * count, 0, count, slopes.cols));
    for (Index t = 0; t < std::ssize(scratch); ++t) flux(t, column) = scratch[t];
  }
}

Expansion Transit::expand(std::span<const double> time, std::span<const Channel> channels) const {
  const Index times = std::ssize(time);
  Expansion expansion(channels, limb_shapes, times);
  Matrix at_nodes(kNodes, expansion.shapes * times);
  Matrix slopes(limb_shapes > 0 ? kByLimb + limb_shapes : 0, times);
  for (Index n = 0; n < kNodes; ++n) {
    const std::span curve = at_nodes.row(n).first(times);
    transit_curve(time, exposure, orbit, expansion.radii[n], channels.front().limb, curve,
                  slopes.view());
    for (double& value : curve) value -= 1;
    for (Index s = 0; s < limb_shapes; ++s) {
      std::ranges::copy(slopes.row(kByLimb + s), at_nodes.row(n).begin() + (1 + s) * times);
    }
  }
  add_product(row_major(&kToSeries[0][0], kNodes, kNodes), at_nodes.view(),
              row_major(expansion.series.view().data, kNodes, expansion.shapes * times));
  return expansion;
}

void Transit::fill(std::span<const double> time, std::span<const Channel> channels,
                   MatrixView<double> flux) const {
  if (flux.cols <= kFewChannels) return fill_each(time, channels, flux, {});
  constexpr Index kStrip = 6;  // the height of add_product's tiles
  Expansion expansion = expand(time, channels);
  std::vector<Index> rough;
  for (Index first = 0; first < flux.rows; first += kStrip) {
    const Index height = std::min(kStrip, flux.rows - first);
    Index degrees = 0;
    for (Index t = first; t < first + height; ++t) {
      std::fill_n(&flux(t, 0), flux.cols, 1.0);
      const double last = expansion.size(4, t), next = expansion.size(3, t);
      // One term can vanish by chance where the series is slow to converge, but not two.
      if (last + next / 8 > kTolerance) rough.push_back(t);
      const Index needed = !(last + next < kTolerance / 2) ? kNodes : 3;
      if (expansion.size(0, t) != 0) degrees = std::max(degrees, needed);
    }
    const Index terms = degrees * expansion.shapes;
    add_product(expansion.series.view().block(0, first, terms, height).transposed(),
                expansion.basis.view().block(0, 0, terms, flux.cols),
                flux.block(first, 0, height, flux.cols));
  }
  if (!rough.empty()) fill_by_halves(time, rough, channels, flux);
}

void Transit::fill_by_halves(std::span<const double> time, std::span<const Index> rows,
                             std::span<const Channel> channels, MatrixView<double> flux) const {
  std::vector<double> times;
  for (const Index row : rows) times.push_back(time[row]);
  for (const auto half :
       {channels.first(channels.size() / 2), channels.subspan(channels.size() / 2)}) {
    std::vector<Channel> packed(half.begin(), half.end());
    for (Index c = 0; c < std::ssize(half); ++c) packed[c].column = c;
    Matrix part(std::ssize(rows), std::ssize(half));
    fill(times, packed, part.view());
    for (Index r = 0; r < std::ssize(rows); ++r) {
      for (Index c = 0; c < std::ssize(half); ++c) flux(rows[r], half[c].column) = part.row(r)[c];
    }
  }
}

// In order of radius.
std::vector<Channel> list_channels(std::span<const double> radius_ratio,
                                   MatrixView<const double> limb) {
  std::vector<Channel> channels;
  channels.reserve(radius_ratio.size());
  for (Index c = 0; c < std::ssize(radius_ratio); ++c) {
    LimbDarkening darkening = {static_cast<LimbLaw>(limb.cols)};
    for (Index n = 0; n < limb.cols; ++n) darkening.u[n] = limb(c, n);
    transit::check_radius(radius_ratio[c]);
    channels.push_back({radius_ratio[c], darkening, transit::Star(darkening).flux, c});
  }
  std::ranges::sort(channels, {}, &Channel::radius);
  return channels;
}

}  // namespace

void transit_channels(std::span<const double> time, double exposure, const Orbit& orbit,
                      std::span<const double> radius_ratio, MatrixView<const double> limb,
                      MatrixView<double> flux, MatrixView<double> slopes,
                      const Execution& execution) {
  const Index times = std::ssize(time), count = std::ssize(radius_ratio);
  if (limb.cols != 0 && limb.cols != 2 && limb.cols != 4) {
    throw std::invalid_argument("limb darkening takes 0, 2 or 4 coefficients");
  }
  if (limb.rows != count || flux.rows != times || flux.cols != count || flux.col_stride != 1 ||
      (!slopes.empty() && (slopes.rows != count * (kByLimb + limb.cols) || slopes.cols != times))) {
    throw std::invalid_argument("the limb darkening, flux or slopes have the wrong shape");
  }
  if (flux.empty()) return;
  const std::vector<Channel> channels = list_channels(radius_ratio, limb);
  const bool shared = std::ranges::all_of(
      channels, [&](const Channel& channel) { return channel.limb.u == channels[0].limb.u; });
  const Transit transit = {exposure, orbit, shared ? 0 : limb.cols};
  const Index block = count > kFewChannels ? 192 : 4096;
  parallel_for((times + block - 1) / block, execution, [&](Index item) {
    const Index first = item * block, length = std::min(block, times - first);
    const auto part = time.subspan(first, length);
    const auto rows = flux.block(first, 0, length, count);
    if (slopes.empty()) return transit.fill(part, channels, rows);
    transit.fill_each(part, channels, rows, slopes.block(0, first, slopes.rows, length));
  });
}

}  // namespace ariel_fast
