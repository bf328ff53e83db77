// The readers of kernel measurements, one format a file, for the table in formats.cpp.
#pragma once

#include "sim/core/csv.h"
#include "sim/measure/measurements.h"
#include "sim/measure/notes.h"

namespace ringcast {

bool is_kernel_csv(const InputFile& file);
void read_kernel_csv(const InputFile& file, Measurements& into);
bool is_aiter_table(const InputFile& file);
void read_aiter_table(const InputFile& file, Measurements& into);
bool is_blas_bench(const InputFile& file);
void read_blas_bench(const InputFile& file, Measurements& into);
bool is_tunableop_results(const InputFile& file);
void read_tunableop_results(const InputFile& file, Measurements& into);
bool is_tensile_logic(const InputFile& file);
void read_tensile_logic(const InputFile& file, Measurements& into);
bool is_kernel_bench_csv(const InputFile& file);
void read_kernel_bench_csv(const InputFile& file, Measurements& into);
bool is_streaming_csv(const InputFile& file);
void read_streaming_csv(const InputFile& file, Measurements& into);
bool is_gpu_benches_output(const InputFile& file);
void read_gpu_benches_output(const InputFile& file, Measurements& into);
bool is_tracelens_report(const InputFile& file);
void read_tracelens_report(const InputFile& file, Measurements& into);
bool is_clblast_database(const InputFile& file);
void read_clblast_database(const InputFile& file, Measurements& into);
bool is_clblast_parameter_csv(const InputFile& file);
void read_clblast_parameter_csv(const InputFile& file, Measurements& into);
bool is_clblast_tuner_json(const InputFile& file);
void read_clblast_tuner_json(const InputFile& file, Measurements& into);
bool is_rocprof_analyze_text(const InputFile& file);
void read_rocprof_analyze_text(const InputFile& file, Measurements& into);
bool is_rocprof_workload(const InputFile& file);
void read_rocprof_workload(const InputFile& file, Measurements& into);
bool is_rocprofv3_csv(const InputFile& file);
void read_rocprofv3_csv(const InputFile& file, Measurements& into);
bool is_sqlite(const InputFile& file);
void read_rocpd(const InputFile& file, Measurements& into);
// Every pass of a run of rocprofv3 or rocprof-compute, joined by kernel.
void read_profile_folder(const std::filesystem::path& folder, Measurements& into);

// The first few kilobytes, which are enough to recognise most formats.
inline std::string_view opening_of(const InputFile& file) { return std::string_view(file.text).substr(0, 1 << 13); }

// The same product in row-major terms: C's transpose is B's transpose times A's.
inline Gemm from_column_major(Gemm gemm) {
  std::swap(gemm.trans_a, gemm.trans_b);
  std::swap(gemm.m, gemm.n);
  return gemm;
}

// What a BLAS library does with a type, unless it is told otherwise.
inline std::optional<Scaling> plain_scaling(DataType type) {
  return type == DataType::fp8 ? std::optional(Scaling::tensor) : std::nullopt;
}

// Fails, with the row's place, on a zero or overflowing dimension.
void add_timing(KernelTiming timing, Measurements& into);

// Sets a profile's GPU from the cells of its system description; those that are not numbers are passed over.
void take_system_info(std::string_view arch, std::string_view compute_units, std::string_view dies,
                      std::string_view hbm_bandwidth, ProfiledKernel& kernel);

// The kernel that a CSV row describes in columns named as the family's fields, with `defaults` for its empty cells.
// A clock, library or scaling that we do not know counts as unstated, with a warning: older files may use such a column
// for something else.
Kernel kernel_in_row(const CsvTable& table, const CsvRow& row, const KernelFamily& family, KernelFields defaults = {},
                     Warnings* warnings = nullptr);

// "burst" or "sustained" if the notes say so, and otherwise empty.
std::string clock_in(const MachineNotes& notes);

// The time in a cell, in `unit`s. Absent where a tool marks a failed run: empty, zero, negative, inf or nan.
std::optional<Duration> time_in_cell(const CsvTable& table, const CsvRow& row, std::string_view column, Duration unit);

// Counts the rows that a reader leaves out, by cause, to warn once about each.
class LeftOutRows {
 public:
  void add(const std::string& cause) { ++counts_[cause]; }
  void report(const std::string& file, Warnings& warnings) const;

 private:
  std::map<std::string, std::int64_t> counts_;
};

}  // namespace ringcast
