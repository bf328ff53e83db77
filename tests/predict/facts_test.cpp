// A new GPU, host, network or library version is one file, and nothing depends on a name.
#include <rapidcheck.h>

#include <regex>

#include "sim/collective/algorithms/choice.h"
#include "sim/core/data_folder.h"
#include "sim/core/files.h"
#include "sim/workload/framework.h"
#include "tests/support/machines.h"

namespace ringcast::test {
namespace {

// The shipped data with one more file, for as long as this lives.
class WithFile {
 public:
  WithFile(const std::string& relative, const std::string& text) {
    const auto root = scratch_path(fmt::format("data{:x}", std::hash<std::string>()(relative + text)));
    const auto folder = *std::filesystem::path(relative).begin();
    std::filesystem::create_directories(root);
    std::filesystem::copy(source_path(folder), root / folder, std::filesystem::copy_options::recursive);
    write_file(root / relative, text);
    preferred_data_root() = root;
  }
  WithFile(const WithFile&) = delete;
  WithFile& operator=(const WithFile&) = delete;
  ~WithFile() { preferred_data_root().clear(); }
};

std::string edited(const std::string& path, const std::string& old_text, const std::string& new_text) {
  return std::regex_replace(read_text(path), std::regex(old_text), new_text);
}

std::string renamed_model(const std::string& arch, const std::string& name) {
  std::filesystem::create_directories(scratch_path(arch + name));
  for (const char* part : {"gpu.json", "collectives.json"}) {
    write_file(scratch_path(arch + name) / part,
               edited(source_path("models") / arch / part, R"("arch": ")" + arch, R"("arch": ")" + name));
  }
  return scratch_path(arch + name);
}

// Everything that the answers say, to the last digit.
std::string answers(const SystemOptions& options, Collective collective) {
  std::string text;
  for (const CollectiveResult& result :
       predict_collective(System(options), {collective, {kib(4), kib(512), mib(16), gib(4)}}).results) {
    text += fmt::format("{} {} {} {} {}\n", result.time.value, name_of(result.choice.algorithm),
                        name_of(result.choice.protocol), result.choice.channels, result.trust.reason);
  }
  return text;
}

int most_channels_under(const std::string& library) {
  return System({.topology = "mi300x-8", .library = library}).communicator().channels.collective;
}

TEST(DoesAnArchitecturesNameMatter, NotOnAnyMachine) {
  EXPECT_TRUE(rc::check([](unsigned seed) {
    const auto arch = *rc::gen::element<std::string>("gfx942", "gfx950", "gfx90a", "gfx1030");
    const std::string file = seed % 4 == 0 ? mesh_file(8, 8) : random_machine_file(seed);
    const std::string nodes = std::to_string(*rc::gen::inRange(1, 4));
    const auto collective = static_cast<Collective>(*rc::gen::inRange<std::size_t>(0, kCollectiveNames.size()));
    const auto under = [&](const std::string& name) {
      return answers({.topology = scratch_file("renamed.xml", edited(file, "gfx942", name)),
                      .nodes = nodes,
                      .model = renamed_model(arch, name)},
                     collective);
    };
    RC_ASSERT(under("gfx960") == under(arch));
  }));
}

TEST(DoesAnArchitecturesNameMatter, NotUnderNccl) {
  const std::string xml =
      scratch_file("sm91.xml", edited(source_path("topologies/h100-8.xml"), R"(sm="90")", R"(sm="91")"));
  for (const char* nodes : {"1", "4"}) {
    EXPECT_EQ(
        answers({.topology = xml, .nodes = nodes, .model = renamed_model("sm90", "sm91")}, Collective::all_reduce),
        answers({.topology = "h100-8", .nodes = nodes}, Collective::all_reduce));
  }
}

TEST(WhatDoesANewFileAdd, ALibraryVersionThatInheritsTheRest) {
  const std::string before = answers({.topology = "mi355x-8", .library = "rccl-2.30"}, Collective::all_reduce);
  const WithFile data("facts/libraries/rccl-2.40.json",
                      R"({"version": 1, "like": "rccl-2.30", "gpus": {"gfx942": {"most_channels": 14}}})");
  EXPECT_EQ(most_channels_under("rccl-2.39"), 56);
  EXPECT_EQ(most_channels_under("rccl-2.40"), 14);
  EXPECT_THAT(System({.topology = "mi300x-8", .library = "rccl-2.41"}).warnings.at(0), HasSubstr("modelled as 2.40"));
  EXPECT_EQ(most_channels_under("rccl-2.41"), 14);
  EXPECT_EQ(System({.topology = "mi300x-8", .library = "rccl-2.40"}).library.rules.title, "RCCL");
  EXPECT_EQ(answers({.topology = "mi355x-8", .library = "rccl-2.39"}, Collective::all_reduce), before);
}

TEST(WhatDoesANewFileAdd, AHostThatItsCpuIdsPick) {
  const WithFile data("facts/hosts/amd-new.json", R"({"version": 1, "like": "generic",
    "match": {"vendor": "amd", "model": 143}, "parameters": {"socket_bandwidth": {"value": 70, "unit": "GB/s", "source": "made up"}}})");
  const System system({.topology = mesh_file(2, 1)});
  EXPECT_EQ(system.costs[0].socket_bandwidth, gb_per_s(70));
  EXPECT_EQ(system.costs[0].pcie_efficiency, host_model_for({}).values.at(&cost_parameter("pcie_efficiency")).value);
  EXPECT_EQ(System({.topology = "mi355x-8"}).node_types[0].host.name, "amd-epyc-genoa");
}

TEST(WhatDoesANewFileAdd, ANetworkThatItsPortsOrAnOptionPick) {
  const WithFile data("facts/networks/half.json", R"({"version": 1, "like": "InfiniBand", "match": {"names": ["hf*"]},
    "parameters": {"nic_efficiency": {"value": 0.48, "unit": "ratio", "source": "made up"}}})");
  const auto time = [](const std::string& topology, const std::string& transport) {
    const System system({.topology = topology,
                         .nodes = "2",
                         .transport = transport,
                         .env = {"NCCL_ALGO=Ring"},
                         .set = {"nic.count=2"}});
    return predict_one(system, Collective::all_reduce, gib(16)).time;
  };
  const std::string xml =
      scratch_file("half.xml", edited(source_path("topologies/mi300x-8.xml"), R"(name="ib)", R"(name="hf)"));
  EXPECT_NEAR(time("mi300x-8", "half") / time("mi300x-8", "infiniband"),
              load_network_model("ib").values.at(&cost_parameter("nic_efficiency")).value / 0.48, 0.02);
  EXPECT_EQ(time(xml, ""), time("mi300x-8", "half"));
  EXPECT_THAT(error_of([&] { time(xml, "infinband"); }), HasSubstr("did you mean 'infiniband'"));
}

