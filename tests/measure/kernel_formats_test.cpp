#include "sim/calibrate/kernels/clblast_lookup.h"
#include "sim/measure/measurements.h"
#include "tests/support/support.h"

namespace ringcast::test {
namespace {

Measurements kernel_file(const std::string& name, const std::string& text) {
  return read_measurements({scratch_file(name, text).string()});
}

std::string tensile_logic(const std::string& speed) {
  return "- {MinimumRequiredVersion: 4.26.0}\n- navi21\n- gfx1030\n- [Device 73a2]\n"
         "- {DataType: 4, TransposeA: true, TransposeB: false}\n- []\n- [2, 3, 0, 1]\n"
         "- - - [1000, 200, 5, 100]\n    - [7, " +
         speed + "]\n- null\n";
}

TEST(AreTuningTablesRead, TunableOpIsColumnMajorInMilliseconds) {
  const auto read = kernel_file("t.csv",
                                "Validator,GCN_ARCH_NAME,gfx942:sramecc+\n"
                                "GemmStridedBatchedTunableOp_BFloat16_TN,tn_512_7_256_B_3_ld_1_1_1,Default,0.025\n"
                                "GemmTunableOp_Half_NN,nn_8_8_8,Default,inf\n");
  ASSERT_EQ(read.kernels.size(), 1U);
  EXPECT_EQ(to_string(read.kernels[0].kernel), "gemm bf16 NT batch=3 m=7 n=512 k=256");
  EXPECT_DOUBLE_EQ(read.kernels[0].time.us(), 25);
  EXPECT_EQ(read.kernels[0].gpu.arch, "gfx942");
  EXPECT_THAT(read.warnings.at(0), HasSubstr("left out 1 row"));
}

TEST(AreTuningTablesRead, TensilePutsBatchBeforeK) {
  // 2 * 1000 * 200 * 5 * 100 FLOP at 4000 GFLOPS take 50 us.
  const auto read = kernel_file("l.yaml", tensile_logic("4000.0"));
  EXPECT_EQ(to_string(read.kernels.at(0).kernel), "gemm fp16 NT batch=5 m=200 n=1000 k=100");
  EXPECT_DOUBLE_EQ(read.kernels.at(0).time.us(), 50);
  EXPECT_THAT(error_of([] { kernel_file("l.yaml", tensile_logic("87.5")); }), HasSubstr("percentages"));
  EXPECT_THAT(error_of([] { kernel_file("l.yaml", tensile_logic("0.0")); }), HasSubstr("zero"));
}

TEST(AreTuningTablesRead, AiterTakesItsTypeFromAColumnOrItsName) {
  const auto read =
      kernel_file("a8w8_blockscale.csv", "cu_num,M,N,K,us,q_dtype_w\n304,1,2,3,4.5,\n80,1,2,3,4.5,torch.int8\n");
  EXPECT_EQ(to_string(read.kernels.at(0).kernel), "gemm fp8 NT m=1 n=2 k=3");
  EXPECT_EQ(to_string(read.kernels.at(1).kernel), "gemm int8 NT m=1 n=2 k=3");
  EXPECT_EQ(read.kernels.at(1).gpu.compute_units, 80);
}

TEST(AreTuningTablesRead, AttentionHasItsKeysInK2) {
  const auto read = kernel_file("a.csv", "B,M,N,K1,K2,dtype,mean_microseconds\n6,1024,64,64,2048,f16,30\n");
  EXPECT_EQ(to_string(read.kernels.at(0).kernel), "attention fp16 heads=6 kv_heads=6 seq=1024 seq_kv=2048 head_dim=64");
}

TEST(AreTuningTablesRead, OurCsvMixesKernelsAndOtherRows) {
  const auto read =
      kernel_file("m.csv",
                  "# arch: sm90\r\nKernel;dtype;m;n;tile;cache;time_us;status\r\n"
                  "padtranspose;fp32;8;9;16;cold;2,5;ok\r\np2p;;;;;;7;ok\r\ncopy;fp32;8;1;;;;skipped\r\n");
  ASSERT_EQ(read.kernels.size(), 1U);
  EXPECT_EQ(to_string(read.kernels[0].kernel), "padtranspose fp32 m=8 n=9 PADTRA_TILE=16 cold");
  EXPECT_EQ(read.kernels[0].gpu.arch, "sm90");
  EXPECT_THAT(error_of([] { kernel_file("m.csv", "dtype,m,n,k,time_us\nfp16,0,1,1,5\n"); }), HasSubstr("m.csv:2: m "));
  EXPECT_THAT(error_of([] { kernel_file("m.txt", "hello\n"); }), HasSubstr("unknown format"));
}

TEST(AreTuningTablesRead, AClockInMegahertzIsNoCondition) {
  const auto read =
      kernel_file("c.csv", "# clock: burst\ndtype,m,n,k,clock,time_us\nbf16,1,2,3,1980,4\nbf16,1,2,3,Sustained,5\n");
  EXPECT_EQ(to_string(read.kernels.at(0).kernel), "gemm bf16 NT m=1 n=2 k=3 burst");
  EXPECT_EQ(to_string(read.kernels.at(1).kernel), "gemm bf16 NT m=1 n=2 k=3 sustained");
  EXPECT_THAT(read.warnings.at(0), HasSubstr("the clock '1980' is unknown"));
}

TEST(AreTuningTablesRead, L2StreamGivesTheScaleKernelAtFullOccupancy) {
  const auto read = kernel_file("s.txt",
                                "64 2 100 1000 6.2% | GB/s: 1 1 1 1 1 1 1 1 1 1 1 1\n"
                                "1024 2 100 1000 100.0% | GB/s: 1 1 1 9 1024 9 1 1 1 1 1 1\n");
  ASSERT_EQ(read.kernels.size(), 1U);
  EXPECT_DOUBLE_EQ(read.kernels[0].time.us(), 1);  // 1000 KiB at 1024 GB/s
  EXPECT_FALSE(read.kernels[0].includes_launch);
}

TEST(IsClblastsDatabaseRead, InItsLookupOrder) {
  const auto entries = kernel_file("h.hpp", R"(const DatabaseEntry X = {
    "Xaxpy", Precision::kSingle, {"VW", "WGS", "WPT"}, {
      { kDeviceTypeGPU, "AMD", {
          { "gfx1030", { { Name{"Board A   "}, Params{ 1, 1, 1, 0 } }, { kDeviceNameDefault, Params{ 1, 2, 1, 0 } }, } },
          { "default", { { Name{"Board B   "}, Params{ 1, 3, 1, 0 } }, { kDeviceNameDefault, Params{ 1, 4, 1, 0 } }, } }, } },
      { kDeviceTypeAll, "default", { { "default", { { kDeviceNameDefault, Params{ 1, 5, 1, 0 } }, } }, } }, } };)")
                           .clblast;
  const auto group = [&](const char* arch, const char* device) {
    return look_up_clblast(entries, "xaxpy", 32, read_gpu(load_model_file(arch)), device)->parameters.at("WGS");
  };
  EXPECT_EQ(group("gfx1030", "Board A"), 1);
  EXPECT_EQ(group("gfx1030", "Board B"), 2);
  EXPECT_EQ(group("gfx942", "Board B"), 3);
  EXPECT_EQ(group("gfx942", "Board A"), 4);
  EXPECT_EQ(group("sm90", "Board A"), 5);
  EXPECT_EQ(look_up_clblast(entries, "xaxpy", 64, read_gpu(load_model_file("gfx1030")), "Board A"), nullptr);
}

TEST(IsClblastsDatabaseRead, FromADiffWhoseLinesRanTogether) {
  const auto entries =
      kernel_file("d.txt",
                  R"(diff --git a/k/padtranspose_64.hpp b/k/padtranspose_64.hpp @@ -1 +1 @@ )"
                  R"({ "default", { { kDeviceNameDefault , Params{ 0, 4, 4 } }, } }, + { "gfx1030", { )"
                  R"(- { Name{"Board "}, Params{ 0, 32, 1 } }, + { Name{"Board "}, Params{ 1, 8, 2, 0 } }, + } },)")
          .clblast;
  EXPECT_EQ(look_up_clblast(entries, "padtranspose", 64, read_gpu(load_model_file("gfx1030")), "Board")->parameters,
            (TuningParameters{{"PADTRA_PAD", 1}, {"PADTRA_TILE", 8}, {"PADTRA_WPT", 2}}));
  EXPECT_EQ(look_up_clblast(entries, "padtranspose", 64, read_gpu(load_model_file("sm90")), "Other"), nullptr);
}

TEST(IsClblastsDatabaseRead, AndATunerRunGivesTimesAndAWinner) {
  const auto read = kernel_file("t.json", R"({"kernel_family": "xaxpy", "precision": "32", "arg_n": "4096",
    "clblast_device_type": "GPU", "clblast_device_vendor": "NVIDIA", "clblast_device_architecture": "SM9.0",
    "clblast_device_name": "Board", "results": [{"time": 0.05, "parameters": {"WGS": 64}}, {"time": 0.03, "parameters": {"WGS": 128}}]})");
  EXPECT_DOUBLE_EQ(read.kernels.at(0).time.us(), 50);
  EXPECT_EQ(read.kernels.at(0).gpu.arch, "sm90");
  EXPECT_EQ(read.clblast.at(0).parameters.at("WGS"), 128);
}

