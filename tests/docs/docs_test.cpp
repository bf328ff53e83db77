// Runs the commands that README.md and docs/ show, and compares what they print. scripts/update-docs rewrites them.
#include <cstring>
#include <regex>
#include <set>

#include "sim/core/error.h"
#include "sim/core/files.h"
#include "sim/core/text.h"
#include "tests/docs/console_blocks.h"
#include "tests/support/support.h"

namespace ringcast::test {
namespace {

namespace fs = std::filesystem;

// All of them, or those in $RINGCAST_DOCS_PAGES.
std::vector<std::string> documented_pages() {
  const char* chosen = std::getenv("RINGCAST_DOCS_PAGES");
  if (chosen != nullptr && *chosen != '\0') return split(chosen, " ");
  std::set<std::string> pages;
  if (fs::exists(source_path("README.md"))) pages.insert("README.md");
  for (const auto& entry : fs::recursive_directory_iterator(source_path("docs"))) {
    if (entry.path().extension() == ".md") pages.insert(fs::relative(entry.path(), source_path("")).string());
  }
  return {pages.begin(), pages.end()};
}

// A page's commands run in order in one folder, which looks like the repository's root and can be written to.
fs::path folder_for_page(const std::string& page) {
  fs::path folder = scratch_path(page + ".root");
  fs::create_directories(folder);
  for (const char* name : {"docs", "examples", "models", "tests", "topologies"}) {
    fs::create_directory_symlink(source_path(name), folder / name);
  }
  fs::copy(source_path("scenarios"), folder / "scenarios", fs::copy_options::recursive);
  return folder;
}

TEST(DoTheDocsShowWhatIsPrinted, OnEveryPage) {
  int commands = 0;
  for (const std::string& page : documented_pages()) {
    const fs::path folder = folder_for_page(page);
    const std::string shown = read_text(source_path(page));
    int status = 0;
    const std::string printed = refreshed_page(shown, [&](const std::string& command) {
      const Outcome outcome = run_shell(fmt::format("exec 2>&1; (exit {}); {}", status, command), folder);
      status = outcome.status;
      ++commands;
      return outcome.out;
    });
    if (std::getenv("RINGCAST_DOCS_UPDATE") == nullptr) {
      EXPECT_EQ(shown, printed) << page << " is out of date; if the program is right, run scripts/update-docs";
    } else if (shown != printed) {
      write_file(source_path(page), printed);
      fmt::print("rewrote {}\n", page);
    }
  }
  EXPECT_GT(commands, 0);
}

// As GitHub makes them of the headings.
std::set<std::string> anchors_in(const std::string& page) {
  std::set<std::string> anchors;
  for (const std::string_view line : split_lines(page)) {
    if (!line.starts_with('#')) continue;
    std::string anchor = lower(trim(line.substr(std::min(line.find(' '), line.size()))));
    std::erase_if(anchor,
                  [](unsigned char each) { return std::isalnum(each) == 0 && std::strchr(" -_", each) == nullptr; });
    std::ranges::replace(anchor, ' ', '-');
    anchors.insert(anchor);
  }
  return anchors;
}

TEST(DoTheDocsLinksLeadSomewhere, OnEveryPage) {
  const std::regex link(R"(\]\(([^):#]*)(?:#([^)]*))?\))");
  for (const std::string& page : documented_pages()) {
    const std::string text = read_text(source_path(page));
    for (std::sregex_iterator found(text.begin(), text.end(), link), end; found != end; ++found) {
      const fs::path target =
          found->length(1) == 0 ? source_path(page) : source_path(page).parent_path() / found->str(1);
      EXPECT_TRUE(fs::exists(target) &&
                  (found->length(2) == 0 || anchors_in(read_text(target)).contains(found->str(2))))
          << page << ": " << found->str();
    }
  }
}

TEST(AreConsoleBlocksRefreshed, KeepingTheirGaps) {
  const Lines printed{"head 2", "a 1 x", "b 7 y", "c 3 z", "tail 2"};
  EXPECT_EQ(elide_like({"head 1", "...", "b 2 y", "...", "tail 1"}, printed),
            (Lines{"head 2", "...", "b 7 y", "...", "tail 2"}));
  EXPECT_EQ(elide_like({"...", "c 3 z", "..."}, printed), (Lines{"...", "c 3 z", "..."}));
  EXPECT_EQ(elide_like({"old"}, printed), printed);
}

TEST(AreConsoleBlocksRefreshed, OnlyWhereTheyAreMeantToRun) {
  const auto run = [](const std::string& command) { return fmt::format("{} characters\n", command.size()); };
  EXPECT_EQ(refreshed_page("```console\n$ ringcast \\\n  a\nold\n$ make\nkept\n```\n", run),
            "```console\n$ ringcast \\\n  a\n14 characters\n$ make\nkept\n```\n");
  for (const std::string page :
       {"<!-- not run: needs a GPU -->\n```console\n$ ringcast a\nkept\n```\n", "```sh\n$ ringcast a\n```\n"}) {
    EXPECT_EQ(refreshed_page(page, run), page);
  }
}

}  // namespace
}  // namespace ringcast::test
