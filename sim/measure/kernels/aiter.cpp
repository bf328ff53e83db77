// aiter's tuned GEMM tables: X[M,K] times the transpose of W[N,K], in microseconds. One file can mix GPUs, and the data
// type shows only in q_dtype_w, the kernel's name or the file's.
#include "sim/core/text.h"
#include "sim/measure/kernels/kernel_readers.h"

namespace ringcast {
namespace {

// Block scales and preshuffled weights come only with FP8, unless a column says otherwise; plain a8w8 is INT8.
std::optional<DataType> aiter_type_in(const std::string& text) {
  constexpr std::pair<const char*, DataType> marks[] = {
      {"a4w4", DataType::fp4},     {"float4", DataType::fp4},   {"f4gemm", DataType::fp4},
      {"float8", DataType::fp8},   {"int8", DataType::int8},    {"bfloat16", DataType::bf16},
      {"float16", DataType::fp16}, {"float32", DataType::fp32}, {"blockscale", DataType::fp8},
      {"fp8", DataType::fp8},      {"i8gemm", DataType::int8},  {"bpreshuffle", DataType::fp8},
      {"a8w8", DataType::int8},    {"bf16", DataType::bf16},    {"fp16", DataType::fp16}};
  for (const auto& [mark, type] : marks) {
    if (contains(text, mark)) return type;
  }
  return std::nullopt;
}

std::optional<DataType> aiter_type(const CsvTable& table, const CsvRow& row, const InputFile& file) {
  for (const std::string& text : {lower(table.text(row, "q_dtype_w")), lower(table.text(row, "dtype")),
                                  lower(table.text(row, "kernelName")), lower(file.path.filename().string())}) {
    if (const auto type = aiter_type_in(text)) return type;
  }
  return std::nullopt;
}

// aiter's FP8 kernels scale by rows, unless their name or their table's says by blocks.
std::optional<Scaling> aiter_scaling(const CsvTable& table, const CsvRow& row, const InputFile& file) {
  const std::string names = lower(std::string(table.text(row, "kernelName")) + " " + file.path.filename().string());
  const bool by_rows = table.find("q_dtype_w") || contains(names, "bpreshuffle") || contains(names, "rowwise");
  return by_rows && !contains(names, "block") ? std::optional(Scaling::row) : std::nullopt;
}

}  // namespace

bool is_aiter_table(const InputFile& file) {
  return has_csv_header(file.text, {"M", "N", "K", "us"}) && !is_blas_bench(file);
}

void read_aiter_table(const InputFile& file, Measurements& into) {
  const CsvTable table(file.text, file.name(), {"M", "N", "K", "us"});
  LeftOutRows left_out;
  for (const auto& row : table.rows()) {
    const auto type = aiter_type(table, row, file);
    const auto time = time_in_cell(table, row, "us", microseconds(1));
    if (!type || !time) {
      left_out.add(type ? "without a time above zero"
                        : "with no known data type in q_dtype_w, kernelName or the file's name");
      continue;
    }
    const auto optional_count = [&](const char* column, std::int64_t usual) {
      return table.text(row, column).empty() ? usual : table.integer(row, column);
    };
    const Gemm gemm{.dtype = *type,
                    .batch = optional_count("B", 1),
                    .m = table.integer(row, "M"),
                    .n = table.integer(row, "N"),
                    .k = table.integer(row, "K"),
                    .scaling = type == DataType::fp8 ? aiter_scaling(table, row, file) : std::nullopt};
    const MeasuredOn gpu{.arch = plain_arch(table.text(row, "gfx")),
                         .compute_units = static_cast<int>(optional_count("cu_num", 0))};
    add_timing({gemm, *time, gpu, table.place(row)}, into);
  }
  left_out.report(file.name(), into.warnings);
}

}  // namespace ringcast