TEST(AreProfilesRead, EveryLayoutGivesTheSameKernel) {
  // Of 10 reads, 4 are 128 bytes and the rest 64: 896 bytes. The timestamps need all 64 bits.
  const std::string times = "13386742234691895,13386742234700548";
  const std::string launch = "Kernel_Name,Grid_Size,Workgroup_Size,Start_Timestamp,End_Timestamp,";
  const std::string row = "\"f(a, b) [clone .kd]\",1024,256," + times;
  const auto long_form = [&](const std::string& id) {
    return launch + id + ",Dispatch_Id,Counter_Name,Counter_Value\n" + row + ",1,1,SQ_INSTS_VALU,70\n" + row +
           ",1,1,TCC_EA0_RDREQ_sum,10\n" + row + ",1,1,TCC_BUBBLE_sum,4\n";
  };
  for (const std::string& text :
       {"KernelName,grd,wgr,BeginNs,EndNs,SQ_INSTS_VALU,TCC_EA_RDREQ_sum\n" + row + ",70,14\n",
        fmt::format("{}GPU_ID,SQ_INSTS_VALU,TCC_EA0_RDREQ_sum,TCC_BUBBLE_sum\n{},1,70,10,4\n", launch, row),
        long_form("GPU_ID"), long_form("Agent_Id")}) {
    const ProfiledKernel kernel = kernel_file("p.csv", text).profiles.at(0);
    EXPECT_EQ(kernel.name, "f(a, b)");
    EXPECT_EQ(kernel.dispatches, 1);
    EXPECT_EQ(kernel.counts.launch.groups, 4);
    EXPECT_EQ(kernel.counts.vector_instructions, 70);
    EXPECT_EQ(kernel.counts.read, bytes(896));
    EXPECT_DOUBLE_EQ(kernel.time->us(), 8.653);
  }
}

TEST(AreProfilesRead, RoundedTimestampsGiveNoTime) {
  const auto read = kernel_file("p.csv", "KernelName,grd,wgr,BeginNs,EndNs\nf,64,64,8.1097E+14,8.1098E+14\n");
  EXPECT_FALSE(read.profiles.at(0).time);
  EXPECT_THAT(read.warnings.at(0), HasSubstr("rounded"));
}

}  // namespace
}  // namespace ringcast::test
