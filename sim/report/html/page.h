// One HTML page that needs no network and runs no script. Everything given to it is plain text, and stays text.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/report/html/bars.h"
#include "sim/report/html/charts.h"
#include "sim/report/text/table.h"
#include "sim/report/text/tone.h"

namespace ringcast {

class Page {
 public:
  // `answer` is the sentence that the page opens with.
  Page(std::string title, std::string_view answer, Tone tone);

  void heading(std::string_view text);
  void subheading(std::string_view text);
  void paragraph(std::string_view text);
  // In a box whose sign and border show the tone.
  void verdict(std::string_view text, Tone tone);
  void list(const std::vector<std::string>& items);
  // Columns with nothing in them are left out, and so is a table without rows.
  void table(const Table& table);
  // Pairs of a label and its text.
  void facts(const Table& facts);
  // What `fill` adds can be folded under the title.
  void section(std::string_view title, bool is_open, const std::function<void()>& fill);

  // Figures that follow each other stand side by side.
  void chart(const Curves& curves) { figure(curves.title, draw(curves)); }
  void chart(const Scatter& scatter) { figure(scatter.title, draw(scatter)); }
  void chart(const Bars& bars);
  void drawing(std::string_view title, const Svg& svg, double height) { figure(title, svg.element(height, title)); }
  // One <svg> element, and perhaps another that replaces it on a phone.
  void figure(std::string_view title, const std::string& svg, const std::string& narrow_svg = "");
  void end_row() { body_ += "<br>\n"; }

  std::string html() const;

 private:
  std::string title_;
  std::string body_;
};

}  // namespace ringcast
