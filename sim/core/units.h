// Quantities as types. Each holds a double in its base unit: bytes, seconds, bytes a second.
#pragma once

#include <compare>
#include <string>
#include <string_view>

namespace ringcast {

template <class Derived>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): with a private constructor it would be no aggregate.
struct Quantity {
  double value = 0;

  friend constexpr auto operator<=>(const Quantity&, const Quantity&) = default;
  friend constexpr Derived operator+(Derived a, Derived b) { return {{a.value + b.value}}; }
  friend constexpr Derived operator-(Derived a, Derived b) { return {{a.value - b.value}}; }
  friend constexpr Derived operator*(Derived a, double factor) { return {{a.value * factor}}; }
  friend constexpr Derived operator*(double factor, Derived a) { return a * factor; }
  friend constexpr Derived operator/(Derived a, double divisor) { return {{a.value / divisor}}; }
  friend constexpr double operator/(Derived a, Derived b) { return a.value / b.value; }
  friend constexpr Derived& operator+=(Derived& a, Derived b) { return a = a + b; }
  friend constexpr Derived& operator-=(Derived& a, Derived b) { return a = a - b; }
};

struct Bytes : Quantity<Bytes> {};

struct Duration : Quantity<Duration> {
  constexpr double us() const { return value * 1e6; }
};

struct Bandwidth : Quantity<Bandwidth> {
  constexpr double gb_per_s() const { return value / 1e9; }
};

constexpr Bytes bytes(double count) { return {{count}}; }
constexpr Bytes kib(double count) { return bytes(count * 1024); }
constexpr Bytes mib(double count) { return kib(count * 1024); }
constexpr Bytes gib(double count) { return mib(count * 1024); }
constexpr Duration seconds(double count) { return {{count}}; }
constexpr Duration microseconds(double count) { return {{count / 1e6}}; }
constexpr Bandwidth gb_per_s(double count) { return {{count * 1e9}}; }

constexpr Duration operator/(Bytes size, Bandwidth rate) { return {{size.value / rate.value}}; }
constexpr Bandwidth operator/(Bytes size, Duration time) { return {{size.value / time.value}}; }
constexpr Bytes operator*(Bandwidth rate, Duration time) { return {{rate.value * time.value}}; }

inline constexpr Bytes kLargestSize = gib(64 * 1024);

// "4096", "4K", "1.5GiB": K, M, G and T are powers of 1024, as in rccl-tests.
Bytes parse_size(std::string_view text);
// "77GB/s", "400Gb/s", "5.3TB/s": decimal prefixes; B is a byte and b a bit.
Bandwidth parse_bandwidth(std::string_view text);
// "2us", "1.5ms".
Duration parse_duration(std::string_view text);
// "5%" as 0.05.
double parse_share(std::string_view text);

// For people: "4 MiB", "13.1 us", "48.4 GB/s".
std::string to_string(Bytes size);
std::string to_string(Duration time);
std::string to_string(Bandwidth rate);

}  // namespace ringcast
