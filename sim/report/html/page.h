// One HTML page that needs no network and runs no script. Everything given to it is plain text, and stays text.
#pragma once

#include <string>
#include <vector>

#include "sim/report/html/charts.h"
#include "sim/report/html/svg.h"
#include "sim/report/text/table.h"

namespace ringcast {

enum class Tone { good, doubtful, bad };

class Page {
 public:
  explicit Page(std::string title) : title_(std::move(title)) {}

  void heading(std::string_view text);
  void paragraph(std::string_view text);
  // The answer, in a coloured box.
  void verdict(std::string_view text, Tone tone);
  void list(const std::vector<std::string>& items);
  void preformatted(std::string_view text);
  // A long table scrolls under its header.
  void table(const Table& table);

  // Curves, a Scatter or Bars. Charts that follow each other stand side by side.
  template <class Chart>
  void chart(const Chart& chart) {
    figure(chart.title, draw(chart));
  }
  void drawing(std::string_view title, const Svg& svg, double height) { figure(title, svg.element(height, title)); }

  std::string html() const;

 private:
  void figure(std::string_view title, const std::string& svg);

  std::string title_;
  std::string body_;
};

}  // namespace ringcast
