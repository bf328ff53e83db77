#include "sim/core/text.h"
#include "tests/support/support.h"

namespace ringcast::test {
namespace {

// What bash offers for the last of `words`.
std::string offered(const std::string& words) {
  const std::string script = fmt::format(
      R"sh(eval "$(ringcast completion bash)"; COMP_WORDS=(ringcast {}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
           _ringcast ringcast; echo -n "${{COMPREPLY[*]}}")sh",
      words);
  return run_shell("bash -c " + shell_quoted(script), source_path("")).out;
}

TEST(WhatDoesTheShellComplete, CommandsOptionsAndShippedNames) {
  EXPECT_EQ(offered("t"), "topo tune");
  EXPECT_EQ(offered("kernel gemm --tr"), "--trans-a --trans-b");
  EXPECT_EQ(offered("predict --nodes 2 --explain all_"), "all_reduce all_gather");
  EXPECT_EQ(offered("predict reduce --topology mi300"), "mi300a-4 mi300x-8");
  EXPECT_EQ(offered("tune all_reduce --format = j"), "json");
}

TEST(WhatDoesTheShellComplete, NothingWhereAFileOrANumberIsDue) {
  EXPECT_EQ(offered("run ''"), "");
  EXPECT_EQ(offered("predict --nodes ''"), "");
  EXPECT_EQ(offered("predict reduce ''"), "");
}

TEST(WhatDoesTheManPageHold, EveryCommandWithItsOptions) {
  const std::string page = run_ringcast({"man"}).out;
  EXPECT_THAT(page, HasSubstr(".SS \\&ringcast predict COLLECTIVE \\-\\-topology VALUE\n"));
  EXPECT_THAT(page, HasSubstr(".SS \\&ringcast kernel profile PATHS...\n"));
  EXPECT_THAT(page, HasSubstr(".B \\&\\-j, \\-\\-jobs VALUE\n"));
  EXPECT_THAT(page, HasSubstr(".B \\&\\-\\-merge\n"));
}

TEST(WhereDoesRunRead, StandardInputWithPathsFromTheWorkingFolder) {
  const Outcome piped = run_shell("cat experts.json | ringcast run - --format csv", source_path("scenarios"));
  EXPECT_EQ(piped.status, 0);
  EXPECT_EQ(piped.out, run_ringcast({"run", "scenarios/experts.json", "--format", "csv"}).out);
  EXPECT_THAT(run_shell("echo '{' | ringcast run -", source_path("")).err, HasSubstr("error: stdin:"));
}

}  // namespace
}  // namespace ringcast::test
