#include "sim/report/html/svg.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr double kLetterWidth = 6.8;

std::string points_attribute(const std::vector<Pixel>& points) {
  std::string list;
  for (const Pixel& point : points) list += fmt::format("{}{:.1f},{:.1f}", list.empty() ? "" : " ", point.x, point.y);
  return fmt::format(R"(points="{}")", list);
}

}  // namespace

std::string html_text(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (contains("<>&\"'", {&c, 1})) {
      escaped += fmt::format("&#{};", static_cast<int>(c));
    } else {
      escaped += c != '\n' && static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return escaped;
}

void Svg::add(std::string_view tag, const std::string& attributes, std::string_view look, std::string_view tip) {
  body_ += fmt::format("<{} {} {}", tag, attributes, look);
  body_ += tip.empty() ? "/>\n" : fmt::format("><title>{}</title></{}>\n", html_text(tip), tag);
}

void Svg::line(const std::vector<Pixel>& points, std::string_view look, std::string_view tip) {
  add("polyline", points_attribute(points) + R"( fill="none")", look, tip);
}

void Svg::curve(Pixel from, Pixel control, Pixel to, std::string_view look, std::string_view tip) {
  add("path",
      fmt::format(R"(d="M{:.1f},{:.1f} Q{:.1f},{:.1f} {:.1f},{:.1f}" fill="none")", from.x, from.y, control.x,
                  control.y, to.x, to.y),
      look, tip);
}

void Svg::area(const std::vector<Pixel>& points, std::string_view look) {
  add("polygon", points_attribute(points), look, "");
}

void Svg::box(Pixel corner, double width, double height, std::string_view look, std::string_view tip) {
  add("rect", fmt::format(R"(x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}")", corner.x, corner.y, width, height),
      look, tip);
}

void Svg::dot(Pixel centre, double radius, std::string_view look, std::string_view tip) {
  add("circle", fmt::format(R"(cx="{:.1f}" cy="{:.1f}" r="{:g}")", centre.x, centre.y, radius), look, tip);
}

void Svg::text(Pixel at, std::string_view words, Anchor anchor, std::string_view look) {
  constexpr std::array anchors{"start", "middle", "end"};
  body_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" {}>{}</text>)", at.x, at.y + 4,
                       anchors.at(static_cast<int>(anchor)), look, html_text(words));
  body_ += '\n';
}

std::string Svg::element(double height, std::string_view label) const {
  return fmt::format(
      "<svg viewBox=\"0 0 {0:.0f} {1:.0f}\" width=\"{0:.0f}\" role=\"img\" aria-label=\"{2}\">\n{3}</svg>", width_,
      height, html_text(label), body_);
}

double drawn_width(std::string_view words) { return kLetterWidth * static_cast<double>(words.size()); }

std::string fitted(std::string_view words, double width) {
  if (drawn_width(words) <= width + 1) return std::string(words);
  auto kept = static_cast<std::size_t>(std::max(0.0, width / kLetterWidth - 1));
  while (kept > 0 && (words[kept] & 0xc0) == 0x80) --kept;  // not within a UTF-8 character
  return std::string(words.substr(0, kept)) + "…";
}

}  // namespace ringcast
