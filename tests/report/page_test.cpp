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
  Page page(name, name, Tone::plain);
  page.heading(name);
  page.paragraph(name);
  page.verdict(name, Tone::bad);
  page.list({name});
  page.subheading(name);
  page.facts({{name, name}});
  page.section(name, true, [] {});
  page.table({{name}, {name}});
  page.chart(Curves{name, {name}, {name}, {{name, {{.x = 1, .y = 2, .note = name}}}}});
  page.chart(Scatter{name, {{name, {{1, 2}}}}});
  page.chart(Bars{name, name, {{name}}, {{name, {1}}}});
  EXPECT_THAT(page.html(), Not(HasSubstr("<script")));
  EXPECT_THAT(page.html(), Not(HasSubstr("\"x\"")));
  EXPECT_THAT(page.html(), HasSubstr("<h1>&#60;script&#62;&#34;x&#34;"));
}

TEST(IsATableATable, WithAHeaderAndNumbersOnTheRight) {
  Page page("", "", Tone::plain);
  page.table({{"host", "time_us", "unused", "verdict"}, {"a", "12.5", "", "healthy"}, {"b", "125", "", "slow"}});
  EXPECT_THAT(page.html(),
              HasSubstr(R"(<th class="number">time_<wbr>us</th><th class="word">verdict</th></tr></thead>)"));
  EXPECT_THAT(page.html(), HasSubstr(R"(<td class="number">125</td><td class="failing">slow</td>)"));
}

TEST(AreChartsDrawnToScale, APointLiesWhereItsValuesSay) {
  // The plot spans x from 60 to 400 and y from 230 up to 10. Both axes run from 0 to 10, so (5, 2) is at
  // 60 + 340 / 2 = 230 and 230 - 220 / 5 = 186.
  EXPECT_THAT(draw(Curves{.series = {{"a", {{5, 2}, {10, 10}}}}}), HasSubstr(R"(cx="230.0" cy="186.0")"));
}

TEST(AreChartsDrawnToScale, StackedPartsFollowEachOther) {
  // The name takes 7 + 6 pixels and the label "4 s" 17.8 + 6, which leaves 383.2 of 420 for 4 seconds.
  const std::string svg = draw(Bars{.unit = "s", .parts = {{}, {}}, .rows = {{"a", {1, 3}}}}).at(0);
  EXPECT_THAT(svg, HasSubstr(R"(x="13.0" y="2.5" width="95.8")"));
  EXPECT_THAT(svg, HasSubstr(R"(x="108.8" y="2.5" width="287.4")"));
}

TEST(CanCurvesBeToldApartInGrey, OneThatIsHiddenIsWiderAndHasAnotherDash) {
  const std::vector<ChartPoint> points{{1, 1}, {2, 2}};
  const std::string svg = draw(Curves{.series = {{"a", points}, {"b", points}, {"c", {{1, 5}, {2, 5}}}}});
  EXPECT_THAT(svg, HasSubstr(R"(stroke-width="3.4" stroke-dasharray="none")"));
  EXPECT_THAT(svg, HasSubstr(R"(stroke-width="1.6" stroke-dasharray="8 3")"));
  EXPECT_THAT(svg, HasSubstr(R"(stroke-width="1.6" stroke-dasharray="2 2.5")"));
}

TEST(CanCurvesBeToldApartInGrey, AFailingPointIsACross) {
  const auto with = [](bool fails) { return draw(Scatter{.series = {{"a", {{.x = 1, .y = 2, .fails = fails}}}}}); };
  EXPECT_THAT(with(true), AllOf(HasSubstr(R"(class="cross")"), HasSubstr("outside the tolerance")));
  EXPECT_THAT(with(false), Not(HasSubstr(R"(class="cross")")));
}

TEST(IsALongLabelKeptWhole, ItBreaksAtSpacesOrElseBetweenCharacters) {
  EXPECT_THAT(wrapped("one two 0123456789", 50), ::testing::ElementsAre("one two", "0123456", "789"));
  EXPECT_THAT(wrapped("ééé", 1), ::testing::ElementsAre("é", "é", "é"));
}

TEST(AreChartsDrawnToScale, WhatAnAxisCannotShowIsLeftOut) {
  const double infinite = std::numeric_limits<double>::infinity();
  for (const std::string& svg :
       {draw(Curves{}), draw(Scatter{.tolerance = 0.1}), draw(Bars{.rows = {{"a", {0}}}}).at(0),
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
