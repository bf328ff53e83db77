#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "sim/compare/diagnose/findings.h"
#include "sim/core/files.h"
#include "sim/core/json.h"
#include "sim/core/text.h"
#include "sim/report/html/diagnosis_page.h"
#include "sim/report/text/diagnosis_report.h"
#include "tests/compare/diagnose_support.h"

namespace ringcast::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

CollectiveRun large_run(const SystemOptions& options) {
  return simulated_run(options, Collective::all_reduce, {"2G,4G,8G"});
}

CollectiveRun with_lines(CollectiveRun run, const std::vector<std::string>& messages, const std::string& host = "a") {
  std::string text;
  for (const std::string& message : messages) text += fmt::format("{}:1:1 [0] NCCL INFO {}\n", host, message);
  LogEvidence evidence;
  for_each_log_line(text, [&](const LogLine& line) { evidence.read(line, "debug.txt"); });
  run.take(evidence);
  return run;
}

CollectiveRun on_hosts(CollectiveRun run, std::vector<std::string> hosts) {
  run.hosts = std::move(hosts);
  return run;
}

Suspect first_cause_of(const CollectiveRun& run, const std::string& topology) {
  const Diagnosis diagnosis = diagnose_runs({run}, {{topology}});
  EXPECT_TRUE(diagnosis.failed());
  return diagnosis.runs.at(0).causes.at(0).suspect;
}

// The first letter of each host's verdict, in order of name.
std::string verdicts_of(const Diagnosis& diagnosis) {
  std::string letters;
  for (const HostDiagnosis& host : diagnosis.hosts) letters += name_of(host.verdict)[0];
  return letters;
}

// Every pair of the hosts a to f, which takes `factor(a, b)` times the prediction.
std::vector<CollectiveRun> all_pairs_of_six(const std::function<double(char, char)>& factor) {
  const CollectiveRun pair = large_run({"mi300x-8", "2"});
  std::vector<CollectiveRun> runs;
  for (char first = 'a'; first <= 'f'; ++first) {
    for (char second = first + 1; second <= 'f'; ++second)
      runs.push_back(on_hosts(slowed_run(pair, factor(first, second)), {{first}, {second}}));
  }
  return runs;
}

TEST(WhatDoesTheLogProve, ACripplingVariableIsAFaultUnlessTheUserGivesIt) {
  const std::vector<std::tuple<SystemOptions, CauseKind>> cases{
      {{.topology = "mi300x-8", .env = {"NCCL_P2P_DISABLE=1"}}, CauseKind::p2p_off},
      {{.topology = "mi300x-8", .env = {"NCCL_MAX_NCHANNELS=4"}}, CauseKind::few_channels},
      {{.topology = "h100-8", .env = {"NCCL_NVLS_ENABLE=0"}}, CauseKind::nvls_off},
      {{.topology = "h100-8", .nodes = "2", .env = {"NCCL_IB_DISABLE=1"}}, CauseKind::sockets},
      {{.topology = "h100-8", .nodes = "2", .env = {"NCCL_NET_GDR_LEVEL=LOC"}}, CauseKind::gdr_off},
      {{.topology = "h100-8", .nodes = "2", .env = {"NCCL_IB_HCA=ib0"}}, CauseKind::fewer_nics}};
  for (const auto& [options, kind] : cases) {
    const auto parts = split(options.env[0], "=");
    const CollectiveRun run = with_lines(large_run(options), {parts[0] + " set by environment to " + parts[1]});
    const Suspect cause = first_cause_of(run, options.topology);
    EXPECT_EQ(cause.kind, kind) << parts[0];
    EXPECT_THAT(cause.quote.value_or(Quote{}).text, HasSubstr(parts[0]));
    EXPECT_FALSE(diagnose_runs({run}, {options}).failed()) << parts[0];
  }
}

TEST(WhatDoesTheLogProve, ItsLinesNameTheCauseWhateverFitsBest) {
  const CollectiveRun slow = slowed_run(large_run({"h100-8", "2"}), 2);
  const std::vector<std::pair<std::string, CauseKind>> cases{
      {"Channel 00/0 : 0[0] -> 8[0] [send] via NET/Socket/0", CauseKind::sockets},
      {"Channel 00/0 : 0[0] -> 8[0] [receive] via NET/AWS Libfabric/3", CauseKind::gdr_off},
      {"NET/IB : GPU Direct RDMA Disabled for HCA 0 'mlx5_0'", CauseKind::gdr_off},
      {"Channel 00 : 0[0] -> 1[1] via SHM/direct/direct", CauseKind::p2p_off},
      {"NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/IB [RO]; OOB eth0", CauseKind::fewer_nics},
      {"NVLS multicast support is not available on dev 0", CauseKind::nvls_off}};
  for (const auto& [line, kind] : cases) {
    const Suspect cause = first_cause_of(with_lines(slow, {line}), "h100-8");
    EXPECT_EQ(cause.kind, kind) << line;
    EXPECT_EQ(cause.quote.value_or(Quote{}).text, line);
  }
}

