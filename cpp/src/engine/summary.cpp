#include "engine/summary.hpp"

#include <cstring>
#include <stdexcept>

namespace ariel_fast::engine {
namespace {

constexpr std::size_t kFigures = sizeof(Summary::Figures) / sizeof(double);

template <class Visit>
void for_each_array(Summary& s, Visit visit) {
  const auto each = [&](auto&... arrays) { (visit(arrays), ...); };
  each(s.wavelength, s.sensor, s.depth, s.variance, s.modes, s.mode_depth, s.mode_slopes,
       s.mode_covariance, s.nuisance.precision, s.nuisance.info, s.orbit, s.orbit_prior.mean,
       s.orbit_prior.root, s.given_limb.mean, s.given_limb.covariance, s.limb_offsets);
}

void require_whole(bool whole) {
  if (!whole) throw std::invalid_argument("this is not a visit's summary");
}

}  // namespace

Layout Summary::layout() const {
  const std::vector<int> numbers(sensor.begin(), sensor.end());
  return Layout({wavelength.data(), numbers.size()}, numbers);
}

VisitSummary pack(Summary summary) {
  std::size_t size = kFigures;
  for_each_array(summary, [&](const auto& array) { size += 2 + array.size(); });
  std::vector<double> packed(kFigures);
  packed.reserve(size);
  std::memcpy(packed.data(), &summary.figures, sizeof(summary.figures));
  for_each_array(summary, [&](const auto& array) {
    packed.push_back(static_cast<double>(array.rows()));
    packed.push_back(static_cast<double>(array.cols()));
    packed.insert(packed.end(), array.data(), array.data() + array.size());
  });
  return {std::move(packed), summary.flags()};
}

Summary unpack(std::span<const double> packed) {
  Summary summary;
  require_whole(packed.size() >= kFigures);
  std::memcpy(static_cast<void*>(&summary.figures), packed.data(), sizeof(summary.figures));
  packed = packed.subspan(kFigures);
  for_each_array(summary, [&](auto& array) {
    require_whole(packed.size() >= 2);
    const double rows = packed[0], cols = packed[1];
    require_whole(std::min(rows, cols) >= 0 && std::max(rows, cols) < 1e9 &&
                  rows * cols + 2 <= static_cast<double>(packed.size()) &&
                  (cols == 1 || !array.IsVectorAtCompileTime));
    array.resize(static_cast<Index>(rows), static_cast<Index>(cols));
    std::copy_n(packed.begin() + 2, array.size(), array.data());
    packed = packed.subspan(2 + array.size());
  });
  require_whole(packed.empty());
  return summary;
}

}  // namespace ariel_fast::engine
