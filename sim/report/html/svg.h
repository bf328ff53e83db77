// A drawing as inline SVG, in pixels from the top left. All text passes through html_text, so it stays text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ringcast {

// A drawing of the usual width fits a phone, and two fit side by side on a desk's screen or on paper.
inline constexpr double kFigureWidth = 420, kWideFigureWidth = 880, kLineHeight = 14;

// The text with its markup characters escaped, for an element's content or a quoted attribute.
std::string html_text(std::string_view text);

struct Pixel {
  double x = 0, y = 0;
};

enum class Anchor { start, middle, end };

// Fills that stay apart in grey. `crossed` is kept for what has failed or is slow.
enum class Fill { solid, pale, hatched, blank, crossed };
std::string fill_look(Fill fill);
// The element that defines their patterns, which a page holds once.
std::string_view fill_patterns();

// `look` is SVG attributes, written by the program and never by the user. `tip` shows when the pointer rests on a
// shape.
class Svg {
 public:
  explicit Svg(double width) : width_(width) {}

  double width() const { return width_; }

  void line(const std::vector<Pixel>& points, std::string_view look, std::string_view tip = "");
  void curve(Pixel from, Pixel control, Pixel to, std::string_view look, std::string_view tip = "");
  void area(const std::vector<Pixel>& points, std::string_view look, std::string_view tip = "");
  void box(Pixel corner, double width, double height, std::string_view look, std::string_view tip = "");
  void dot(Pixel centre, double radius, std::string_view look, std::string_view tip = "");
  void cross(Pixel centre, double radius, std::string_view tip = "");

  // `at` is level with the middle of the letters.
  void text(Pixel at, std::string_view words, Anchor anchor = Anchor::start, std::string_view look = "");
  // One under the other, from `at` down.
  void lines(Pixel at, const std::vector<std::string>& lines, Anchor anchor = Anchor::start);
  // Reads upwards from `at`.
  void upright_text(Pixel at, std::string_view words, Anchor anchor, std::string_view look = "");
  // Whether the words would lie within the width, and clear of those that are there.
  bool has_room(Pixel at, std::string_view words, Anchor anchor) const;
  // Words in a frame, at the first of `centres` that has room. False if none has.
  bool tag(const std::vector<Pixel>& centres, std::string_view words);

  // The <svg> element. `label` is what a screen reader says of it.
  std::string element(double height, std::string_view label) const;

 private:
  struct Words {
    double left = 0, right = 0, y = 0;
  };
  static Words extent_of(Pixel at, std::string_view words, Anchor anchor);
  void add(std::string_view tag, const std::string& attributes, std::string_view look, std::string_view tip);
  void add_text(Pixel at, std::string_view words, Anchor anchor, std::string_view look);

  double width_;
  std::string body_;
  std::vector<Words> written_;
};

// At least as wide as the words are drawn, in the widest of the usual fonts.
double drawn_width(std::string_view words);
// The words in lines that fit the width, broken at spaces or hyphens where there are any.
std::vector<std::string> wrapped(std::string_view words, double width);

}  // namespace ringcast
