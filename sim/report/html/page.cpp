#include "sim/report/html/page.h"

#include <fmt/core.h>

#include <array>

namespace ringcast {
namespace {

constexpr const char* kPageStyle = R"(
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2128; background: #fff; max-width: 1120px; margin: 0 auto;
       padding: 12px 24px 48px; overflow-wrap: anywhere }
h1 { font-size: 24px; margin: 16px 0 8px }
h2 { font-size: 18px; margin: 32px 0 10px; padding-bottom: 4px; border-bottom: 1px solid #d5d9de }
p, ul { margin: 8px 0 }
pre { font-size: 12.5px; background: #f5f6f8; padding: 12px; overflow-x: auto }
.verdict { padding: 10px 14px; border-left: 5px solid; font-weight: 600 }
.good { background: #e6f5ee; border-color: #009e73 }
.doubtful { background: #fdf3dc; border-color: #e69f00 }
.bad { background: #fce9e0; border-color: #d55e00 }
figure { display: inline-block; vertical-align: top; max-width: 100%; margin: 10px 12px 10px 0 }
figcaption { font-weight: 600; margin-bottom: 4px; width: 0; min-width: 100% }
svg { max-width: 100%; height: auto; font-size: 12px; fill: #333a44 }
.table { max-height: 960px; overflow: auto; margin: 10px 0 }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { padding: 2px 12px; text-align: left; vertical-align: top }
th { position: sticky; top: 0; background: #e9ecf0 }
tr:nth-child(odd) { background: #f7f8fa }
.number { text-align: right; white-space: nowrap }
)";

}  // namespace

void Page::heading(std::string_view text) { body_ += fmt::format("<h2>{}</h2>\n", html_text(text)); }

void Page::paragraph(std::string_view text) { body_ += fmt::format("<p>{}</p>\n", html_text(text)); }

void Page::verdict(std::string_view text, Tone tone) {
  constexpr std::array tones{"good", "doubtful", "bad"};
  body_ += fmt::format("<p class=\"verdict {}\">{}</p>\n", tones.at(static_cast<int>(tone)), html_text(text));
}

void Page::list(const std::vector<std::string>& items) {
  if (items.empty()) return;
  body_ += "<ul>\n";
  for (const std::string& item : items) body_ += fmt::format("<li>{}</li>\n", html_text(item));
  body_ += "</ul>\n";
}

void Page::preformatted(std::string_view text) { body_ += fmt::format("<pre>{}</pre>\n", html_text(text)); }

void Page::table(const Table& table) {
  const std::vector<bool> numeric = numeric_columns(table);
  body_ += "<div class=\"table\"><table>\n";
  for (const auto& row : table) {
    body_ += "<tr>";
    for (std::size_t i = 0; i < row.size(); ++i) {
      body_ += fmt::format("<{0}{1}>{2}</{0}>", &row == table.data() ? "th" : "td",
                           numeric[i] ? " class=\"number\"" : "", html_text(row[i]));
    }
    body_ += "</tr>\n";
  }
  body_ += "</table></div>\n";
}

void Page::figure(std::string_view title, const std::string& svg) {
  body_ += fmt::format("<figure><figcaption>{}</figcaption>{}</figure>\n", html_text(title), svg);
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
<h1>{0}</h1>
{2}</body>
</html>
)",
                     html_text(title_), kPageStyle, body_);
}

}  // namespace ringcast
