// What ROCm 7's benchmarks and profilers write.
#include <sqlite3.h>

#include "sim/measure/measurements.h"
#include "tests/support/support.h"

namespace ringcast::test {
namespace {

Measurements measurements_in(const std::filesystem::path& path) { return read_measurements({path.string()}); }

std::filesystem::path database_of(const std::string& name, const std::string& sql) {
  std::filesystem::path path = scratch_path(name);
  std::filesystem::remove(path);
  sqlite3* database = nullptr;
  sqlite3_open(path.c_str(), &database);
  EXPECT_EQ(sqlite3_exec(database, sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK) << sqlite3_errmsg(database);
  sqlite3_close(database);
  return path;
}

constexpr const char* kRocpdTables = R"(
  CREATE TABLE rocpd_info_process_1 AS SELECT 7 AS pid, 'TOKEN=hunter2' AS environment;
  CREATE TABLE rocpd_info_agent (absolute_index, type, name, extdata);
  INSERT INTO rocpd_info_agent VALUES (0, 'CPU', 'x86', '{}'), (1, 'GPU', 'gfx1036', '{"cu_count": 2}'),
                                      (2, 'GPU', 'gfx942', '{"cu_count": 228}');
  CREATE TABLE samples (dispatch_id, counter_name, value);
  INSERT INTO samples VALUES (1, 'SQ_INSTS_VALU', 300.0), (1, 'SQ_INSTS_VALU', 200.0), (1, 'FETCH_SIZE', 4.0);)";

std::string counters_view(const std::string& name) {
  return std::string(kRocpdTables) + "CREATE VIEW counters_collection AS SELECT samples.*, pid, " + name +
         " AS kernel_name, 2 AS agent_abs_index, 1024 AS grid_size, 256 AS workgroup_size, 1000 AS start, 6000 AS end "
         "FROM samples, rocpd_info_process_1;";
}

TEST(IsRocpdRead, CountersOnTheGpuThatRanThem) {
  const ProfiledKernel kernel = measurements_in(database_of("a.db", counters_view("'add<\"a\", 2>'"))).profiles.at(0);
  EXPECT_EQ(kernel.name, "add<\"a\", 2>");
  EXPECT_EQ(kernel.gpu.arch, "gfx942");
  EXPECT_EQ(kernel.gpu.compute_units, 228);
  EXPECT_EQ(kernel.counts.launch.groups, 4);
  EXPECT_EQ(kernel.counts.vector_instructions, 500);
  EXPECT_EQ(kernel.counts.read, kib(4));
  EXPECT_EQ(kernel.time, microseconds(5));
}

TEST(IsRocpdRead, ATraceGivesTimesAndGeometry) {
  const auto path = database_of("b.db", std::string(kRocpdTables) + R"(
    CREATE VIEW kernels AS SELECT 'fill' AS name, 0 AS start, 2000 AS end, 512 AS grid_x, 6 AS grid_y, 1 AS grid_z,
                                  64 AS workgroup_x, 2 AS workgroup_y, 1 AS workgroup_z;)");
  const ProfiledKernel kernel = measurements_in(path).profiles.at(0);
  EXPECT_EQ(kernel.counts.launch.groups, 24);
  EXPECT_EQ(kernel.time, microseconds(2));
}

TEST(IsRocpdRead, NeverWithItsEnvironmentEvenIfAViewOffersIt) {
  const auto path = database_of("c.db", counters_view("'k' || coalesce(environment, '')"));
  EXPECT_EQ(measurements_in(path).profiles.at(0).name, "k");
}

TEST(IsRocpdRead, AnotherOrABrokenDatabaseIsNamedAsSuch) {
  EXPECT_THAT(error_of([] { measurements_in(database_of("d.db", "CREATE TABLE t (a);")); }),
              HasSubstr("not rocprofv3's"));
  EXPECT_THAT(error_of([] { measurements_in(scratch_file("e.db", "SQLite format 3" + std::string(200, '\0'))); }),
              HasSubstr("e.db: cannot be read as a rocpd database"));
}

Measurements gfx950_workload(const std::string& name, const std::string& read_counters, const std::string& values) {
  std::filesystem::create_directories(scratch_path(name));
  scratch_file(name + "/sysinfo.csv", "workload_name,gpu_arch,cu_per_gpu\nw,gfx950,256\n");
  const std::string columns = "GPU_ID,Kernel_Name,Grid_Size,Workgroup_Size,Start_Timestamp,End_Timestamp,";
  scratch_file(name + "/pmc_perf_0.csv", columns + read_counters + "\n0,k,512,256,100.5,3100.5," + values + "\n");
  scratch_file(name + "/results_pmc_perf_1.csv",
               columns + "Counter_Name,Counter_Value\n0,k,512,256,200,3200,SQ_INSTS_VALU_MFMA_MOPS_F6F4,10\n");
  return measurements_in(scratch_path(name));
}

TEST(AreProfilesRead, UnmergedPassesWithTheCountersOfGfx950) {
  const Measurements read = gfx950_workload(
      "whole", "TCC_EA0_RDREQ_sum,TCC_EA0_RDREQ_32B_sum,TCC_EA0_RDREQ_64B_sum,TCC_EA0_RDREQ_128B_sum", "111,1,10,100");
  ASSERT_EQ(read.profiles.size(), 1U);
  EXPECT_EQ(read.profiles[0].counts.read, bytes(32 + 640 + 12800));
  EXPECT_EQ(read.profiles[0].counts.matrix_flops.at(DataType::fp4), 5120);
  EXPECT_EQ(read.profiles[0].time, microseconds(3));
  EXPECT_TRUE(read.warnings.empty());

  const Measurements guessed = gfx950_workload("part", "TCC_EA0_RDREQ_sum,TCC_BUBBLE_sum", "100,0");
  EXPECT_EQ(guessed.profiles.at(0).counts.read, bytes(12800));
  EXPECT_THAT(guessed.warnings.at(0), HasSubstr("lacks TCC_EA0_RDREQ_128B"));
}

TEST(AreTuningTablesRead, HipblasltIsColumnMajorAndNoAiterTable) {
  const Measurements read = measurements_in(
      scratch_file("bench.txt",
                   "Device ID 0 : AMD Instinct MI300X gfx942:sramecc+:xnack-\nwith 206 GB memory, max. SCLK 2100 MHz\n"
                   "[0]:transA,transB,m,n,k,a_type,b_type,scaleA,rotating_buffer,hipblaslt-Gflops,us\n"
                   "    T,N,512,7,256,f8_r,bf8_r,2,512,1.8e+02,10\nWinner: \n"
                   "transA,transB,batch_count,m,n,k,a_type,hipblaslt-Gflops,us,gcnArchName,CUs\n"
                   "    N,N,3,64,32,16,bf16_r,49,4,gfx950:xnack-,256\n"));
  ASSERT_EQ(read.kernels.size(), 2U);
  EXPECT_EQ(to_string(read.kernels[0].kernel), "gemm fp8 NT m=7 n=512 k=256 cold scaling=row");
  EXPECT_EQ(read.kernels[0].gpu.arch, "gfx942");
  EXPECT_EQ(to_string(read.kernels[1].kernel), "gemm bf16 NN batch=3 m=32 n=64 k=16 warm");
  EXPECT_EQ(read.kernels[1].gpu.compute_units, 256);
  EXPECT_EQ(read.kernels[1].place.line, 7U);
}

TEST(IsARefusedFileNamed, ByWhatItIs) {
  const auto error = [](const std::string& text) {
    return error_of([&] { measurements_in(scratch_file("bf16.csv", text)); });
  };
  EXPECT_THAT(error("transA,transB,M,N,K,alpha,rocblas-Gflops,us\nN,T,8,8,8,1,0.2,5\n"), HasSubstr("--log_datatype"));
  EXPECT_THAT(error("token,model_dim,inter_dim,expert,topk,us\n1,8,8,2,1,30\n"), HasSubstr("an aiter MoE table"));
  EXPECT_THAT(error("BabelStream\nVersion: 5.0\n"), HasSubstr("BabelStream output"));
}

}  // namespace
}  // namespace ringcast::test