TEST(WhatDoesTheLogProve, NotByLinesThatAreNormalThere) {
  const CollectiveRun one_node =
      with_lines(large_run({"a100-8"}), {"Using network Socket", "NVLS multicast support is not available on dev 0"});
  EXPECT_THAT(diagnose_runs({slowed_run(one_node, 1.5)}, {{"a100-8"}}).runs[0].seen, IsEmpty());
  // A site's own names for its eight ports are not the shipped topology's.
  const CollectiveRun listed = with_lines(
      large_run({"h100-8", "2"}), {"NCCL_IB_HCA set to mlx5_0,mlx5_3,mlx5_4,mlx5_5,mlx5_6,mlx5_9,mlx5_10,mlx5_11"});
  EXPECT_EQ(diagnose_runs({listed}, {{"h100-8"}}).runs[0].health(), Health::healthy);
}

TEST(WhatDoesTheLogProve, ADumpWithoutGpuDirectIsNoExcuse) {
  std::string xml = read_text(source_path("topologies/h100-8.xml"));
  for (std::size_t at = 0; (at = xml.find("gdr=\"1\"", at)) != std::string::npos;) xml[at + 5] = '0';
  const std::string dump = scratch_file("no-gdr.xml", xml);
  EXPECT_EQ(first_cause_of(large_run({dump, "2"}), dump).kind, CauseKind::gdr_off);
  EXPECT_EQ(large_run({.topology = dump, .nodes = "2", .set = {"nic.gdr=on"}}).points[0].time,
            large_run({"h100-8", "2"}).points[0].time);
}

TEST(WhatDoesTheLogProve, ThatItIsOfAnotherGpu) {
  CollectiveRun run = slowed_run(large_run({"h100-8"}), 2);
  run.gpu = "NVIDIA H800";
  const Diagnosis diagnosis = diagnose_runs({run}, {{"h100-8"}});
  EXPECT_EQ(diagnosis.runs[0].health(), Health::undecided);
  EXPECT_THAT(diagnosis.warnings, ElementsAre(HasSubstr("H800")));
  EXPECT_FALSE(is_another_gpu("NVIDIA A100-SXM4-40GB", "NVIDIA A100 SXM 80 GB"));
  EXPECT_FALSE(is_another_gpu("AMD Radeon Graphics", "AMD Instinct MI300X"));
}

TEST(WhyIsItSlow, WhatIsCommonComesFirstUnlessTheOtherHostsAreSound) {
  const CollectiveRun sound = large_run({"mi300x-8", "2"}), halved = slowed_run(sound, 2);
  EXPECT_TRUE(facts_of(first_cause_of(halved, "mi300x-8").kind).is_setting);
  EXPECT_TRUE(is_first_or_tied(diagnose_runs({halved}).runs[0], CauseKind::acs_iommu));
  EXPECT_FALSE(facts_of(diagnose_runs({halved, sound, sound}).runs[0].causes.at(0).suspect.kind).is_setting);
  const Diagnosis direct =
      diagnose_runs({with_lines(halved, {"Channel 00/0 : 0[0] -> 8[0] [send] via NET/IB/0/GDRDMA"})});
  for (const Cause& cause : direct.runs[0].causes) EXPECT_NE(cause.suspect.kind, CauseKind::gdr_off);
}

TEST(IsThisNumberNormal, WhereTheTestsWaitedOrSharedTheirLinks) {
  CollectiveRun blocking = simulated_run({"h100-8"});
  for (CollectivePoint& point : blocking.points) point.time += microseconds(50);
  blocking.timing = CallTiming::blocking;
  EXPECT_FALSE(diagnose_runs({blocking}, {{"h100-8"}}).failed());
  // Two groups, each with one GPU of each node, take turns on its only NIC.
  const SystemOptions one_nic{.topology = "h100-8", .nodes = "2", .gpus = "1", .set = {"nic.count=1"}};
  CollectiveRun split = slowed_run(large_run(one_nic), 1.9);
  EXPECT_TRUE(diagnose_runs({split}, {one_nic}).failed());
  std::tie(split.is_split, split.devices, split.other_groups) =
      std::tuple(true, std::vector{0}, std::vector<std::vector<int>>{{1}});
  EXPECT_FALSE(diagnose_runs({split}, {one_nic}).failed());
}

