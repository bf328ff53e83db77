// TraceLens reports of elementwise and attention kernels inside real runs. Shapes and types are Python tuples.
#include "sim/core/text.h"
#include "sim/measure/kernels/kernel_readers.h"
#include "sim/measure/torch_type.h"

namespace ringcast {
namespace {

constexpr const char* kTraceLensTime = "Kernel Time (µs)_median";

std::optional<DataType> tracelens_type(std::string_view tuple) {
  const auto words = split(tuple, "(),'");
  return words.empty() ? std::nullopt : torch_type(words[0]);
}

// Broadcasts and casts make the arrays differ, so we keep the bytes moved and their split into reads and writes.
Kernel tracelens_kernel(const CsvTable& table, const CsvRow& row, DataType type) {
  if (table.find("param: N_Q")) {
    const auto size = [&](const std::string& name) { return table.integer(row, "param: " + name); };
    return Attention{type,
                     size("B"),
                     size("H_Q"),
                     size("H_KV"),
                     size("N_Q"),
                     size("N_KV"),
                     size("d_h_qk"),
                     lower(table.text(row, "param: causal")) == "true",
                     contains(table.text(row, "name"), "backward")};
  }
  const bool two_arrays =
      table.find("param: shape_in2") && table.text(row, "param: shape_in1") == table.text(row, "param: shape_in2");
  const int inputs = two_arrays ? 2 : 1;
  const double elements = mib(table.number(row, "Data Moved (MB)_first")) / size_of(type) / (inputs + 1);
  return Streaming{.dtype = type, .m = static_cast<std::int64_t>(std::clamp(elements, 1.0, 1e18)), .inputs = inputs};
}

}  // namespace

bool is_tracelens_report(const InputFile& file) {
  return has_csv_header(file.text, {kTraceLensTime, "Data Moved (MB)_first"});
}

void read_tracelens_report(const InputFile& file, Measurements& into) {
  const CsvTable table(file.text, file.name(), {kTraceLensTime});
  LeftOutRows left_out;
  for (const auto& row : table.rows()) {
    std::optional<DataType> type;
    for (const char* column : {"param: dtype_in_out", "param: dtype_in1_in2_out", "param: dtype_A_B"}) {
      if (!type) type = tracelens_type(table.text(row, column));
    }
    const auto time = time_in_cell(table, row, kTraceLensTime, microseconds(1));
    if (table.find("param: K")) {
      left_out.add("of GEMMs, which TraceLens reports are not read for");
    } else if (type && time) {
      add_timing({tracelens_kernel(table, row, *type), *time, {}, table.place(row)}, into);
    } else {
      left_out.add("without a time or a known data type");
    }
  }
  left_out.report(file.name(), into.warnings);
}

}  // namespace ringcast
