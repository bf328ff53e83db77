#include "sim/core/files.h"
#include "sim/core/kernel.h"
#include "sim/core/text.h"
#include "sim/predict/collectives.h"
#include "sim/scenario/system_section.h"
#include "tests/scenario/scenario_fixtures.h"

namespace ringcast::test {
namespace {

using ::testing::ElementsAre;

Point point_of(const std::string& text, std::size_t number) {
  return expand_point(read_scenario(scratch_file("sub/point.json", text)), number);
}

TEST(WhatDoesAScenarioExpandTo, VariantsThenAxesWithTheLastFastest) {
  const Scenario scenario = read_scenario(small_scenario(R"("variants": {"v": {"system": {"launch": "graph"}}},
    "sweep": {"system.nodes": [1, 2], "workload.collective.kind": ["reduce", "gather", "scatter"]})"));
  ASSERT_EQ(scenario.point_count(), 12U);
  // 10 = 1 variant x 6 + 1 node count x 3 + 1 kind.
  EXPECT_EQ(point_name(scenario, 10), "v, nodes=2, kind=gather");
  const Point point = expand_point(scenario, 10);
  EXPECT_EQ(point.system.nodes, "2");
  EXPECT_EQ(point.system.launch, "graph");
  EXPECT_EQ(std::get<CollectiveRequest>(point.workload.request).collective, Collective::gather);
}

TEST(WhatDoesAScenarioExpandTo, WhatIfsAddUpAndVariablesMerge) {
  const Point point = point_of(R"({"version": 1,
    "system": {"topology": "mi300x-8", "set": "a.b=1", "env": ["A=1", "B=2"], "network": "fat-tree,tiers=3"},
    "workload": {"collective": {"kind": "reduce"}},
    "variants": {"v": {"system": {"set": ["c.d=2"], "env": {"A": null, "C": 3}, "network": "rail"}}},
    "sweep": {"system.set.e.f": ["50%"], "system.env.D": [4], "system.network.oversubscription": [2]}})",
                               1);
  EXPECT_THAT(point.system.set, ElementsAre("a.b=1", "c.d=2", "e.f=50%"));
  EXPECT_THAT(point.system.env, ElementsAre("B=2", "C=3", "D=4"));
  EXPECT_EQ(point.system.network, "rail,oversubscription=2");
}

TEST(WhatDoesAScenarioExpandTo, ASweptNullIsTheDefaultAtAnyDepth) {
  const std::string text = R"({"version": 1, "system": {"topology": "mi300x-8", "nodes": 2},
    "workload": {"collective": {"kind": "reduce"}},
    "sweep": {"system.env.A": [null, 1], "system.network.tiers": [null], "system.nodes": [null]}})";
  EXPECT_EQ(point_of(text, 0).system, (SystemOptions{.topology = "mi300x-8"}));
  EXPECT_THAT(point_of(text, 1).system.env, ElementsAre("A=1"));
}

TEST(WhatDoesAScenarioExpandTo, AnotherKindOfWorkloadReplacesTheBases) {
  const Scenario scenario = read_scenario(
      small_scenario(R"("variants": {"v": {"workload": {"kernel": {"family": "copy", "dtype": "fp32", "m": 64}}}})"));
  EXPECT_EQ(expand_point(scenario, 1).workload.kind, "kernel");
}

TEST(WhatDoesAScenarioExpandTo, RangesIncludeBothEnds) {
  const Scenario scenario =
      read_scenario(small_scenario(R"("sweep": {"system.nodes": {"from": 2, "to": 16, "factor": 2},
    "system.set.gpu.clock": {"from": "0.1%", "to": "0.3%", "step": 0.1}})"));
  EXPECT_EQ(scenario.point_count(), 4U * 3);
  EXPECT_EQ(point_name(scenario, 11), "nodes=16, gpu.clock=0.3%");
}

