#include "sim/report/html/page.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "sim/core/text.h"

namespace ringcast {
namespace {

// A drawing shrinks until its letters have 9 pixels, and then scrolls. Paper cannot scroll.
constexpr const char* kPageStyle = R"(
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2128; background: #fff; max-width: 1120px; margin: 0 auto;
       padding: 12px 12px 48px; overflow-wrap: anywhere; print-color-adjust: exact }
h1 { font-size: 22px; line-height: 1.3; margin: 16px 0 10px }
h2, summary { font-size: 17px; font-weight: 700; margin: 28px 0 10px; padding-bottom: 4px; border-bottom: 1px solid #d5d9de }
summary { font-size: 15px; margin-top: 14px; cursor: pointer }
details details > summary { font-size: 14px; font-weight: 400; border: 0; margin: 6px 0 0 }
h3 { font-size: 15px; margin: 18px 0 4px }
h2, h2 + p, h3, [open] > summary, .verdict { break-after: avoid }
p, ul { margin: 8px 0 }
ul { padding-left: 22px }
.verdict { padding: 10px 14px; border-left: 6px solid; break-inside: avoid }
h1 + .verdict { font-size: 17px }
.verdict::before, .failing::before { font-weight: 700; margin-right: .4em }
.plain { background: #edf3f9; border-color: #1f6aa5 }
.good { background: #e6f5ee; border-color: #007a58 }
.good::before { content: "\2713" }
.doubtful { background: #fdf3dc; border: 2px dashed #a66f00 }
.doubtful::before { content: "!" }
.bad { background: #fce9e0; border: 3px solid #9c1c12 }
.bad::before, .failing::before { content: "\2717" }
.failing { font-weight: 700; color: #9c1c12; white-space: nowrap }
figure { display: inline-block; vertical-align: top; max-width: 100%; overflow-x: auto; margin: 10px 12px 10px 0;
         break-inside: avoid }
figcaption { font-size: 14px; font-weight: 600; margin-bottom: 4px; width: 0; min-width: 100% }
figure svg { display: block; width: calc(var(--width) * 1.25); max-width: 100%; min-width: calc(var(--width) * .82) }
text { pointer-events: none }
.patterns { position: absolute; width: 0; height: 0 }
.narrow { display: none }
.table { overflow-x: auto; margin: 10px 0 }
figure::-webkit-scrollbar, .table::-webkit-scrollbar { width: 6px; height: 6px; background: #eceef1 }
figure::-webkit-scrollbar-thumb, .table::-webkit-scrollbar-thumb { background: #8a929c }
.long { max-height: 80vh }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { padding: 2px 9px; text-align: left; vertical-align: top }
thead th { position: sticky; top: 0; background: #e3e7ec; vertical-align: bottom }
tr { break-inside: avoid }
tbody tr:nth-child(even) { background: #f5f6f8 }
.number { text-align: right }
td.number, td.word { white-space: nowrap }
td.prose { min-width: 13em; overflow-wrap: anywhere }
@media screen and (max-width: 740px) {
  h1 { font-size: 19px }
  h1 + .verdict { font-size: 15px }
  figure { margin-right: 0 }
  table { font-size: 12px }
  th, td { padding: 2px 5px }
  .wide { display: none }
  .narrow { display: block }
}
@page { margin: 10mm }
@media print {
  body { font-size: 12px; padding: 0 }
  h1 + .verdict, h2 { font-size: 14px }
  summary, h3, figcaption { font-size: 12px }
  figure { margin-right: 6px }
  figure svg { width: calc(var(--width) * .82); min-width: 0; max-height: 900px }
  figure, .table { overflow: visible; max-height: none }
  table { font-size: 9.5px }
  th, td { padding: 1px 4px }
  thead th { position: static }
  td.word { white-space: normal }
  td.prose { min-width: 8em }
}
)";

constexpr std::size_t kLongestWord = 28, kLongTable = 60;

bool is_failing_word(const std::string& cell) {
  constexpr std::array<std::string_view, 6> words{"slow", "all slow", "failed", "missing", "off", "faulty"};
  return std::ranges::count(words, lower(cell)) > 0;
}

// A field's name may wrap at its underscores.
std::string header_html(std::string_view header) {
  std::string html;
  for (const char c : html_text(header)) html += c == '_' ? "_<wbr>" : std::string(1, c);
  return html;
}

// The class of each column's cells; empty if it has none. Only prose is wrapped.
std::vector<std::string_view> column_classes(const Table& table) {
  const std::vector<bool> numeric = numeric_columns(table);
  std::vector<std::string_view> classes(numeric.size());
  for (std::size_t i = 0; i < classes.size(); ++i) {
    std::size_t longest = 0;
    for (std::size_t row = 1; row < table.size(); ++row)
      longest = std::max(longest, i < table[row].size() ? table[row][i].size() : 0);
    classes[i] = longest == 0 ? "" : longest > kLongestWord ? "prose" : numeric[i] ? "number" : "word";
  }
  return classes;
}

}  // namespace

Page::Page(std::string title, std::string_view answer, Tone tone) : title_(std::move(title)) { verdict(answer, tone); }

void Page::heading(std::string_view text) { body_ += fmt::format("<h2>{}</h2>\n", html_text(text)); }

void Page::subheading(std::string_view text) { body_ += fmt::format("<h3>{}</h3>\n", html_text(text)); }

void Page::paragraph(std::string_view text) { body_ += fmt::format("<p>{}</p>\n", html_text(text)); }

void Page::verdict(std::string_view text, Tone tone) {
  constexpr std::array tones{"plain", "good", "doubtful", "bad"};
  body_ += fmt::format("<p class=\"verdict {}\">{}</p>\n", tones.at(static_cast<int>(tone)), html_text(text));
}

void Page::list(const std::vector<std::string>& items) {
  if (items.empty()) return;
  body_ += "<ul>\n";
  for (const std::string& item : items) body_ += fmt::format("<li>{}</li>\n", html_text(item));
  body_ += "</ul>\n";
}

void Page::table(const Table& table) {
  if (table.size() < 2) return;
  const std::vector<std::string_view> classes = column_classes(table);
  std::vector<std::string> header = table[0];
  header.resize(classes.size());
  body_ += fmt::format(R"(<div class="table{}"><table><thead><tr>)", table.size() > kLongTable ? " long" : "");
  for (std::size_t i = 0; i < classes.size(); ++i) {
    if (!classes[i].empty()) body_ += fmt::format(R"(<th class="{}">{}</th>)", classes[i], header_html(header[i]));
  }
  body_ += "</tr></thead><tbody>\n";
  for (std::size_t row = 1; row < table.size(); ++row) {
    body_ += "<tr>";
    for (std::size_t i = 0; i < classes.size(); ++i) {
      if (classes[i].empty()) continue;
      const std::string cell = i < table[row].size() ? table[row][i] : "";
      const bool fails = i > 0 && (header[i].empty() || header[i] == "verdict") && is_failing_word(cell);
      body_ += fmt::format(R"(<td class="{}">{}</td>)", fails ? "failing" : classes[i], html_text(cell));
    }
    body_ += "</tr>\n";
  }
  body_ += "</tbody></table></div>\n";
}

void Page::facts(const Table& facts) {
  if (facts.empty()) return;
  body_ += "<div class=\"table\"><table>\n";
  for (const auto& fact : facts) {
    body_ += fmt::format("<tr><th scope=\"row\">{}</th><td class=\"prose\">{}</td></tr>\n", html_text(fact[0]),
                         html_text(fact[1]));
  }
  body_ += "</table></div>\n";
}

void Page::section(std::string_view title, bool is_open, const std::function<void()>& fill) {
  body_ += fmt::format("<details{}><summary>{}</summary>\n", is_open ? " open" : "", html_text(title));
  fill();
  body_ += "</details>\n";
}

void Page::chart(const Bars& bars) {
  const std::vector<std::string> parts = draw(bars);
  for (std::size_t i = 0; i < parts.size(); ++i)
    figure(parts.size() == 1 ? bars.title : fmt::format("{} ({} of {})", bars.title, i + 1, parts.size()), parts[i]);
}

void Page::figure(std::string_view title, const std::string& svg, const std::string& narrow_svg) {
  body_ += fmt::format("<figure><figcaption>{}</figcaption>\n{}\n</figure>\n", html_text(title),
                       narrow_svg.empty()
                           ? svg
                           : fmt::format(R"(<div class="wide">{}</div><div class="narrow">{}</div>)", svg, narrow_svg));
}

std::string Page::html() const {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title>
<style>{1}</style>
</head>
<body>
{2}
<h1>{0}</h1>
{3}</body>
</html>
)",
                     html_text(title_), kPageStyle, fill_patterns(), body_);
}

}  // namespace ringcast
