#include <protozero/pbf_writer.hpp>

#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/measure/traces/kernel_names.h"
#include "sim/predict/collectives.h"
#include "tests/steps/steps.h"

namespace ringcast::test {
namespace {

// A profiler trace, written call by call. Times are in microseconds.
struct Profile {
  Json events = Json::array();

  void add(const char* category, const std::string& name, double start, double length,
           const Json& args = Json::object()) {
    events.push_back({{"ph", "X"},
                      {"cat", category},
                      {"name", name},
                      {"pid", 0},
                      {"tid", 1},
                      {"ts", 1e12 + start},
                      {"dur", length},
                      {"args", args}});
  }
  void launch(const std::string& name, int stream, double called, double start, double length,
              Json args = Json::object()) {
    args.update({{"correlation", events.size()}, {"stream", stream}});
    add("cuda_runtime", "hipLaunchKernel", called, 2, {{"correlation", events.size()}});
    add("kernel", name, start, length, args);
  }
  std::string file(const std::string& name, int rank = 0) const {
    return scratch_file(name,
                        Json{{"distributedInfo", {{"rank", rank}, {"world_size", 2}}}, {"traceEvents", events}}.dump());
  }
};

Json all_reduce_of(double elements) {
  return {{"Collective name", "allreduce"},
          {"In msg nelems", elements},
          {"dtype", "Float"},
          {"Process Group Ranks", "[0, 1]"}};
}

// A GEMM of `gemm` us, an all-reduce of its result that took 5 ms, and a 100 us kernel that waited for that.
Profile three_kernels(const Json& call, double gemm = 1000) {
  Profile profile;
  profile.launch("Cijk_gemm", 0, 0, 10, gemm);
  profile.add("cuda_runtime", "hipStreamWaitEvent", 20, 2);
  profile.launch("ncclDevKernel_Generic", 4, 30, 10 + gemm, 5000, call);
  profile.add("cuda_runtime", "hipStreamWaitEvent", 40, 2);
  profile.launch("elementwise", 0, 50, 5010 + gemm, 100);
  return profile;
}

SystemOptions traced_pair() { return {.topology = "mi300x-8", .gpus = "2"}; }
StepResult replayed(const TraceRequest& request, const SystemOptions& options = traced_pair()) {
  return predict_trace(System(options), request);
}
double alone_us(Collective collective, Bytes size) {
  return predict_collective(System(traced_pair()), {collective, {size}}).results[0].time.us();
}

TEST(WhatDoesATraceTake, ItsOwnSpanWithTheRecordedCollectives) {
  const StepResult step = replayed({{three_kernels(all_reduce_of(1 << 20)).file("own.json")}, true});
  EXPECT_NEAR(step.time.us(), 6100, 1e-3);
  EXPECT_NEAR(step.recorded_span->us(), 6100, 1e-3);
  EXPECT_NEAR(step.rank_groups[0].exposed.us(), 5000, 1e-3);
}

TEST(WhichKernelsCommunicate, AnyThatNamesACollectiveWhateverItsOwnName) {
  for (const char* name :
       {"ncclSymkDevKernel_AllReduce_AGxLL", "void meta::comms::ddaAllReduceFlatIpc<float>()", "future"}) {
    Profile profile;
    profile.launch(name, 0, 0, 10, 5000, all_reduce_of(1 << 20));
    EXPECT_NEAR(replayed({{profile.file("named.json")}}).time.us(), alone_us(Collective::all_reduce, mib(4)), 1e-2)
        << name;
  }
}

TEST(WhichKernelsCommunicate, ADispatchKeepsItsTimeAndSaysSo) {
  Profile profile;
  profile.launch("void deep_ep::internode::dispatch<false, 8>(int4*)", 0, 0, 10, 880);
  profile.launch("Cijk_gemm", 0, 5, 890, 120);
  const TraceRequest request{{profile.file("dispatch.json")}, false, "mi300x"};
  const StepResult step = replayed(request, {.topology = "mi300x-8", .gpus = "2", .set = {"xgmi.bandwidth=25%"}});
  EXPECT_NEAR(step.rank_groups[0].exposed.us(), 880, 1e-3);
  EXPECT_THAT(step.warnings, testing::ElementsAre(HasSubstr("'deep_ep::internode::dispatch'")));
  EXPECT_THAT(step.trust.reason, HasSubstr("keep their times"));
  EXPECT_GT(step.trust.band, 0.5);
}

TEST(HowIsATraceLabelled, ByTheProductOfTheChangedModel) {
  Json trace = Json::parse(read_text(three_kernels(all_reduce_of(1)).file("plain.json")));
  trace["deviceProperties"] = {{{"name", "AMD Instinct MI300X VF"}, {"computeMajor", 9}, {"computeMinor", 4}}};
  const TraceRequest request{{scratch_file("product.json", trace.dump())}, true};
  EXPECT_EQ(replayed(request).trust.basis, Basis::calibrated);
  const SystemOptions changed{.topology = "mi300x-8", .gpus = "2", .model = "mi325x"};
  EXPECT_THAT(replayed(request, changed).trust.reason, HasSubstr("another kind of GPU"));
  EXPECT_THAT(System(changed).description(), HasSubstr("gfx942 (mi325x)"));
}

TEST(HowOftenDoesATraceWarn, OnceForAllItsFiles) {
  Profile profile = three_kernels(all_reduce_of(1));
  profile.events.push_back({{"ph", "B"}, {"cat", "kernel"}});
  const std::string first = profile.file("first.json", 0);
  profile.events.push_back({{"ph", "B"}, {"cat", "kernel"}});
  EXPECT_THAT(replayed({{first, profile.file("second.json", 1)}}).warnings,
              testing::ElementsAre(HasSubstr("likewise in 1 more file")));
}

TEST(WhatDoesATraceTake, WhatWaitedForACollectiveMovesWithIt) {
  for (const double elements : {1 << 20, 1 << 28}) {
    const StepResult step = replayed({{three_kernels(all_reduce_of(elements)).file("moved.json")}});
    EXPECT_NEAR(step.time.us(), 1100 + alone_us(Collective::all_reduce, bytes(4 * elements)), 1e-2);
    EXPECT_THAT(step.warnings, testing::IsEmpty());
  }
}

// The host launches one more kernel at 9 ms. Only if it had synchronised does that move up with the collective.
TEST(WhatDoesATraceTake, TheHostKeepsItsPaceUnlessItWaited) {
  Profile profile = three_kernels(all_reduce_of(1 << 20));
  profile.launch("last", 0, 9000, 9010, 10);
  EXPECT_NEAR(replayed({{profile.file("busy.json")}}).time.us(), 9010, 1e-2);
  profile.add("cuda_runtime", "hipDeviceSynchronize", 60, 6055);
  EXPECT_NEAR(replayed({{profile.file("waited.json")}}).time.us(),
              9010 - 5000 + alone_us(Collective::all_reduce, mib(4)), 1e-2);
}

TEST(WhatDoesATraceTake, KernelsScaleByWhatLimitsThem) {
  const TraceRequest request{{three_kernels(all_reduce_of(1 << 20)).file("scaled.json")}};
  SystemOptions options = traced_pair();
  options.set = {"gpu.hbm_bandwidth=50%"};
  const StepResult step = replayed(request, options);
  EXPECT_NEAR(time_of(step, "elementwise").alone.us(), 200, 20);
  EXPECT_NEAR(time_of(step, "Cijk_gemm").alone.us(), 1000, 150);
  EXPECT_EQ(step.trust.basis, Basis::extrapolated);
}

TEST(WhatDoesATraceTake, WithEveryRankTheLastToArriveStartsTheCollective) {
  const StepResult step = replayed({{three_kernels(all_reduce_of(1 << 20), 3000).file("late.json", 1),
                                     three_kernels(all_reduce_of(1 << 20)).file("early.json", 0)}});
  EXPECT_NEAR(step.time.us(), 3100 + alone_us(Collective::all_reduce, mib(4)), 1e-2);
  EXPECT_NEAR(step.rank_groups[0].idle.us(), 2000, 1e-2);
}

TEST(WhatDoesATraceLack, ASizeComesFromTheHostsAnnotation) {
  Profile profile = three_kernels(Json::object());
  profile.add("user_annotation", "nccl:_all_gather_base", 25, 10,
              {{"Input Dims", Json::parse("[[1024, 512]]")}, {"Input type", {"c10::BFloat16"}}});
  const StepResult step = replayed({{profile.file("annotated.json")}});
  EXPECT_EQ(step.calls.at(0).collective, Collective::all_gather);
  EXPECT_EQ(step.calls.at(0).size.value, mib(2).value);
}

TEST(WhatDoesATraceLack, WithoutASizeTheRecordedTimeStaysAndItSaysSo) {
  const StepResult step = replayed({{three_kernels({{"Collective name", "allreduce"}}).file("unsized.json")}});
  EXPECT_NEAR(step.time.us(), 6100, 1e-3);
  EXPECT_THAT(join(step.warnings, "\n"),
              HasSubstr("1 collective kernel kept as recorded (5.00 ms in all): the trace gives no size"));
}

TEST(WhichTracesAreRefused, OfPytorch) {
  const auto error = [](const std::vector<std::string>& files) { return error_of([&] { replayed({files}); }); };
  const std::string first = three_kernels(all_reduce_of(16)).file("r0.json");
  EXPECT_THAT(error({first, three_kernels(all_reduce_of(32)).file("r1.json", 1)}),
              HasSubstr("64 bytes in fp32, but 'all_reduce' on rank 1"));
  EXPECT_THAT(error({first, first}), HasSubstr("is of rank 0, and so is"));
  EXPECT_THAT(error({first, first, first}), HasSubstr("3 trace files do not match the system's 2 ranks"));
  EXPECT_THAT(error({Profile().file("empty.json")}), HasSubstr("has no GPU kernels"));
  EXPECT_THAT(error({scratch_file("cut.json", "{\"traceEvents\": [\n{\"ph\": ")}),
              HasSubstr("cut.json:2: the JSON is cut short"));
  EXPECT_THAT(error({scratch_file("deep.json", std::string(1000, '['))}), HasSubstr("nests deeper"));
}

struct Node {
  std::uint64_t id = 0;
  int type = 4;
  int time_us = 0;
  std::vector<std::uint64_t> after;
  std::map<std::string, std::int64_t> attributes;
};

std::string chakra_file(const std::string& name, const std::vector<Node>& nodes) {
  std::string content(1, '\0');  // empty metadata
  for (const Node& node : nodes) {
    std::string record;
    protozero::pbf_writer writer(record);
    writer.add_uint64(1, node.id);
    writer.add_string(2, "n" + std::to_string(node.id));
    writer.add_enum(3, node.type);
    writer.add_uint64(4, node.id);  // a control edge to itself, as real traces have
    writer.add_packed_uint64(5, node.after.begin(), node.after.end());
    writer.add_uint64(7, node.time_us);
    for (const auto& [key, value] : node.attributes) {
      protozero::pbf_writer attribute(writer, 10);
      attribute.add_string(1, key);
      attribute.add_int64(9, value);
    }
    protozero::add_varint_to_buffer(&content, record.size());
    content += record;
  }
  return scratch_file(name, content);
}

// The file lists the nodes out of order. An all-gather's size is one rank's shard.
TEST(WhatDoesAChakraTraceTake, ItsChainWithTheCollectiveSimulated) {
  const StepResult step = replayed({{chakra_file(
      "chain.0.et", {{0, 4, 30, {1}}, {1, 7, 9000, {2}, {{"comm_type", 2}, {"comm_size", 1 << 20}}}, {2, 4, 100}})}});
  EXPECT_NEAR(step.time.us(), 130 + alone_us(Collective::all_gather, mib(2)), 1e-3);
}

// Both ranks send before they receive, which must not deadlock; rank 1 sends 500 us late.
TEST(WhatDoesAChakraTraceTake, AReceiveEndsWithItsSend) {
  const auto rank = [](int own) {
    return chakra_file(fmt::format("swap.{}.et", own), {{1, 4, 500 * own},
                                                        {2, 5, 0, {1}, {{"comm_dst", 1 - own}, {"comm_size", 64}}},
                                                        {3, 6, 0, {2}, {{"comm_src", 1 - own}}},
                                                        {4, 4, own == 0 ? 70 : 1, {3}}});
  };
  const StepResult step = replayed({{rank(1), rank(0)}});
  EXPECT_NEAR(step.time.us(), 570 + time_of(step, "send").alone.us(), 1e-3);
}

TEST(WhichTracesAreRefused, OfChakra) {
  const auto error = [](const std::vector<Node>& nodes) {
    return error_of([&] { replayed({{chakra_file("bad.et", nodes)}}); });
  };
  EXPECT_THAT(error({{1, 7, 0, {}, {{"comm_type", 0}}}}), HasSubstr("node 1 ('n1') lacks comm_size"));
  EXPECT_THAT(error({{1, 4, 1, {2}}, {2, 4, 1, {1}}}),
              testing::AllOf(HasSubstr("cycle"), HasSubstr("'n1'"), HasSubstr("'n2'")));
  EXPECT_THAT(error({{1, 5}}), HasSubstr("need a trace of every rank"));
  EXPECT_THAT(error({{1, 7, 0, {}, {{"comm_type", 0}, {"comm_size", 8}, {"pg_name", 3}}}}),
              HasSubstr("give them in 'groups'"));
  EXPECT_THAT(error_of([] { replayed({{scratch_file("text.et", "not a trace")}}); }), HasSubstr("not a Chakra trace"));
}

TEST(HowFarIsATraceTrusted, NotWhereTheGpuIsUnknown) {
  const Trust trust = replayed({.files = {three_kernels(all_reduce_of(1e6)).file("unnamed.json")}}).trust;
  EXPECT_EQ(trust.basis, Basis::extrapolated);
  EXPECT_THAT(trust.reason, HasSubstr("does not say from which GPU"));
}

TEST(WhichKernelsCommunicate, NoneForAWordThatOnlySoundsSo) {
  for (const char* name : {"small_reduce_kernel", "smallGather", "flash_mem_efficient", "softmax_shmem"})
    EXPECT_FALSE(communicates(name)) << name;
  for (const char* name : {"one_shot_all_reduce", "small_allgather", "nvshmemi_barrier"})
    EXPECT_TRUE(communicates(name)) << name;
}

}  // namespace
}  // namespace ringcast::test