TEST(WhatDoesAScenarioExpandTo, PathsAreRelativeToTheFileAndAListOfOneIsNoCount) {
  const Point point = point_of(R"({"version": 1, "workload": {"collective": {"kind": "reduce"}},
    "system": {"topology": "mine.xml", "model": "gfx942", "gpus": [3]}})",
                               0);
  EXPECT_EQ(point.system.topology, scratch_path("sub/mine.xml"));
  EXPECT_EQ(point.system.model, "gfx942");
  const System system({.topology = "mi300x-8", .gpus = point.system.gpus});
  ASSERT_EQ(system.ranks.size(), 1U);
  EXPECT_EQ(system.ranks[0].gpu, 3);
}

TEST(IsAMistakeInAScenarioNamed, WithItsPlaceAndLikelySpelling) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {R"("varaints": {})", "small.json: unknown key 'varaints'; did you mean 'variants'?"},
      {R"("variants": {"v": {"system": {"node": 2}}})", "variants.v.system: unknown key 'node'; did you mean 'nodes'?"},
      {R"("variants": {"base": {}})", "a name other than 'base'"},
      {R"("variants": {"v": {"workload": {"collective": {"size": 1}}}})",
       "(v): workload.collective: unknown key 'size'; did you mean 'sizes'?"},
      {R"("sweep": {"nodes": [1]})", "did you mean 'system.nodes'?"},
      {R"("sweep": {"system.nodez": [1]})", "(nodez=1): system: unknown key 'nodez'; did you mean 'nodes'?"},
      {R"("sweep": {"system.nodes": []})", "sweep.system.nodes: must be a list"},
      {R"("sweep": {"system.gpus.x": [1]})", "sweep.system.gpus.x: 'x' is inside a plain value"},
      {R"("sweep": {"workload.collective.kind": ["reduce", "gathr"]})", "did you mean 'gather'?"},
      {R"("sweep": {"workload.collective.sizes": ["1,5M"]})", "the comma in '1,5M' is ambiguous"},
      {R"("sweep": {"system.nodes": {"from": 1, "to": 1e15}})", "limit of 100000 values"},
      {R"("sweep": {"system.nodes": {"from": 1, "to": 2000}, "system.env.A": {"from": 1, "to": 2000}})",
       "limit of 1000000 points"},
      {R"("rank": {"within": ["nodes"]})", "rank.within: 'nodes' is not swept"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT(error_of([&] { read_scenario(small_scenario(mistake.first)); }), HasSubstr(mistake.second));
  }
  EXPECT_THAT(error_of([] { point_of(R"({"version": 2, "new": 1})", 0); }), HasSubstr("is format version 2"));
}

TEST(DoesTheSchemaMatchTheReader, InItsKeys) {
  const auto document = read_text(source_path("schema/scenario.schema.json"));
  std::vector<std::string> keys = system_keys();
  for (const std::string& kind : workload_kinds()) keys.push_back(kind);
  for (const KernelFamily& family : kernel_families())
    keys.insert(keys.end(), family.fields.begin(), family.fields.end());
  for (const std::string& key : keys) EXPECT_TRUE(contains(document, '"' + key + "\": {")) << key;
}

TEST(DoesTheSchemaMatchTheReader, OnTheShippedScenariosAndAMistake) {
  if (!std::filesystem::exists("/usr/bin/jsonschema")) GTEST_SKIP() << "needs python3-jsonschema";
  const auto validate = [](const std::string& files) {
    return run_shell(fmt::format("/usr/bin/jsonschema $(printf -- '-i %s ' {}) schema/scenario.schema.json", files),
                     source_path(""));
  };
  const Outcome shipped = validate("scenarios/*.json");
  EXPECT_EQ(shipped.status, 0) << shipped.err;
  EXPECT_THAT(validate(small_scenario(R"("variants": {"v": {"system": {"node": 2}}})")).err, HasSubstr("'node'"));
}

}  // namespace
}  // namespace ringcast::test