TEST(WhichHostIsToBlame, TheOneThatIsSlowWithEveryOther) {
  const Diagnosis diagnosis =
      diagnose_runs(all_pairs_of_six([](char a, char b) { return a == 'c' || b == 'c' ? 2 : 1; }));
  EXPECT_EQ(verdicts_of(diagnosis), "hhshhh");
  EXPECT_THAT(diagnosis.islands, IsEmpty());
}

TEST(WhichHostIsToBlame, NoneWhereThereAreIslands) {
  const Diagnosis diagnosis = diagnose_runs(all_pairs_of_six([](char a, char b) { return a % 2 == b % 2 ? 1 : 3; }));
  EXPECT_EQ(verdicts_of(diagnosis), "hhhhhh");
  EXPECT_THAT(diagnosis.islands,
              ::testing::UnorderedElementsAre(ElementsAre("a", "c", "e"), ElementsAre("b", "d", "f")));
  EXPECT_TRUE(diagnosis.failed());
  EXPECT_THAT(diagnosis_page(diagnosis), HasSubstr("Pairs of hosts"));
}

TEST(WhichHostIsToBlame, ARingOfPairsWithSingleSlowOnesHasNoIslands) {
  const CollectiveRun pair = large_run({"mi300x-8", "2"});
  std::vector<CollectiveRun> runs;
  runs.reserve(9);
  for (int host = 0; host < 9; ++host)
    runs.push_back(
        on_hosts(slowed_run(pair, host % 3 == 0 ? 2 : 1), {std::to_string(host), std::to_string((host + 1) % 9)}));
  const Diagnosis diagnosis = diagnose_runs(runs);
  EXPECT_THAT(diagnosis.islands, IsEmpty());
  EXPECT_THAT(diagnosis_report(diagnosis, Format::text), HasSubstr("No host is to blame for 3 slow runs"));
}

TEST(WhichHostIsToBlame, TheFewestThatExplainTheSlowPairs) {
  const CollectiveRun pair = large_run({"mi300x-8", "2"});
  const auto verdicts = [&](const std::vector<std::string>& pairs, const char* bad) {
    std::vector<CollectiveRun> runs;
    runs.reserve(pairs.size());
    for (const std::string& hosts : pairs)
      runs.push_back(
          on_hosts(slowed_run(pair, hosts.find_first_of(bad) == std::string::npos ? 1 : 2), {{hosts[0]}, {hosts[1]}}));
    return verdicts_of(diagnose_runs(runs));
  };
  EXPECT_EQ(verdicts({"ab", "bc", "cd", "de", "ef", "fa"}, "ce"), "hhsush");
  EXPECT_EQ(verdicts({"ab", "ac", "ad"}, "a"), "suuu");
}

TEST(WhichHostIsToBlame, OneOfAnotherDomainIsAnotherHost) {
  const CollectiveRun run = on_hosts(large_run({"mi300x-8"}), {"N1.rack1.example.com"});
  EXPECT_EQ(verdicts_of(diagnose_runs({run}, {.system = {"mi300x-8"}, .hosts = "n1.rack[1-2]"})), "hm");
}

TEST(WhichHostIsToBlame, TheOneWhoseTableOfSeveralHasASlowLink) {
  std::string log;
  for (const std::string host : {"a", "b", "c"}) {
    log +=
        fmt::format("{0}: SRC\\DST GPU 00 GPU 01 GPU 02\n{0}: GPU 00 -> N/A 48.0 {1}\n", host, host == "b" ? 24 : 48);
  }
  EXPECT_EQ(verdicts_of(diagnose({{"mi300x-8"}}, read_fleet_logs({scratch_file("tables.txt", log)}))), "usu");
}

TEST(WhichHostIsToBlame, NoneIsPassedOnSmallSizesOrAFewOfItsGpus) {
  EXPECT_EQ(verdicts_of(diagnose_runs({on_hosts(large_run({"mi300x-8"}), {"a"}),
                                       on_hosts(large_run({.topology = "mi300x-8", .gpus = "2"}), {"b"})})),
            "hu");
  EXPECT_EQ(verdicts_of(diagnose_runs({simulated_run({"mi300x-8"}, Collective::all_reduce, {"1K,2K"})})), "u");
}

TEST(WhichHostIsToBlame, TheOneWhoseLinesDiffer) {
  CollectiveRun run = on_hosts(slowed_run(large_run({"h100-8", "2"}), 2), {"a", "b"});
  run = with_lines(with_lines(run, {"Channel 00/0 : 0[0] -> 8[0] [send] via NET/IB/0/GDRDMA"}),
                   {"Channel 00/0 : 0[0] -> 8[0] [receive] via NET/IB/0"}, "b");
  EXPECT_EQ(verdicts_of(diagnose_runs({run}, {{"h100-8"}})), "us");
}

