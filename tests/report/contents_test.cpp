// What each command's page says, read from its markup.
#include <nlohmann/json.hpp>

#include "sim/core/files.h"
#include "sim/core/json.h"
#include "sim/core/text.h"
#include "sim/report/text/table.h"
#include "tests/support/support.h"

namespace ringcast::test {
namespace {

using ::testing::StartsWith;

std::string page_of(std::vector<std::string> arguments) {
  const auto page = scratch_path("contents.html");
  arguments.insert(arguments.end(), {"--html", page});
  const Outcome outcome = run_ringcast(arguments);
  EXPECT_LE(outcome.status, 1) << outcome.err;
  std::string html = read_text(page);
  EXPECT_THAT(html, Not(HasSubstr("<pre")));
  return html;
}

std::string page_of_scenario(Json scenario) {
  scenario["version"] = 1;
  if (!scenario.contains("system")) scenario["system"] = {{"topology", "mi300x-8"}};
  return page_of({"run", scratch_file("contents.json", scenario.dump())});
}

std::string opening_of(const std::string& page) {
  const std::size_t start = page.find('>', page.find("</h1>\n<p class=\"verdict") + 5) + 1;
  return page.substr(start, page.find('<', start) - start);
}

int times_in(const std::string& page, const std::string& part) {
  int count = 0;
  for (std::size_t at = page.find(part); at != std::string::npos; at = page.find(part, at + 1)) ++count;
  return count;
}

Json all_reduce_of(const Json& sizes) { return {{"collective", {{"kind", "all_reduce"}, {"sizes", sizes}}}}; }

Json with_what_if(const std::string& what_if) { return {{"system", {{"set", Json::array({what_if})}}}}; }

std::string opening_with(const std::string& what_if) {
  return opening_of(
      page_of_scenario({{"workload", all_reduce_of("1G")}, {"variants", {{"other", with_what_if(what_if)}}}}));
}

TEST(DoesAPageOpenWithItsAnswer, OfACollective) {
  EXPECT_THAT(opening_of(page_of({"predict", "all_reduce", "--topology", "mi300x-8", "--sizes", "1M,1G"})),
              AllOf(StartsWith("all_reduce of 1 GiB is predicted to take"), HasSubstr("error band"),
                    HasSubstr("limited by gpu0")));
}

// The band at 1 GiB is several percent, and the time follows the rate of xGMI.
TEST(DoesAPageOpenWithItsAnswer, AWinnerOnlyBeyondTheBand) {
  EXPECT_THAT(opening_with("xgmi.bandwidth=50%"), StartsWith("base wins by more than the error band: its time is"));
  EXPECT_THAT(opening_with("xgmi.bandwidth=102%"),
              AllOf(StartsWith("No clear winner: other and base are tied"), Not(HasSubstr(" wins"))));
}

// On two nodes a GPU at x8 halves its NIC's rate, which only large sizes feel.
TEST(DoesAPageOpenWithItsAnswer, ATieInTheMeanWithTheSizeThatDiffers) {
  EXPECT_THAT(opening_of(page_of_scenario({{"system", {{"topology", "mi300x-8"}, {"nodes", 2}}},
                                           {"workload", all_reduce_of({"1K", "8K", "64K", "1M", "1G"})},
                                           {"variants", {{"x8", with_what_if("node0/gpu2.pcie_width=8")}}}})),
              AllOf(StartsWith("No clear winner"), HasSubstr("at 1 GiB, x8 clearly takes")));
}

TEST(DoesAPageOpenWithItsAnswer, OfStepsJobsAndKernels) {
  EXPECT_THAT(opening_of(page_of_scenario({{"workload", Json::parse(R"({"ops": [{"time": "2ms"}]})")}})),
              StartsWith("The step is predicted to take 2.00 ms"));
  EXPECT_THAT(opening_of(page_of({"run", "scenarios/two-jobs.json"})), StartsWith("The job dense loses most"));
  EXPECT_THAT(opening_of(page_of_scenario(
                  {{"workload",
                    Json::parse(R"({"kernel": {"family": "gemm", "dtype": "bf16", "m": 64, "n": 64, "k": 64}})")}})),
              AllOf(StartsWith("gemm"), HasSubstr("It is limited by")));
}

TEST(DoesAPageOpenWithItsAnswer, OfOneLog) {
  const auto opening = [](const std::string& log) {
    return opening_of(
        page_of({"diagnose", "examples/acceptance/" + log, "--topology", "examples/acceptance/node.xml"}));
  };
  EXPECT_THAT(opening("all_reduce.log"), StartsWith("PASS: this system is normal."));
  EXPECT_THAT(opening("slow.log"),
              AllOf(StartsWith("FAIL: this system is not normal."), HasSubstr("one xGMI link at 50%")));
}

TEST(DoesAPageOpenWithItsAnswer, OfAMachineAFabricAndAValidation) {
  EXPECT_THAT(opening_of(page_of({"topo", "mi300x-8"})), StartsWith("Nothing looks wrong"));
  EXPECT_THAT(opening_of(page_of({"topo", "--network", "examples/fabric/ibnetdiscover.txt"})),
              StartsWith("4 things look wrong with this fabric: uplinks seem to be missing"));
  const std::string page = page_of({"validate", "scenarios/validate-sm90-quick.json", "--measured",
                                    "tests/data/validation/h100-quick.csv", "--tolerance", "1%"});
  EXPECT_THAT(opening_of(page), AllOf(StartsWith("Not passed"), HasSubstr("furthest off")));
  EXPECT_THAT(page, AllOf(HasSubstr(R"(<td class="failing">OFF)"), HasSubstr(R"(class="cross")")));
}

TEST(DoesAPageShowAWhatIf, AsALabelOnItsLinkWhetherSlowerFasterOrDown) {
  const auto page_with = [](const std::string& what_if) {
    return page_of({"predict", "all_reduce", "--topology", "mi300x-8", "--sizes", "1G", "--set", what_if});
  };
  // An xGMI link of the MI300X has 64 GB/s.
  EXPECT_THAT(page_with("gpu0-gpu1.bandwidth=50%"), HasSubstr(">32.0 GB/s (50%)</text>"));
  EXPECT_THAT(page_with("xgmi.bandwidth=200%"), HasSubstr(">28 dashed links: 128.0 GB/s (200%)</text>"));
  EXPECT_THAT(page_with("gpu0-gpu1.state=down"), HasSubstr(">down</text>"));
}

TEST(IsAnyRunDropped, NotOf26VariantsWhichEachHaveABandAndABar) {
  Json variants;
  for (int i = 1; i <= 25; ++i)
    variants[fmt::format("v{}", i)] = with_what_if(fmt::format("xgmi.bandwidth={}%", 100 - i));
  const std::string page = page_of_scenario({{"workload", all_reduce_of({"64M", "1G"})}, {"variants", variants}});
  // In the legends of bandwidth and time, and beside the bars of the share and the rate.
  for (const auto& variant : variants.items())
    EXPECT_EQ(times_in(page, ">" + variant.key() + "</text>"), 4) << variant.key();
  EXPECT_EQ(times_in(page, R"(class="band")"), 2 * (25 + 5));  // the base is in each of five pairs of charts
}

TEST(IsAnyRunDropped, NotOfTwentySlowHostsAmongSixty) {
  const auto folder = scratch_path("sixty");
  std::filesystem::create_directories(folder);
  for (int i = 0; i < 60; ++i) {
    const std::string like = i % 3 == 0 ? "node05" : "node01", host = fmt::format("host{:02}", i);
    std::string log = read_text(source_path("examples/delivery/" + like + ".log"));
    for (std::size_t at = log.find(like); at != std::string::npos; at = log.find(like))
      log.replace(at, like.size(), host);
    write_file(folder / (host + ".log"), log);
  }
  const std::string page = page_of({"diagnose", folder, "--topology", "mi300x-8"});
  EXPECT_THAT(opening_of(page), StartsWith("FAIL: 20 of 60 hosts need attention"));
  EXPECT_EQ(times_in(page, "<figcaption>Bus bandwidth<"), 20);
  EXPECT_EQ(times_in(page, ", all_reduce</title>"), 60);  // against its peers
}

std::string timeline_of_ops(int pairs) {
  Json ops = Json::array();
  for (int i = 0; i < pairs; ++i) {
    ops.push_back({{"name", "work"}, {"time", "1ms"}});
    ops.push_back(
        Json::parse(R"({"name": "sum", "stream": "comm", "collective": {"kind": "all_reduce", "size": "64M"}})"));
  }
  const std::string page = page_of_scenario({{"workload", {{"ops", ops}}}});
  const std::size_t start = page.find("<figcaption>Timeline");
  return page.substr(start, page.find("</figure>", start) - start);
}

TEST(DoesAStepHaveATimeline, WithARowForEachStreamAndCommunicationHatched) {
  EXPECT_THAT(timeline_of_ops(1),
              AllOf(HasSubstr(">main</text>"), HasSubstr(">comm</text>"), HasSubstr(R"(fill="#1f6aa5"><title>work: )"),
                    HasSubstr(R"-(fill="url(#hatched)"><title>sum: )-")));
}

TEST(DoesAStepHaveATimeline, ThatDoesNotGrowWithTheStep) {
  const std::string timeline = timeline_of_ops(1000);
  EXPECT_LT(timeline.size(), 20'000);
  EXPECT_EQ(times_in(timeline, "<polygon"), 4);  // each stream's, for a wide screen and for a phone
}

TEST(IsATextTableAligned, ByLettersAndWithProseToTheLeft) {
  EXPECT_EQ(table_text({{"name", "limit"}, {"größe", "97.7% kernels, 2.3% collectives"}, {"a", "100% kernels"}}),
            "name   limit\ngröße  97.7% kernels, 2.3% collectives\na      100% kernels\n");
  EXPECT_EQ(cut_to("größenwahn", 6), "gr...");
}

}  // namespace
}  // namespace ringcast::test
