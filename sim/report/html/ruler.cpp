#include "sim/report/html/ruler.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/core/units.h"

namespace ringcast {
namespace {

std::string short_number(double value) {
  return std::abs(value) < 999.5 ? fmt::format("{:.3g}", value) : fmt::format("{:.0f}", value);
}

}  // namespace

std::string value_text(double value, Scale scale) {
  if (scale == Scale::size) return to_string(bytes(value));
  if (scale != Scale::time) return short_number(value);
  return value < 1e3   ? short_number(value) + " us"
         : value < 1e6 ? short_number(value / 1e3) + " ms"
                       : short_number(value / 1e6) + " s";
}

Ruler::Ruler(Scale scale, std::vector<double> values, double first_pixel, double last_pixel)
    : scale_(scale), first_pixel_(first_pixel), last_pixel_(last_pixel) {
  std::erase_if(values, [&](double value) { return !shows(value); });
  if (values.empty()) values = {1};
  const auto [least, most] = std::minmax_element(values.begin(), values.end());
  if (scale == Scale::linear) {
    const double first = std::min(0.0, *least), span = *most > first ? *most - first : 1;
    const double decade = std::pow(10, std::floor(std::log10(span / 8))), wanted = span / 8 / decade;
    step_ = decade * (wanted <= 1 ? 1 : wanted <= 2 ? 2 : wanted <= 5 ? 5 : 10);
    low_ = std::floor(first / step_) * step_;
    high_ = std::ceil((first + span) / step_) * step_;
    return;
  }
  const double margin = std::max(0.03 * (along(*most) - along(*least)), *most < 3 * *least ? 0.6 : 0.0);
  low_ = along(*least) - margin;
  high_ = along(*most) + margin;
}

bool Ruler::shows(double value) const { return std::isfinite(value) && (scale_ == Scale::linear || value > 0); }

double Ruler::pixel(double value) const {
  return first_pixel_ + std::clamp((along(value) - low_) / (high_ - low_), 0.0, 1.0) * (last_pixel_ - first_pixel_);
}

std::vector<double> Ruler::ticks() const {
  std::vector<double> ticks;
  if (scale_ == Scale::linear) {
    for (auto i = std::lround(low_ / step_); i <= std::lround(high_ / step_); ++i) ticks.push_back(i * step_);
    return ticks;
  }
  const double span = high_ - low_;
  const double size_base = span > 40 ? 1024 : span > 24 ? 32 : span > 11 ? 16 : span > 5 ? 4 : 2;
  const double base = scale_ == Scale::size ? size_base : std::pow(10, std::ceil(span / 30));
  const bool fine = scale_ != Scale::size && span < 9;
  for (auto i = std::lround(low_ / std::log2(base)) - 1; i * std::log2(base) <= high_; ++i) {
    for (const double multiple : fine ? std::vector<double>{1, 2, 5} : std::vector<double>{1}) {
      const double tick = multiple * std::pow(base, i);
      if (along(tick) >= low_ && along(tick) <= high_) ticks.push_back(tick);
    }
  }
  return ticks;
}

double Ruler::least() const { return scale_ == Scale::linear ? low_ : std::exp2(low_); }

double Ruler::most() const { return scale_ == Scale::linear ? high_ : std::exp2(high_); }

double Ruler::along(double value) const { return scale_ == Scale::linear ? value : std::log2(std::max(value, 1e-300)); }

}  // namespace ringcast
