#include "sim/report/html/page.h"

#include <limits>
#include <nlohmann/json.hpp>

#include "sim/core/json.h"
#include "sim/report/text/perfetto.h"
#include "tests/support/support.h"

namespace ringcast::test {
namespace {

TEST(DoesTextStayTextOnAPage, InEveryPlaceThatTakesIt) {
  const std::string name = "<script>\"x\"</script>";
  Page page(name);
  page.heading(name);
  page.paragraph(name);
  page.verdict(name, Tone::bad);
  page.list({name});
  page.preformatted(name);
  page.table({{name}, {name}});
  page.chart(Curves{name, {name}, {name}, {{name, {{.x = 1, .y = 2, .note = name}}}}});
  page.chart(Scatter{name, {{name, {{1, 2}}}}});
  page.chart(Bars{name, name, {name}, {{name, {1}}}});
  EXPECT_THAT(page.html(), Not(HasSubstr("<script")));
  EXPECT_THAT(page.html(), Not(HasSubstr("\"x\"")));
  EXPECT_THAT(page.html(), HasSubstr("<h1>&#60;script&#62;&#34;x&#34;"));
}

TEST(AreChartsDrawnToScale, APointLiesWhereItsValuesSay) {
  // The plot spans x from 66 to 516 and y from 280 up to 10. Both axes run from 0 to 10, so (5, 2) is at
  // 66 + 450 / 2 = 291 and 280 - 270 / 5 = 226.
  EXPECT_THAT(draw(Curves{.series = {{"a", {{5, 2}, {10, 10}}}}}), HasSubstr(R"(cx="291.0" cy="226.0")"));
}

TEST(AreChartsDrawnToScale, StackedPartsFollowEachOther) {
  // The name takes 6.8 + 8 pixels and the label "4 s" 20.4 + 24, which leaves 480.8 for 4 seconds.
  const std::string svg = draw(Bars{.unit = "s", .rows = {{"a", {1, 3}}}, .stacked = true});
  EXPECT_THAT(svg, HasSubstr(R"(x="14.8" y="4.0" width="120.2")"));
  EXPECT_THAT(svg, HasSubstr(R"(x="135.0" y="4.0" width="360.6")"));
}

TEST(AreChartsDrawnToScale, WhatAnAxisCannotShowIsLeftOut) {
  const double infinite = std::numeric_limits<double>::infinity();
  for (const std::string& svg :
       {draw(Curves{}), draw(Scatter{.tolerance = 0.1}), draw(Bars{.rows = {{"a", {0}}}}),
        draw(Curves{"", {"", Scale::size}, {"", Scale::time}, {{"a", {{0, 1}, {8, 0}, {8, infinite}, {8, 1}}}}})}) {
    EXPECT_THAT(svg, Not(HasSubstr("nan")));
    EXPECT_THAT(svg, Not(HasSubstr("inf")));
  }
}

TEST(CanPerfettoOpenATrace, SpansNestOrMoveToAnotherTrack) {
  const auto span = [](const char* name, double start, double end) {
    return TraceSpan{"rank \"0\"", "stream", name, "kernel", microseconds(start), microseconds(end), {{"bytes", 8.0}}};
  };
  const Json trace = parse_json(
      perfetto_trace({span("inner", 1, 2), span("outer", 0, 4), span("across", 3, 5.5), span("next", 4, 6)}), "trace");
  std::map<std::string, Json> slices;
  for (const Json& event : trace["traceEvents"]) slices[event["name"]] = event;
  EXPECT_EQ(slices["process_name"]["args"]["name"], "rank \"0\"");
  EXPECT_EQ(slices["inner"]["tid"], slices["outer"]["tid"]);
  EXPECT_EQ(slices["next"]["tid"], slices["outer"]["tid"]);
  EXPECT_NE(slices["across"]["tid"], slices["outer"]["tid"]);
  EXPECT_EQ(slices["across"]["ts"], 3);
  EXPECT_EQ(slices["across"]["dur"], 2.5);
  EXPECT_EQ(slices["across"]["args"]["bytes"], 8);
}

}  // namespace
}  // namespace ringcast::test
