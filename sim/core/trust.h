// How far an answer can be trusted.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>

namespace ringcast {

// From most to least trusted.
enum class Basis { calibrated, extrapolated, datasheet };

struct Trust {
  Basis basis = Basis::datasheet;
  std::optional<double> band;  // how much longer the real time may be, such as 0.05; absent where nothing tells
  std::string reason;
  std::optional<double> below;  // how much shorter, if that is less
  bool rough = false;           // nothing comparable was measured, so the band is a judgement

  // The ends of the band, over the time. There must be one.
  double low() const { return 1 - std::min(below.value_or(*band), 0.99); }
  double high() const { return 1 + *band; }
};

// With a band whose ends are these doubts in log time, in steps of 0.01%.
inline Trust with_band(Trust trust, double below, double above) {
  const auto rounded = [](double share) { return std::round(share * 1e4) / 1e4; };
  trust.below = rounded(-std::expm1(-below));
  trust.band = std::max(rounded(std::expm1(above)), *trust.below);
  return trust;
}

// No longer calibrated, with `doubt` added to both ends of its band, in log time and in quadrature. `reason` is
// appended.
inline Trust widened(Trust trust, double doubt, std::string_view reason) {
  trust.reason += reason;
  trust.basis = std::max(trust.basis, Basis::extrapolated);
  trust.below = -std::expm1(-std::hypot(std::log(trust.low()), doubt));
  trust.band = std::expm1(std::hypot(std::log(trust.high()), doubt));
  return trust;
}

constexpr std::string_view name_of(Basis basis) {
  return basis == Basis::calibrated ? "calibrated" : basis == Basis::extrapolated ? "extrapolated" : "datasheet";
}

}  // namespace ringcast
