// The output of hipblaslt-bench and rocblas-bench, and hipBLASLt's tuning files. Among other text, a header line is
// followed by a line of values; the columns vary. Sizes and transposes are column-major.
#include <map>

#include "sim/core/text.h"
#include "sim/measure/kernels/kernel_readers.h"

namespace ringcast {
namespace {

constexpr std::size_t kFewestBenchCells = 7;  // the text between the tables has fewer commas

std::optional<DataType> blas_type(const CsvTable& table, const CsvRow& row) {
  using enum DataType;
  static const std::map<std::string, DataType> types{{"f64_r", fp64},    {"f32_r", fp32},      {"f16_r", fp16},
                                                     {"bf16_r", bf16},   {"f8_r", fp8},        {"bf8_r", fp8},
                                                     {"f8_fnuz_r", fp8}, {"bf8_fnuz_r", fp8},  {"f4_r", fp4},
                                                     {"i8_r", int8},     {"f32_c", complex64}, {"f64_c", complex128}};
  const auto a = types.find(lower(table.text(row, "a_type"))), b = types.find(lower(table.text(row, "b_type")));
  if (a == types.end() || (table.find("b_type") && (b == types.end() || a->second != b->second))) return std::nullopt;
  return a->second == fp32 && lower(table.text(row, "compute_type")) == "xf32_r" ? tf32 : a->second;
}

// scaleA is 0 for none, 1 for a scalar, 2 for a vector, and above that for blocks of 32.
std::optional<Scaling> blas_scaling(DataType type, std::string_view scale) {
  const double format = to_number(scale).value_or(0);
  if (type != DataType::fp8 || format < 2) return plain_scaling(type);
  return format == 2 ? Scaling::row : Scaling::mx;
}

// "Device ID 0 : AMD Instinct MI300X gfx942:sramecc+:xnack-"
std::string arch_in_banner(const InputFile& file) {
  for (const auto line : split_lines(opening_of(file))) {
    const std::string text = lower(line);
    if (const auto at = text.find(" gfx"); contains(text, "device id") && at != std::string::npos)
      return plain_arch(split(text.substr(at), " \t,;\"").at(0));
  }
  return "";
}

void read_bench_row(const CsvTable& table, const CsvRow& row, const std::string& arch, LeftOutRows& left_out,
                    Measurements& into) {
  const auto count = [&](const char* column, std::int64_t usual) {
    return table.text(row, column).empty() ? usual : table.integer(row, column);
  };
  const auto type = blas_type(table, row);
  const auto time = time_in_cell(table, row, "us", microseconds(1));
  if (!table.find("a_type")) return left_out.add("with no a_type column; run rocblas-bench with --log_datatype");
  if (!type) return left_out.add("of an unknown data type, or with two");
  if (count("grouped_gemm", 0) != 0) return left_out.add("of a grouped GEMM");
  if (!time) return left_out.add("without a time above zero");
  const auto transposed = [&](const char* column) { return upper(table.text(row, column)) != "N"; };
  const Gemm gemm{.dtype = *type,
                  .trans_a = transposed("transA"),
                  .trans_b = transposed("transB"),
                  .batch = count("batch_count", 1),
                  .m = table.integer(row, "m"),
                  .n = table.integer(row, "n"),
                  .k = table.integer(row, "k"),
                  .cache = count("rotating_buffer", 0) > 0 ? CacheState::cold : CacheState::warm,
                  .scaling = blas_scaling(*type, table.text(row, "scaleA"))};
  const MeasuredOn gpu{.arch = table.find("gcnArchName") ? plain_arch(table.text(row, "gcnArchName")) : arch,
                       .compute_units = static_cast<int>(count("CUs", 0))};
  add_timing({from_column_major(gemm), *time, gpu, table.place(row)}, into);
}

}  // namespace

bool is_blas_bench(const InputFile& file) {
  const std::string start = lower(opening_of(file));
  return contains(start, "transa") && (contains(start, "hipblaslt-gflops") || contains(start, "rocblas-gflops"));
}

void read_blas_bench(const InputFile& file, Measurements& into) {
  const std::string arch = arch_in_banner(file);
  const auto lines = split_lines(file.text);
  LeftOutRows left_out;
  std::string header;
  for (std::size_t line = 0; line < lines.size(); ++line) {
    const std::string text = lower(trim(lines[line]));
    if (contains(text, "-gflops")) {
      header = text.substr(contains(text, "]:") ? text.find("]:") + 2 : 0);
      // Without its number, a line that was quoted has lost its opening quote.
      if (text.starts_with('"') && !header.starts_with('"')) header.insert(0, "\"");
    } else if (!header.empty() && split(text, ",;\t").size() >= kFewestBenchCells) {
      const CsvTable table(fmt::format("{}\n{}", header, text), file.name(), {"transA", "transB", "m", "n", "k", "us"});
      for (CsvRow row : table.rows()) {
        row.line = line + 1;
        if (row.cells.size() < table.columns().size())
          fail_at(table.place(row), "is cut short: it has {} of {} values", row.cells.size(), table.columns().size());
        read_bench_row(table, row, arch, left_out, into);
      }
    }
  }
  left_out.report(file.name(), into.warnings);
}

}  // namespace ringcast
