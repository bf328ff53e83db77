#include "sim/core/units.h"

#include <cmath>
#include <map>

#include "sim/core/error.h"
#include "sim/core/text.h"

namespace ringcast {

Bytes parse_size(std::string_view text) {
  const auto parsed = number_with_unit(text);
  const std::string unit = parsed ? lower(parsed->unit) : "";
  const auto prefix = unit.empty() ? std::string::npos : std::string_view("kmgt").find(unit[0]);
  const std::string rest = prefix == std::string::npos ? unit : unit.substr(1);
  if (!parsed || parsed->number < 0 || !(rest.empty() || rest == "b" || (rest == "ib" && rest != unit))) {
    fail("'{}' is not a size; write a byte count such as 4096, 64K, 4M or 1G", text);
  }
  const Bytes size = bytes(prefix == std::string::npos ? parsed->number : parsed->number * std::pow(1024, prefix + 1));
  if (size > kLargestSize) fail("size '{}' is past the limit of {}", text, to_string(kLargestSize));
  if (unit == rest && size.value != std::floor(size.value)) fail("size '{}' is not a whole number of bytes", text);
  return bytes(std::floor(size.value));
}

Bandwidth parse_bandwidth(std::string_view text) {
  static const std::map<char, double> prefixes{{'K', 1e3}, {'k', 1e3}, {'M', 1e6}, {'G', 1e9}, {'T', 1e12}};
  static const std::map<std::string, double> bases{
      {"B/s", 1}, {"Bps", 1}, {"b/s", 0.125}, {"bps", 0.125}, {"bit/s", 0.125}};
  const auto parsed = number_with_unit(text);
  if (!parsed || parsed->unit.empty() || !prefixes.contains(parsed->unit[0]) ||
      !bases.contains(parsed->unit.substr(1))) {
    fail("'{}' is not a bandwidth; write it as 77GB/s (bytes) or 400Gb/s (bits)", text);
  }
  return {{parsed->number * prefixes.at(parsed->unit[0]) * bases.at(parsed->unit.substr(1))}};
}

Duration parse_duration(std::string_view text) {
  static const std::map<std::string, double> units{{"ns", 1e9}, {"us", 1e6}, {"µs", 1e6}, {"ms", 1e3}, {"s", 1}};
  const auto parsed = number_with_unit(text);
  if (!parsed || parsed->number < 0 || !units.contains(lower(parsed->unit))) {
    fail("'{}' is not a time; write it as 500ns, 2us, 1.5ms or 1s", text);
  }
  return seconds(parsed->number / units.at(lower(parsed->unit)));
}

std::string to_string(Bytes size) {
  double count = size.value;
  for (const char* unit : {"B", "KiB", "MiB", "GiB"}) {
    if (count < 1024) return fmt::format("{:.4g} {}", count, unit);
    count /= 1024;
  }
  return fmt::format("{:.4g} TiB", count);
}

std::string to_string(Duration time) {
  if (std::abs(time.value) < 1e-3) return fmt::format("{:.1f} us", time.us());
  return std::abs(time.value) < 1 ? fmt::format("{:.2f} ms", time.value * 1e3) : fmt::format("{:.2f} s", time.value);
}

std::string to_string(Bandwidth rate) {
  return rate < gb_per_s(1) ? fmt::format("{:.3g} GB/s", rate.gb_per_s()) : fmt::format("{:.1f} GB/s", rate.gb_per_s());
}

double parse_share(std::string_view text) {
  const auto parsed = number_with_unit(text);
  if (!parsed || parsed->number < 0 || (parsed->unit != "%" && (parsed->number != 0 || !parsed->unit.empty()))) {
    fail("'{}' is not a percentage; write it as \"5%\"", text);
  }
  return parsed->number / 100;
}

}  // namespace ringcast
