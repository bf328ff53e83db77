// How far an answer can be trusted.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ringcast {

// From most to least trusted.
enum class Basis { calibrated, extrapolated, datasheet };

struct Trust {
  Basis basis = Basis::datasheet;
  std::optional<double> band;  // relative error that covers most residuals, such as 0.05; absent without residuals
  std::string reason;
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
