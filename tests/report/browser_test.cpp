// Opens the pages in headless Chromium, from the PATH or $CHROMIUM, and measures what it laid out. Without one the
// tests are skipped, unless $CI is set.
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "sim/core/files.h"
#include "sim/core/json.h"
#include "sim/core/text.h"
#include "tests/support/support.h"

namespace ringcast::test {
namespace {

// A page may run no script, so a second file holds it in two frames, as wide as a desk's screen and as a phone, and
// looks at it from outside with everything unfolded.
constexpr const char* kPageProbe = R"(<iframe src="page.html" width="1200" height="800"></iframe>
<iframe src="page.html" width="400" height="800"></iframe><pre id="found"></pre>
<script>
const measure = frame => {
  const page = frame.document, all = (selector, within = page) => [...within.querySelectorAll(selector)];
  all('details').forEach(details => details.open = true);
  const figures = all('figure svg').filter(svg => svg.getBoundingClientRect().height > 0);
  const cut_off = [], overlapping = [];
  for (const svg of figures) {
    const edge = svg.getBoundingClientRect();
    const labels = all('text', svg).map(text => [text.textContent, text.getBoundingClientRect()]);
    labels.forEach(([words, box], i) => {
      if (box.left < edge.left - 1 || box.right > edge.right + 1 || box.top < edge.top - 1 || box.bottom > edge.bottom + 1)
        cut_off.push(words);
      for (const [others, other] of labels.slice(0, i)) {
        if (Math.min(box.right, other.right) - Math.max(box.left, other.left) > 2 &&
            Math.min(box.bottom, other.bottom) - Math.max(box.top, other.top) > 2) overlapping.push([words, others]);
      }
    });
  }
  return {
    title: page.title,
    text: page.body.innerText,
    opening: page.querySelector('h1 + .verdict').innerText,
    foreign: all('script, pre, [src], [href], [data]').length,
    overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    smallest_letters: Math.min(99, ...figures.map(svg => 11 * svg.getBoundingClientRect().width / svg.viewBox.baseVal.width)),
    figures: figures.length,
    cut_off,
    overlapping,
    tags: all('.tag').map(tag => tag.textContent),
    gpus: all('.device').filter(box => box.textContent.startsWith('gpu')).length,
    link_colours: new Set(all('.link').map(link => getComputedStyle(link).stroke)).size,
    cells: all('.cell').length,
    bands: all('.band').length};
};
onload = () => found.textContent = encodeURIComponent(JSON.stringify({desk: measure(frames[0]), phone: measure(frames[1])}));
</script>)";

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); i += text[i] == '%' ? 3 : 1) {
    decoded += text[i] == '%' ? static_cast<char>(*to_integer(text.substr(i + 1, 2), 16)) : text[i];
  }
  return decoded;
}

class DoesAPageShowInChromium : public ::testing::Test {
 protected:
  void SetUp() override {
    if (run_shell("command -v \"${CHROMIUM:-chromium}\"", ".").status == 0) return;
    ASSERT_EQ(std::getenv("CI"), nullptr) << "install chromium";
    GTEST_SKIP() << "there is no chromium on the PATH";
  }

  // Also checks what must hold of every page.
  static Json look_at(std::vector<std::string> arguments) {
    const auto page = scratch_path("page.html");
    arguments.insert(arguments.end(), {"--html", page});
    EXPECT_LE(run_ringcast(arguments).status, 1);
    const Outcome browser = run_shell(
        fmt::format("timeout 120 \"${{CHROMIUM:-chromium}}\" --headless --disable-gpu --disable-quic --no-first-run "
                    "--disable-background-networking --disable-component-update --disable-sync {} "
                    "--user-data-dir=profile --allow-file-access-from-files --dump-dom {}",
                    geteuid() == 0 ? "--no-sandbox" : "",
                    shell_quoted("file://" + scratch_file("probe.html", kPageProbe).string())),
        page.parent_path());
    const std::size_t start = browser.out.find("%7B");
    if (start == std::string::npos) throw std::runtime_error("Chromium measured nothing: " + browser.err);
    Json both = parse_json(percent_decoded(browser.out.substr(start, browser.out.find('<', start) - start)), "probe");
    for (const auto& [screen, seen] : both.items()) {
      SCOPED_TRACE(screen);
      EXPECT_EQ(seen["foreign"], 0);
      EXPECT_EQ(seen["overflows"], false);
      EXPECT_EQ(seen["cut_off"], Json::array());
      EXPECT_EQ(seen["overlapping"], Json::array());
      EXPECT_GE(seen["smallest_letters"], 9);
      EXPECT_THAT(seen["opening"].get<std::string>(), HasSubstr(" "));
    }
    return both["desk"];
  }
};

