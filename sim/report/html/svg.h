// A drawing as inline SVG, in pixels from the top left. All text passes through html_text, so it stays text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ringcast {

// The text with its markup characters escaped, for an element's content or a quoted attribute.
std::string html_text(std::string_view text);

struct Pixel {
  double x = 0, y = 0;
};

enum class Anchor { start, middle, end };

// `look` is SVG attributes, written by the program and never by the user. `tip` shows when the pointer rests on a
// shape.
class Svg {
 public:
  explicit Svg(double width) : width_(width) {}

  void line(const std::vector<Pixel>& points, std::string_view look, std::string_view tip = "");
  void curve(Pixel from, Pixel control, Pixel to, std::string_view look, std::string_view tip = "");
  void area(const std::vector<Pixel>& points, std::string_view look);
  void box(Pixel corner, double width, double height, std::string_view look, std::string_view tip = "");
  void dot(Pixel centre, double radius, std::string_view look, std::string_view tip = "");
  // `at` is level with the middle of the letters.
  void text(Pixel at, std::string_view words, Anchor anchor = Anchor::start, std::string_view look = "");

  // The <svg> element. `label` is what a screen reader says of it.
  std::string element(double height, std::string_view label) const;

 private:
  void add(std::string_view tag, const std::string& attributes, std::string_view look, std::string_view tip);

  double width_;
  std::string body_;
};

// About how wide the words are drawn, and the words cut to fit a width.
double drawn_width(std::string_view words);
std::string fitted(std::string_view words, double width);

}  // namespace ringcast
