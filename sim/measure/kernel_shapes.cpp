#include "sim/measure/kernel_shapes.h"

#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/measure/kernel_readers.h"

namespace ringcast {

std::vector<KernelShape> read_kernel_shapes(const std::string& path, const KernelFamily& family,
                                            const KernelFields& defaults) {
  std::vector<std::string> required;
  for (const std::string field : {"m", "k", "seq", "name"}) {
    const bool taken = std::count(family.fields.begin(), family.fields.end(), field) > 0;
    const bool given = defaults.contains(field) && !defaults.at(field).empty();
    if (taken && (!given || required.empty())) required.push_back(field);
  }
  const CsvTable table(read_text(path), path, required);
  std::vector<KernelShape> shapes;
  for (const auto& row : table.rows()) {
    if (row.cells[0].starts_with('#')) continue;
    if (table.find("kernel") && lower(table.text(row, "kernel")) != family.name) continue;
    shapes.push_back({kernel_in_row(table, row, family, defaults), time_in_cell(table, row, "time_us", microseconds(1)),
                      table.place(row)});
  }
  if (shapes.empty()) fail_at({path}, "has no {} row", family.name);
  return shapes;
}

}  // namespace ringcast
