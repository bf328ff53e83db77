// Our measurement CSV: a kernel's fields and time_us in named columns. Without a `kernel` column every row is a GEMM.
// Comment lines such as "# arch: sm90" name the GPU, and "# clock: burst" fills the empty cells of a column.
#include "sim/core/text.h"
#include "sim/measure/kernels/kernel_readers.h"
#include "sim/measure/validation_file.h"

namespace ringcast {
namespace {

// The validation program also times transfers and overlap, in the same file.
bool names_a_kernel(const std::string& name) { return !name.empty() && !names_a_copy(name) && name != "overlap"; }

}  // namespace

bool is_kernel_csv(const InputFile& file) {
  if (has_csv_header(file.text, {"kernel", "dtype", "time_us"})) return true;
  if (has_csv_header(file.text, {"m", "n", "time_us"}) || has_csv_header(file.text, {"m", "k", "time_us"})) return true;
  return has_csv_header(file.text, {"trans_a", "trans_b"});
}

void read_kernel_csv(const InputFile& file, Measurements& into) {
  const MachineNotes notes = notes_in_comments(file.text, file.name());
  const MeasuredOn gpu{.arch = plain_arch(notes["arch"]),
                       .compute_units = static_cast<int>(to_integer(notes["compute_units"]).value_or(0))};
  const CsvTable table(file.text, file.name(), {"dtype", "time_us"});
  LeftOutRows left_out;
  for (const auto& row : table.rows()) {
    const std::string name = table.find("kernel") ? lower(table.text(row, "kernel")) : "gemm";
    if (row.is_comment() || !names_a_kernel(name)) continue;
    const std::string status = lower(table.text(row, "status"));
    if (!status.empty() && status != "ok") {
      left_out.add("whose status is not ok");
      continue;
    }
    const auto* family = at_place(table.place(row), [&] { return &find_kernel_family(name); });
    Kernel kernel = kernel_in_row(table, row, *family, {{"clock", clock_in(notes)}}, &into.warnings);
    if (!notes["blas"].empty()) kernel = as_validated(kernel);
    if (const auto time = time_in_cell(table, row, "time_us", microseconds(1))) {
      add_timing({kernel, *time, gpu, table.place(row)}, into);
    } else {
      left_out.add("without a time above zero");
    }
  }
  left_out.report(file.name(), into.warnings);
}

}  // namespace ringcast
