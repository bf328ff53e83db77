// The CSVs of iree-kernel-benchmark, for GEMM and for forward attention, with times in mean_microseconds.
#include "sim/core/text.h"
#include "sim/measure/kernels/kernel_readers.h"

namespace ringcast {
namespace {

DataType bench_type(const CsvTable& table, const CsvRow& row) {
  const std::string name = lower(table.text(row, "dtype"));
  return name.starts_with("f8") ? DataType::fp8 : at_place(table.place(row), [&] { return parse_data_type(name); });
}

// Absent for attention whose values have another head size than its keys.
std::optional<Kernel> bench_kernel(const CsvTable& table, const CsvRow& row) {
  const auto size = [&](const char* column) { return table.integer(row, column); };
  const DataType type = bench_type(table, row);
  if (table.find("SEQ_Q")) {
    return Attention{type, size("BATCH"), size("NH"), size("NH"), size("SEQ_Q"), size("SEQ_KV"), size("D_HEAD")};
  }
  if (table.find("K2")) {
    // Named after the products' dimensions: M and K2 are the sequence lengths, K1 and N the head sizes.
    if (size("N") != size("K1")) return std::nullopt;
    return Attention{type, 1, size("B"), size("B"), size("M"), size("K2"), size("K1")};
  }
  const auto transposed = [&](const char* column) { return upper(table.text(row, column)) == "T"; };
  return from_column_major({type, transposed("A"), transposed("B"), 1, size("M"), size("N"), size("K")});
}

}  // namespace

bool is_kernel_bench_csv(const InputFile& file) { return has_csv_header(file.text, {"mean_microseconds", "dtype"}); }

void read_kernel_bench_csv(const InputFile& file, Measurements& into) {
  const CsvTable table(file.text, file.name(), {"mean_microseconds", "dtype"});
  LeftOutRows left_out;
  for (const auto& row : table.rows()) {
    const auto time = time_in_cell(table, row, "mean_microseconds", microseconds(1));
    if (!time || lower(table.text(row, "ok")) == "false") {
      left_out.add("of a failed run");
    } else if (const auto kernel = bench_kernel(table, row)) {
      add_timing({*kernel, *time, {}, table.place(row)}, into);
    } else {
      left_out.add("with two different head sizes");
    }
  }
  left_out.report(file.name(), into.warnings);
}

}  // namespace ringcast
