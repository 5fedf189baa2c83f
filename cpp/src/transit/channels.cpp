// Many channels come from an Expansion. Where a contact spoils it, the range of radii is halved
// until it does not, or until so few channels are left that each gets its own exact curve.
#include "ariel_fast/transit/channels.hpp"

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "transit/expansion.hpp"
#include "transit/occultation.hpp"

namespace ariel_fast {
namespace {

using transit::Channel;
using transit::Expansion;

constexpr Index kTimesEach = 4096;  // in a work item of exact curves

Index items(Index count, Index each) { return (count + each - 1) / each; }

struct Transit {
  void fill(std::span<const double> time, std::span<const Channel> channels,
            MatrixView<double> flux, const Execution& execution) const;
  void fill_exactly(std::span<const double> time, std::span<const Channel> channels,
                    MatrixView<double> flux, MatrixView<double> slopes,
                    const Execution& execution) const;
  void refill_by_halves(std::span<const double> time, std::span<const Index> rows,
                        std::span<const Channel> channels, MatrixView<double> flux,
                        const Execution& execution) const;

  double exposure;
  Orbit orbit;
};

void Transit::fill_exactly(std::span<const double> time, std::span<const Channel> channels,
                           MatrixView<double> flux, MatrixView<double> slopes,
                           const Execution& execution) const {
  constexpr Index kChannelsEach = 16;
  const Index rows = slopes.rows / flux.cols, groups = items(flux.cols, kChannelsEach);
  parallel_for(items(flux.rows, kTimesEach) * groups, execution, [&](Index item) {
    const Index first = item / groups * kTimesEach,
                length = std::min(kTimesEach, flux.rows - first);
    const auto rest = channels.subspan(item % groups * kChannelsEach);
    double curve[kTimesEach];
    for (const auto& [radius, limb, column] :
         rest.first(std::min(kChannelsEach, std::ssize(rest)))) {
      transit_curve(time.subspan(first, length), exposure, orbit, radius, limb,
                    std::span(curve, length),
                    rows > 0 ? slopes.block(column * rows, first, rows, length) : slopes);
      for (Index t = 0; t < length; ++t) flux(first + t, column) = curve[t];
    }
  });
}

void Transit::fill(std::span<const double> time, std::span<const Channel> channels,
                   MatrixView<double> flux, const Execution& execution) const {
  if (flux.cols < Expansion::kFewestChannels) {
    return fill_exactly(time, channels, flux, {}, execution);
  }
  constexpr Index kEach = Expansion::kMostTimes;
  const Expansion expansion(channels);
  std::vector<std::vector<Index>> rough(items(flux.rows, kEach));
  parallel_for(std::ssize(rough), execution, [&](Index item) {
    const Index first = item * kEach, length = std::min(kEach, flux.rows - first);
    rough[item] = expansion.fill(time.subspan(first, length), exposure, orbit,
                                 flux.block(first, 0, length, flux.cols));
  });
  std::vector<Index> rows;
  for (Index item = 0; item < std::ssize(rough); ++item) {
    for (const Index row : rough[item]) rows.push_back(item * kEach + row);
  }
  if (!rows.empty()) refill_by_halves(time, rows, channels, flux, execution);
}

void Transit::refill_by_halves(std::span<const double> time, std::span<const Index> rows,
                               std::span<const Channel> channels, MatrixView<double> flux,
                               const Execution& execution) const {
  const Index middle = flux.cols / 2, at_once = std::max<Index>(256, 65536 / middle);
  parallel_for(2 * items(std::ssize(rows), at_once), execution, [&](Index item) {
    const auto half = item % 2 ? channels.subspan(middle) : channels.first(middle);
    const auto rest = rows.subspan(item / 2 * at_once);
    const Index height = std::min(at_once, std::ssize(rest)), width = std::ssize(half);
    std::vector<double> times(height), part(height * width);
    std::vector<Channel> packed(half.begin(), half.end());
    for (Index r = 0; r < height; ++r) times[r] = time[rest[r]];
    for (Index c = 0; c < width; ++c) packed[c].column = c;
    fill(times, packed, row_major(part.data(), height, width), {.threads = 1});
    for (Index r = 0; r < height; ++r) {
      for (Index c = 0; c < width; ++c) flux(rest[r], half[c].column) = part[r * width + c];
    }
  });
}

LimbDarkening limb_of(MatrixView<const double> limb, Index channel) {
  if (limb.cols != 0 && limb.cols != 2 && limb.cols != 4) {
    throw std::invalid_argument("limb darkening takes 0, 2 or 4 coefficients");
  }
  LimbDarkening darkening = {static_cast<LimbLaw>(limb.cols)};
  for (Index n = 0; n < limb.cols; ++n) darkening.u[n] = limb(channel, n);
  return darkening;
}

// By rising radius.
std::vector<Channel> list_channels(std::span<const double> radius_ratio,
                                   MatrixView<const double> limb) {
  std::vector<Channel> channels(radius_ratio.size());
  for (Index c = 0; c < std::ssize(radius_ratio); ++c) {
    channels[c] = {radius_ratio[c], limb_of(limb, c), c};
    transit::check_radius(radius_ratio[c]);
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
  if (limb.rows != count || flux.rows != times || flux.cols != count || flux.col_stride != 1 ||
      (!slopes.empty() && (count == 0 || slopes.rows % count != 0 || slopes.cols != times))) {
    throw std::invalid_argument("the limb darkening, flux or slopes have the wrong shape");
  }
  if (flux.empty()) return;
  if (count == 1 && flux.row_stride == 1 && times <= kTimesEach) {  // spares small calls the set-up
    return transit_curve(time, exposure, orbit, radius_ratio[0], limb_of(limb, 0),
                         {flux.data, time.size()}, slopes);
  }
  const std::vector<Channel> channels = list_channels(radius_ratio, limb);
  const Transit transit = {exposure, orbit};
  if (slopes.empty()) return transit.fill(time, channels, flux, execution);
  transit.fill_exactly(time, channels, flux, slopes, execution);
}

}  // namespace ariel_fast
