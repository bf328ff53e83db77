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

// A page may run no script, so a second file holds it in a frame and looks at it from outside.
constexpr const char* kPageProbe = R"(<iframe src="page.html" width="1200" height="800"></iframe><pre id="found"></pre>
<script>
onload = () => {
  const page = frames[0].document, all = selector => [...page.querySelectorAll(selector)];
  const outside = text => {
    const box = text.getBoundingClientRect(), svg = text.ownerSVGElement.getBoundingClientRect();
    return box.left < svg.left - 2 || box.right > svg.right + 2 || box.top < svg.top - 2 || box.bottom > svg.bottom + 2;
  };
  found.textContent = encodeURIComponent(JSON.stringify({
    title: page.title,
    text: page.body.innerText,
    scripts: page.scripts.length,
    fetching: all('[src], [href], [data]').length,
    overflows: page.documentElement.scrollWidth > 1200,
    figures: all('svg').filter(svg => svg.getBoundingClientRect().height > 20).length,
    cut_off: all('svg text').filter(outside).map(text => text.textContent),
    gpus: all('.device').filter(box => box.textContent.startsWith('gpu')).length,
    link_colours: new Set(all('.link').map(link => getComputedStyle(link).stroke)).size,
    cells: all('.cell').length,
    bands: all('.band').length}));
};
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
    Json seen = parse_json(percent_decoded(browser.out.substr(start, browser.out.find('<', start) - start)), "probe");
    EXPECT_EQ(seen["scripts"], 0);
    EXPECT_EQ(seen["fetching"], 0);
    EXPECT_EQ(seen["overflows"], false);
    EXPECT_EQ(seen["cut_off"], Json::array());
    return seen;
  }
};

TEST_F(DoesAPageShowInChromium, ForSixteenGpus) {
  const Json seen = look_at({"predict", "all_reduce", "--topology", "gigaio-16", "-f", "8"});
  EXPECT_EQ(seen["gpus"], 32);    // each in the tree and in its hive
  EXPECT_EQ(seen["figures"], 8);  // two curves, two of bars, the key, the tree and two hives
  EXPECT_GE(seen["link_colours"], 3);
}

TEST_F(DoesAPageShowInChromium, For128Nodes) {
  const Json seen = look_at({"predict", "alltoall", "--topology", "mi300x-8", "--nodes", "128", "--network",
                             "fat-tree,oversubscription=2", "--sizes", "1M,8G"});
  EXPECT_EQ(seen["cells"], 128 * 10);  // the node itself, eight ports and the leaf's uplink
  EXPECT_EQ(seen["gpus"], 16);
}

TEST_F(DoesAPageShowInChromium, ForVariantsSideBySide) {
  const Json seen = look_at({"run", "scenarios/gigaio-upgrade.json"});
  EXPECT_THAT(seen["text"].get<std::string>(), HasSubstr("as a share of the base's"));
  EXPECT_EQ(seen["gpus"], 64);  // the machine of the base and that of the best variant
}

TEST_F(DoesAPageShowInChromium, ForADiagnosisWithMarkupInItsNames) {
  const std::string name = "<script>document.title=1";
  const auto dump = scratch_file(name + ".xml", read_text(source_path("examples/acceptance/node.xml")));
  const Json seen = look_at({"diagnose", "examples/acceptance/slow.log", "--topology", dump});
  EXPECT_THAT(seen["title"].get<std::string>(), HasSubstr(name));
  EXPECT_THAT(seen["text"].get<std::string>(), AllOf(HasSubstr(name), HasSubstr("FAIL")));
  EXPECT_EQ(seen["bands"], 2);
}

}  // namespace
}  // namespace ringcast::test