TEST(WhatDoesANewFileAdd, AProductThatItsDeviceIdPicks) {
  const WithFile data("models/gfx942/products/mi399x.json",
                      R"({"version": 2, "match": {"devices": ["0x7499"]}, "gpu": {"hbm_bandwidth": {"value": 9000}}})");
  const std::string xml =
      scratch_file("mi399x.xml", edited(source_path("topologies/mi325x-8.xml"), "0x74a5", "0x7499"));
  EXPECT_EQ(System({.topology = xml}).gpu(0).hbm_bandwidth, gb_per_s(9000));
  EXPECT_EQ(System({.topology = xml}).gpu(0).compute_units, 304);
  EXPECT_EQ(System({.topology = "mi325x-8"}).gpu(0).hbm_bandwidth, gb_per_s(6000));
}

TEST(WhatDoesANewFileAdd, AProductWhoseOwnLinksWereNotFitted) {
  const WithFile data("models/gfx942/products/mi398x.json",
                      R"({"version": 2, "collectives": {"parameters": {"fabric_bandwidth": {"value": 32}}}})");
  const CollectiveResult result =
      predict_one(System({.topology = "mi300x-8", .model = "mi398x"}), Collective::all_reduce, gib(8));
  EXPECT_NEAR(result.time / predict_one(System({.topology = "mi300x-8"}), Collective::all_reduce, gib(8)).time, 2,
              0.02);
  EXPECT_TRUE(result.trust.rough);
  EXPECT_GT(result.trust.band, 0.1);
}