TEST(WhichHostIsToBlame, NotTheOneThatNoticedACrash) {
  FleetLogs logs{{.collectives = all_pairs_of_six([](char, char) { return 1; })}};
  const auto crash = [&](const char* noticed, const char* other) {
    logs.measurements.failed_runs.push_back(
        {.place = {"crash.log"},
         .hosts = {noticed, other},
         .failure = RunFailure{.quote = {{"crash.log"}, noticed, "remote process exited"}}});
    return diagnose({{"mi300x-8"}}, logs);
  };
  const Diagnosis once = crash("a", "e");
  EXPECT_EQ(verdicts_of(once), "hhhhhh");
  EXPECT_TRUE(once.failed());
  EXPECT_EQ(verdicts_of(crash("a", "e")), "hhhhhh");
  EXPECT_EQ(verdicts_of(crash("e", "b")), "hhhhfh");
}

TEST(WhichHostIsToBlame, NoneOfManyThatAreALittleSlowAlike) {
  const auto fleet_at = [](double factor) {
    const CollectiveRun run = slowed_run(large_run({"mi300x-8"}), factor);
    return diagnose_runs(
        {on_hosts(run, {"a"}), on_hosts(run, {"b"}), on_hosts(run, {"c"}), on_hosts(slowed_run(run, 1.5), {"d"})});
  };
  EXPECT_EQ(verdicts_of(fleet_at(1.16)), "uuus");
  EXPECT_THAT(fleet_at(1.16).notes, ElementsAre(HasSubstr("16% longer")));
  EXPECT_EQ(verdicts_of(fleet_at(1.5)), "ssss");
}

TEST(WhichHostIsToBlame, TheOneWhoseDumpLacksALink) {
  std::filesystem::create_directories(scratch_path("dumps"));
  for (const char* host : {"n1", "n2"})
    scratch_file(fmt::format("dumps/{}.xml", host),
                 read_text(source_path(host[1] == '1' ? "examples/acceptance/faulty-node.xml"
                                                      : "examples/acceptance/node.xml")));
  const Diagnosis diagnosis = diagnose({.hosts = "n[1-2]"}, read_fleet_logs({scratch_path("dumps").string()}));
  EXPECT_EQ(verdicts_of(diagnosis), "sm");
  EXPECT_THAT(diagnosis.hosts[0].cause, HasSubstr("gpu2-gpu5 has no xGMI link"));
}

TEST(WhatDoesDiagnosePrint, OneScreenForAThousandHosts) {
  const CollectiveRun sound = large_run({"mi300x-8"});
  std::vector<CollectiveRun> runs;
  runs.reserve(1000);
  for (int host = 0; host < 1000; ++host)
    runs.push_back(on_hosts(slowed_run(sound, host % 7 == 0 ? 1.3 + host % 5 : 1), {fmt::format("n{:04}", host)}));
  const Diagnosis diagnosis = diagnose_runs(runs, {.system = {"mi300x-8"}, .hosts = "n[0000-1009]"});
  const std::string text = diagnosis_report(diagnosis, Format::text);
  EXPECT_LE(split_lines(text).size(), 30U);
  EXPECT_THAT(text, HasSubstr("10 missing, 143 slow, 857 healthy"));
}

TEST(WhatDoesDiagnosePrint, EveryHostOfADeliveryInEveryFormat) {
  const Diagnosis diagnosis = diagnose({.system = {"mi300x-8"}, .hosts = "node[01-16]"},
                                       read_fleet_logs({source_path("examples/delivery").string()}));
  EXPECT_EQ(verdicts_of(diagnosis), "hhhhshhhshhmhfhh");
  const Json json = parse_json(diagnosis_report(diagnosis, Format::json), "output");
  EXPECT_EQ(json["hosts"][11]["verdict"], "missing");
  EXPECT_EQ(json["runs"].size(), 30U);
  EXPECT_THAT(diagnosis_report(diagnosis, Format::csv),
              AllOf(HasSubstr("node12,,,,,,,,,,missing"), HasSubstr(",failed,")));
  pugi::xml_document junit;
  ASSERT_TRUE(junit.load_string(diagnosis_junit(diagnosis).c_str()));
  EXPECT_EQ(junit.select_nodes("//testsuite[@name='hosts']//failure").size(), 4U);
}

TEST(WhichLinkIsSlow, WhatWasNotTimedIsSaid) {
  const Outcome outcome =
      run_ringcast({"diagnose", scratch_file("part.txt", "SRC\\DST GPU 00 GPU 01 GPU 02\nGPU 00 -> N/A 48.0 N/A\n"),
                    "--topology", "mi300x-8"});
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("1 of the 56"), HasSubstr("gpu0-gpu2"), HasSubstr("PASS, with doubts")));
}

}  // namespace
}  // namespace ringcast::test
