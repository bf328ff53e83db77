// How far an answer can be trusted.
#pragma once

#include <algorithm>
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

// Whatever else holds, `reason` keeps the answer from being calibrated, and from having a band.
inline Trust doubted(const Trust& trust, const std::string& reason) {
  if (trust.basis == Basis::calibrated) return {Basis::extrapolated, {}, reason};
  return {trust.basis, {}, reason + "; " + trust.reason};
}

constexpr std::string_view name_of(Basis basis) {
  return basis == Basis::calibrated ? "calibrated" : basis == Basis::extrapolated ? "extrapolated" : "datasheet";
}

}  // namespace ringcast