TEST(IsAMistakeInAFactNamed, InAProduct) {
  const auto error_in = [](const std::string& members) {
    const WithFile data("models/gfx942/products/mi325x.json", R"({"version": 2, )" + members + "}");
    return error_of([] { System({.topology = "mi325x-8"}); });
  };
  EXPECT_THAT(error_in(R"("match": {"devices": ["0x74a5"]}, "gpu": {"hbm_bandwith": {"value": 1}})"),
              HasSubstr("did you mean 'hbm_bandwidth'"));
  EXPECT_THAT(error_in(R"("match": {"devices": ["74a5"]})"), HasSubstr("such as 0x74a5"));
}

TEST(WhatDoesANewFileAdd, AFramework) {
  const WithFile data("facts/frameworks/mine.json", R"({"version": 1, "like": "megatron", "overlaps": []})");
  const Framework mine = load_framework("mine"), megatron = load_framework("megatron");
  EXPECT_TRUE(megatron.overlaps.tensor_all);
  EXPECT_FALSE(mine.overlaps.tensor_all);
  EXPECT_EQ(mine.terms.host_us_per_kernel, megatron.terms.host_us_per_kernel);
  EXPECT_EQ(mine.measured.count, 0);
}

TEST(IsAMistakeInAFactNamed, WithItsFileAndPlace) {
  const auto error_in = [](const std::string& members) {
    const WithFile data("facts/libraries/rccl-2.40.json", "{" + members + "}");
    const std::string error = error_of([] { most_channels_under("rccl-2.40"); });
    EXPECT_THAT(error, HasSubstr("rccl-2.40.json"));
    return error;
  };
  const std::string start = R"("version": 1, "like": "rccl-2.28", )";
  EXPECT_THAT(error_in(start + R"("rules": {"most_chanels": 8})"), HasSubstr("did you mean 'most_channels'"));
  EXPECT_THAT(error_in(start + R"("rules": {"threads": [{"nodse": 1, "value": 8}]})"),
              HasSubstr("did you mean 'nodes'"));
  EXPECT_THAT(error_in(start + R"("gpus": {"gfx942": {"most_channels": 0}})"), HasSubstr("most_channels"));
  EXPECT_THAT(error_in(R"("version": 1, "like": "rccl-2.40")"), HasSubstr("in a cycle"));
  EXPECT_THAT(error_in(R"("version": 1, "like": "rccl2.28")"), HasSubstr("like: 'rccl2.28' is not among the known"));
  EXPECT_THAT(error_in(R"("version": 2, "like": "rccl-2.28")"), HasSubstr("version"));
}

TEST(DoAllShippedFactsLoad, EveryLibraryVersionForEveryModel) {
  for (const std::string& name : shipped_names("models")) {
    const CollectiveModel model = read_collective_model(load_model_file(name));
    for (const std::string& library : shipped_names("facts/libraries")) {
      if (library.substr(0, 4) != model.library.substr(0, 4)) continue;
      const System system({.topology = mesh_file(4, 2), .nodes = "2", .model = name, .library = library});
      EXPECT_GT(predict_one(system, Collective::all_reduce, mib(1)).time.us(), 1) << name << " " << library;
    }
  }
}

}  // namespace
}  // namespace ringcast::test
