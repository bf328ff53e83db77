// The one table of input formats. Every format that recognises a file reads it, since one CSV may mix kinds of rows.
#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/measure/collectives/collective_readers.h"
#include "sim/measure/kernels/kernel_readers.h"
#include "sim/measure/validation_file.h"

namespace ringcast {
namespace {

struct InputFormat {
  const char* name;
  const char* section;
  bool (*recognise)(const InputFile&);
  void (*read)(const InputFile&, Measurements&);
};

constexpr InputFormat kTestsLog{"rccl-tests or nccl-tests log", "collectives", is_tests_log, read_tests_log};
constexpr InputFormat kTransferBench{"TransferBench output", "collectives", is_transferbench, read_transferbench};
constexpr InputFormat kDebugLog{"RCCL or NCCL debug output", "collectives", is_debug_log, read_debug_log};

constexpr InputFormat kRocpd{"rocpd database", "kernels", is_sqlite, read_rocpd};

constexpr InputFormat kInputFormats[] = {
    kTestsLog,
    {"rccl-tests JSON or CSV", "collectives", is_tests_records, read_tests_records},
    {"nccl-tests JSON", "collectives", is_nccl_tests_json, read_nccl_tests_json},
    kTransferBench,
    {"collective measurement CSV", "collectives", is_collective_csv, read_collective_csv},
    {"copies in a measurement CSV", "collectives", has_copy_rows, read_copy_rows},
    {"step measurement CSV", "steps", is_step_csv, read_step_csv},
    {"kernel measurement CSV", "kernels", is_kernel_csv, read_kernel_csv},
    {"aiter table", "kernels", is_aiter_table, read_aiter_table},
    {"hipblaslt-bench or rocblas-bench output", "kernels", is_blas_bench, read_blas_bench},
    {"TunableOp results", "kernels", is_tunableop_results, read_tunableop_results},
    {"Tensile logic", "kernels", is_tensile_logic, read_tensile_logic},
    {"kernel-benchmark CSV", "kernels", is_kernel_bench_csv, read_kernel_bench_csv},
    {"streaming CSV", "kernels", is_streaming_csv, read_streaming_csv},
    {"gpu-benches output", "kernels", is_gpu_benches_output, read_gpu_benches_output},
    {"TraceLens report", "kernels", is_tracelens_report, read_tracelens_report},
    {"CLBlast database", "kernels", is_clblast_database, read_clblast_database},
    {"CLBlast parameter CSV", "kernels", is_clblast_parameter_csv, read_clblast_parameter_csv},
    {"CLBlast tuner JSON", "kernels", is_clblast_tuner_json, read_clblast_tuner_json},
    {"rocprof-compute report", "kernels", is_rocprof_analyze_text, read_rocprof_analyze_text},
    {"rocprof-compute workload", "kernels", is_rocprof_workload, read_rocprof_workload},
    {"rocprofv3 CSV", "kernels", is_rocprofv3_csv, read_rocprofv3_csv},
};

// Files that users have beside the ones that we read, by a mark near their start.
constexpr std::pair<const char*, const char*> kUnreadFormats[] = {
    {"babelstream",
     "BabelStream output, which is not read; write its times as a streaming CSV of kernel,bytes,time_us"},
    {"tpot", "a table of steps without their whole time; add time_us, which is ttft_us + (output_len - 1) x tpot_us"},
    {"global_batch", "a table of steps that lacks time_us, time_ms or time_s, or else both config and layers"},
    {"<clpeak", "clpeak output, which has peak rates and no kernel's time"},
    {"inter_dim", "an aiter MoE table, which is not read; write its rows as a measurement CSV of the family moe"},
    {"simd_count", "rocprofv3's list of agents; give the counter_collection.csv beside it, or their folder"},
    {"totaldurationns",
     "a profiler's summary, which has no launch geometry; give its counter_collection.csv or kernel_trace.csv"},
    {"workload_name", "rocprof-compute's description of a system; give the workload's folder"},
    {"rocprofiler-sdk-tool", "rocprofv3's JSON, which is not read; run it with --output-format csv or rocpd"}};

std::size_t findings_in(const Measurements& measurements) {
  return measurements.failed_runs.size() + measurements.debug_logs.size();
}

}  // namespace

// Processes that share a debug file leave holes in it.
InputFile read_input_file(const std::filesystem::path& path) {
  InputFile file{path, read_bytes(path)};
  if (!is_sqlite(file) && is_debug_log(file)) std::ranges::replace(file.text, '\0', ' ');
  if (!is_sqlite(file)) require_text(file.text, path);
  return file;
}

bool read_known_format(const InputFile& file, Measurements& into) {
  const std::size_t warnings_at_start = into.warnings.size(), findings_at_start = findings_in(into);
  bool recognised = false, has_rows = false;
  const auto read_as = [&](const InputFormat& format) {
    if (!format.recognise(file)) return;
    recognised = true;
    const std::size_t before = into.rows();
    format.read(file, into);
    if (into.rows() == before) return;
    has_rows = true;
    into.sources.push_back({file.name(), format.name, format.section, into.rows() - before});
  };
  if (is_sqlite(file)) {
    read_as(kRocpd);
  } else if (contains(file.text, "# nThread") || is_debug_log(file)) {
    // Logs come by the thousand or by the hundred megabytes, and are no tables.
    read_as(kTestsLog);
    read_as(kTransferBench);
    if (!recognised) read_as(kDebugLog);
  } else {
    std::ranges::for_each(kInputFormats, read_as);
  }
  if (!recognised || has_rows || findings_in(into) > findings_at_start) return recognised;
  std::string causes;
  for (std::size_t i = warnings_at_start; i < into.warnings.size(); ++i) {
    const std::string& warning = into.warnings[i];
    causes += "; " + (warning.starts_with(file.name() + ": ") ? warning.substr(file.name().size() + 2) : warning);
  }
  fail_at({file.name()}, "has no usable row{}", causes);
}

void fail_on_unknown_format(const InputFile& file) {
  const std::string start = lower(opening_of(file));
  for (const auto& [mark, what] : kUnreadFormats) {
    if (contains(start, mark)) fail_at({file.name()}, "is {}", what);
  }
  std::vector<std::string> known{kDebugLog.name, kRocpd.name};
  for (const InputFormat& format : kInputFormats) known.emplace_back(format.name);
  fail_at({file.name()}, "unknown format; the known ones are {}", join(known, ", "));
}

Measurements read_measurements(const std::vector<std::string>& paths) {
  Measurements measurements;
  for (const auto& path : paths) {
    const bool is_folder = std::filesystem::is_directory(path);
    const auto file = is_folder ? std::filesystem::path(path) / "pmc_perf.csv" : std::filesystem::path(path);
    if (!is_folder || std::filesystem::exists(file)) {
      const InputFile input = read_input_file(file);
      if (!read_known_format(input, measurements)) fail_on_unknown_format(input);
      continue;
    }
    const std::size_t before = measurements.rows();
    read_profile_folder(path, measurements);
    if (measurements.rows() == before) fail_at({path}, "has no usable row");
    measurements.sources.push_back({path, "profile folder", "kernels", measurements.rows() - before});
  }
  attach_debug_logs(measurements);
  return measurements;
}

}  // namespace ringcast