TEST_F(DoesAPageShowInChromium, ForSixteenGpus) {
  const Json seen = look_at({"predict", "all_reduce", "--topology", "gigaio-16", "--sizes", "1K,1M,1G", "--explain"});
  EXPECT_EQ(seen["gpus"], 32);    // each in the tree and in its hive
  EXPECT_EQ(seen["figures"], 8);  // two curves, two of bars, the key, the tree and two hives
  EXPECT_GE(seen["link_colours"], 3);
}

TEST_F(DoesAPageShowInChromium, For128NodesWithOneSlowNic) {
  const Json seen = look_at({"predict", "alltoall", "--topology", "mi300x-8", "--nodes", "128", "--network",
                             "fat-tree,oversubscription=2", "--sizes", "1M,8G", "--set", "node77/nic3.bandwidth=50%"});
  EXPECT_EQ(seen["cells"], 128 * 10);  // the node itself, eight ports and the leaf's uplink
  EXPECT_EQ(seen["tags"], Json::array({"200 Gb/s (50%)"}));
}

TEST_F(DoesAPageShowInChromium, ForVariantsWithLongNames) {
  const std::string name = "A VARIANT WHOSE NAME GOES ON AND ON " + std::string(70, 'W');
  Json scenario = parse_json(read_text(source_path("scenarios/gigaio-upgrade.json")), "scenario");
  scenario["variants"] = {{name, scenario["variants"]["tree"]}};
  scenario.erase("expect");
  const Json seen = look_at({"run", scratch_file("long.json", scenario.dump())});
  EXPECT_THAT(seen["opening"].get<std::string>(), HasSubstr(name));
  EXPECT_EQ(seen["gpus"], 64);  // the machine of each
}

TEST_F(DoesAPageShowInChromium, ForAPipelinedStep) {
  const Json seen = look_at({"run", "scenarios/train-70b-1024.json"});
  EXPECT_EQ(seen["figures"], 3);  // the timeline, the ranks and the critical path
}

TEST_F(DoesAPageShowInChromium, ForADiagnosisWithMarkupInItsNames) {
  const std::string name = "<script>document.title=1";
  const auto dump = scratch_file(name + ".xml", read_text(source_path("examples/acceptance/node.xml")));
  const Json seen = look_at({"diagnose", "examples/acceptance/slow.log", "--topology", dump});
  EXPECT_THAT(seen["title"].get<std::string>(), HasSubstr(name));
  EXPECT_THAT(seen["text"].get<std::string>(), AllOf(HasSubstr(name), HasSubstr("FAIL")));
  EXPECT_EQ(seen["bands"], 2);
}

TEST_F(DoesAPageShowInChromium, ForAFleet) {
  const Json seen = look_at({"diagnose", "examples/delivery", "--topology", "mi300x-8", "--hosts", "node[01-16]"});
  EXPECT_EQ(seen["opening"],
            "FAIL: 4 of 16 hosts need attention: node14 (failed), node12 (missing), node[05,09] (slow).");
}

TEST_F(DoesAPageShowInChromium, ForAFabricOf128Nodes) {
  const Json seen = look_at({"topo", "--network", "rail", "--nodes", "128", "--set", "leaf3.bandwidth=50%"});
  EXPECT_THAT(seen["tags"].dump(), HasSubstr("(50%)"));
}

}  // namespace
}  // namespace ringcast::test
