// Where values fall along one side of a drawing, and the round ones among them.
#pragma once

#include <string>
#include <vector>

namespace ringcast {

// `size` is in bytes and `time` in microseconds; both are logarithmic, with ticks such as "4 MiB" and "10 ms".
enum class Scale { linear, size, time };

// To three digits, with the scale's unit.
std::string value_text(double value, Scale scale);

class Ruler {
 public:
  // It spans the values, and if it is linear, zero.
  Ruler(Scale scale, std::vector<double> values, double first_pixel, double last_pixel);

  bool shows(double value) const;
  double pixel(double value) const;
  std::vector<double> ticks() const;
  double least() const;
  double most() const;

 private:
  double along(double value) const;

  Scale scale_;
  double first_pixel_, last_pixel_;
  double low_ = 0, high_ = 1, step_ = 1;
};

}  // namespace ringcast
