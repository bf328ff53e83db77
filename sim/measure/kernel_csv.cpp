// Our measurement CSV: a kernel's fields and time_us in named columns. Without a `kernel` column every row is a GEMM.
// Comment lines such as "# arch: sm90" name the GPU.
#include "sim/core/text.h"
#include "sim/measure/kernel_readers.h"

namespace ringcast {
namespace {

constexpr std::size_t kMetadataBytes = 1 << 16;
constexpr Duration kLongestKernel = seconds(1e5);

MeasuredOn gpu_in_comments(std::string_view text) {
  MeasuredOn gpu;
  for (const auto line : split_lines(text.substr(0, kMetadataBytes))) {
    const auto words = split(lower(line), "#:,;\t\" ");
    if (!contains(line.substr(0, 2), "#") || words.size() < 2) continue;
    if (words[0] == "arch") gpu.arch = words[1];
    if (words[0] == "compute_units") gpu.compute_units = static_cast<int>(to_integer(words[1]).value_or(0));
  }
  return gpu;
}

// The validation program also times transfers and overlap, in the same file.
bool names_a_kernel(const std::string& name) { return !name.empty() && name != "p2p" && name != "overlap"; }

}  // namespace

bool is_kernel_csv(const InputFile& file) {
  if (has_csv_header(file.text, {"kernel", "dtype", "time_us"})) return true;
  if (has_csv_header(file.text, {"m", "n", "time_us"}) || has_csv_header(file.text, {"m", "k", "time_us"})) return true;
  return has_csv_header(file.text, {"trans_a", "trans_b"});
}

void read_kernel_csv(const InputFile& file, Measurements& into) {
  const CsvTable table(file.text, file.name(), {"dtype", "time_us"});
  const MeasuredOn gpu = gpu_in_comments(file.text);
  LeftOutRows left_out;
  for (const auto& row : table.rows()) {
    const std::string name = table.find("kernel") ? lower(table.text(row, "kernel")) : "gemm";
    if (row.cells[0].starts_with('#') || !names_a_kernel(name)) continue;
    const std::string status = lower(table.text(row, "status"));
    if (!status.empty() && status != "ok") {
      left_out.add("whose status is not ok");
      continue;
    }
    const auto* family = at_place(table.place(row), [&] { return &find_kernel_family(name); });
    const Kernel kernel = kernel_in_row(table, row, *family);
    if (const auto time = time_in_cell(table, row, "time_us", microseconds(1))) {
      add_timing({kernel, *time, gpu, table.place(row)}, into);
    } else {
      left_out.add("without a time above zero");
    }
  }
  left_out.report(file.name(), into.warnings);
}

void add_timing(KernelTiming timing, Measurements& into) {
  at_place(timing.place, [&] { check_kernel(timing.kernel); });
  if (timing.time > kLongestKernel)
    fail_at(timing.place, "a time of {:.3g} s is not a kernel's; check its unit", timing.time.value);
  into.kernels.push_back(std::move(timing));
}

Kernel kernel_in_row(const CsvTable& table, const CsvRow& row, const KernelFamily& family, KernelFields defaults) {
  for (const auto& field : family.fields) {
    if (const auto cell = table.text(row, field); !cell.empty()) defaults[field] = cell;
  }
  return at_place(table.place(row), [&] { return make_kernel(family, defaults); });
}

std::optional<Duration> time_in_cell(const CsvTable& table, const CsvRow& row, std::string_view column, Duration unit) {
  const std::string cell = lower(table.text(row, column));
  if (cell.empty() || cell == "inf" || cell == "-inf" || cell == "nan") return std::nullopt;
  const double value = table.number(row, column);
  return value > 0 ? std::optional(value * unit) : std::nullopt;
}

void LeftOutRows::report(const std::string& file, Warnings& warnings) const {
  for (const auto& [cause, count] : counts_) warn(warnings, "{}: left out {} {}", file, counted(count, "row"), cause);
}

}  // namespace ringcast
