// The CSVs of iree-kernel-benchmark, for GEMM and for forward attention, with times in mean_microseconds.
#include "sim/core/text.h"
#include "sim/measure/kernels/kernel_readers.h"

namespace ringcast {
namespace {

DataType bench_type(const CsvTable& table, const CsvRow& row) {
  const std::string name = lower(table.text(row, "dtype"));
  return name.starts_with("f8") ? DataType::fp8 : at_place(table.place(row), [&] { return parse_data_type(name); });
}

// The tables of all libraries look alike, and only their names tell them apart.
std::optional<AttentionLibrary> library_named_by(const InputFile& file) {
  const std::string name = lower(file.path.filename().string());
  return name.starts_with("triton") ? std::optional(AttentionLibrary::triton) : std::nullopt;
}

Kernel bench_kernel(const CsvTable& table, const CsvRow& row, std::optional<AttentionLibrary> library) {
  const auto size = [&](const char* column) { return table.integer(row, column); };
  const DataType type = bench_type(table, row);
  if (table.find("SEQ_Q")) {
    return Attention{.dtype = type,
                     .batch = size("BATCH"),
                     .heads = size("NH"),
                     .kv_heads = size("NH"),
                     .seq_q = size("SEQ_Q"),
                     .seq_kv = size("SEQ_KV"),
                     .head_dim = size("D_HEAD"),
                     .library = library};
  }
  if (table.find("K2")) {
    // Named after the products' dimensions: M and K2 are the sequence lengths, K1 and N the head sizes.
    return Attention{.dtype = type,
                     .heads = size("B"),
                     .kv_heads = size("B"),
                     .seq_q = size("M"),
                     .seq_kv = size("K2"),
                     .head_dim = size("K1"),
                     .head_dim_v = size("N") == size("K1") ? std::nullopt : std::optional(size("N")),
                     .library = library};
  }
  const auto transposed = [&](const char* column) { return upper(table.text(row, column)) == "T"; };
  return from_column_major(
      {type, transposed("A"), transposed("B"), 1, size("M"), size("N"), size("K"), {}, plain_scaling(type)});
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
    } else {
      add_timing({bench_kernel(table, row, library_named_by(file)), *time, {}, table.place(row)}, into);
    }
  }
  left_out.report(file.name(), into.warnings);
}

}  // namespace ringcast
