#include "sim/report/html/svg.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "sim/core/text.h"

namespace ringcast {
namespace {

std::string points_attribute(const std::vector<Pixel>& points) {
  std::string list;
  for (const Pixel& point : points) {
    list += fmt::format("{}{:g},{:g}", list.empty() ? "" : " ", std::round(point.x * 10) / 10,
                        std::round(point.y * 10) / 10);
  }
  return fmt::format(R"(points="{}")", list);
}

// By DejaVu Sans at 11 pixels. A UTF-8 character is counted at its first byte.
double letter_width(char letter) {
  const auto code = static_cast<unsigned char>(letter);
  if (code >= 0x80) return code >= 0xc0 ? 11.5 : 0;
  if (contains(" .,:;'/|!ijlI", {&letter, 1})) return 3.8;
  if (contains("-()[]frt", {&letter, 1})) return 4.6;
  if (contains("mwMW%@", {&letter, 1})) return 11;
  return (code >= 'a' && code <= 'z') || (code >= '0' && code <= '9') ? 7 : 8.8;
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

std::string fill_look(Fill fill) {
  constexpr std::array paints{"#1f6aa5", "#9cc7e6", "url(#hatched)", "#eceef1", "url(#crossed)"};
  return fmt::format(R"(fill="{}")", paints.at(static_cast<int>(fill)));
}

std::string_view fill_patterns() {
  return R"(<svg class="patterns" aria-hidden="true">
<pattern id="hatched" width="7" height="7" patternUnits="userSpaceOnUse"><path d="M0,0H7V7H0" fill="#ffdf9e"/>
<path d="M-1,1l2,-2M0,7l7,-7M6,8l2,-2" stroke="#7a4200" stroke-width="1.6"/></pattern>
<pattern id="crossed" width="6" height="6" patternUnits="userSpaceOnUse"><path d="M0,0H6V6H0" fill="#f6c9c4"/>
<path d="M0,0l6,6M0,6l6,-6" stroke="#9c1c12" stroke-width="1.2"/></pattern>
</svg>)";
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

void Svg::area(const std::vector<Pixel>& points, std::string_view look, std::string_view tip) {
  add("polygon", points_attribute(points), look, tip);
}

void Svg::box(Pixel corner, double width, double height, std::string_view look, std::string_view tip) {
  add("rect", fmt::format(R"(x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}")", corner.x, corner.y, width, height),
      look, tip);
}

void Svg::dot(Pixel centre, double radius, std::string_view look, std::string_view tip) {
  add("circle", fmt::format(R"(cx="{:.1f}" cy="{:.1f}" r="{:g}")", centre.x, centre.y, radius), look, tip);
}

void Svg::cross(Pixel centre, double radius, std::string_view tip) {
  add("path",
      fmt::format(R"(d="M{0:.1f},{1:.1f}l{2:.1f},{2:.1f}m0,-{2:.1f}l-{2:.1f},{2:.1f}")", centre.x - radius,
                  centre.y - radius, 2 * radius),
      R"(class="cross" stroke="#9c1c12" stroke-width="2")", tip);
}

Svg::Words Svg::extent_of(Pixel at, std::string_view words, Anchor anchor) {
  const double width = drawn_width(words), left = at.x - width * static_cast<int>(anchor) / 2;
  return {left, left + width, at.y};
}

void Svg::add_text(Pixel at, std::string_view words, Anchor anchor, std::string_view look) {
  constexpr std::array anchors{"start", "middle", "end"};
  body_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" {}>{}</text>)", at.x, at.y + 4,
                       anchors.at(static_cast<int>(anchor)), look, html_text(words));
  body_ += '\n';
}

void Svg::text(Pixel at, std::string_view words, Anchor anchor, std::string_view look) {
  if (words.empty()) return;
  written_.push_back(extent_of(at, words, anchor));
  add_text(at, words, anchor, look);
}

void Svg::lines(Pixel at, const std::vector<std::string>& lines, Anchor anchor) {
  for (const std::string& each : lines) {
    text(at, each, anchor);
    at.y += kLineHeight;
  }
}

void Svg::upright_text(Pixel at, std::string_view words, Anchor anchor, std::string_view look) {
  if (!words.empty()) add_text({-at.y, at.x}, words, anchor, fmt::format("transform=\"rotate(-90)\" {}", look));
}

bool Svg::has_room(Pixel at, std::string_view words, Anchor anchor) const {
  const Words wanted = extent_of(at, words, anchor);
  return wanted.left >= 0 && wanted.right <= width_ && std::ranges::none_of(written_, [&](const Words& there) {
           return std::abs(there.y - at.y) < kLineHeight - 1 && there.left < wanted.right + 4 &&
                  wanted.left < there.right + 4;
         });
}

bool Svg::tag(const std::vector<Pixel>& centres, std::string_view words) {
  const auto at = std::ranges::find_if(centres, [&](Pixel each) { return has_room(each, words, Anchor::middle); });
  if (at == centres.end()) return false;
  const double width = drawn_width(words) + 4;
  box({at->x - width / 2, at->y - 7.5}, width, 15, R"(rx="3" fill="#fff" stroke="#9c1c12")");
  text(*at, words, Anchor::middle, R"(class="tag" fill="#7d140c")");
  return true;
}

std::string Svg::element(double height, std::string_view label) const {
  return fmt::format(R"(<svg viewBox="0 0 {0:.0f} {1:.0f}" style="--width:{0:.0f}px" role="img" aria-label="{2}" )"
                     R"(font-family="system-ui, sans-serif" font-size="11" fill="#2b313a">)"
                     "\n{3}</svg>",
                     std::ceil(width_), std::ceil(height), html_text(label), body_);
}

double drawn_width(std::string_view words) {
  double width = 0;
  for (const char letter : words) width += letter_width(letter);
  return width;
}

std::vector<std::string> wrapped(std::string_view words, double width) {
  std::vector<std::string> lines;
  while (!words.empty()) {
    std::size_t end = 1;
    for (double used = letter_width(words[0]); end < words.size(); ++end) {
      used += letter_width(words[end]);
      if (used > width && letter_width(words[end]) > 0) break;
    }
    if (end < words.size() && words[end] != ' ') {
      if (const std::size_t last = words.find_last_of(" -", end - 1); last != words.npos && last > 0) end = last + 1;
    }
    lines.emplace_back(trim(words.substr(0, end)));
    words = trim(words.substr(end));
  }
  return lines;
}

}  // namespace ringcast
