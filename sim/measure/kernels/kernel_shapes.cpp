#include "sim/measure/kernels/kernel_shapes.h"

#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/measure/kernels/kernel_readers.h"

namespace ringcast {
namespace {

// What other tools call a field. Their layouts may be column-major, so the columns are not taken as they stand.
constexpr std::pair<const char*, const char*> kForeignColumns[] = {
    {"batch", "b"},   {"batch", "batch_count"}, {"batch", "batchcount"}, {"batch", "batch_size"}, {"trans_a", "transa"},
    {"trans_a", "a"}, {"trans_b", "transb"},    {"dtype", "type"},       {"dtype", "precision"}};

void warn_of_unused(const CsvTable& table, const std::string& path, const KernelFamily& family,
                    const KernelFields& defaults, Warnings& warnings) {
  const auto takes = [&](const std::string& field) {
    return std::count(family.fields.begin(), family.fields.end(), field) > 0;
  };
  const auto warn_of_column = [&](const std::string& field, const std::string& column) {
    warn(warnings, "{}: the column '{}' is not read; if it means {}, give it that name", path, column, field);
  };
  for (const auto& [field, column] : kForeignColumns) {
    if (takes(field) && table.find(column) && !table.find(field)) warn_of_column(field, column);
  }
  for (const std::string& field : family.fields) {
    for (const std::string& column : table.columns()) {
      if (!table.find(field) && !takes(column) &&
          std::is_permutation(field.begin(), field.end(), column.begin(), column.end()))
        warn_of_column(field, column);
    }
  }
  for (const auto& [field, given] : defaults) {
    if (given.empty() || !takes(field)) continue;
    for (const CsvRow& row : table.rows()) {
      if (const auto cell = table.text(row, field); !cell.empty() && lower(cell) != lower(given))
        warn(warnings, "{}: its column {} holds, and the {} given fills only empty cells", path, field,
             printable(given));
    }
  }
}

// What tells the header from a title above it: the sizes that nothing else gives, or else any field.
std::vector<std::string> columns_to_find(const std::string& text, const KernelFamily& family,
                                         const KernelFields& defaults) {
  std::vector<std::string> columns;
  for (const std::string field : {"m", "k", "seq", "tokens", "name"}) {
    const bool is_given = defaults.contains(field) && !defaults.at(field).empty();
    if (std::ranges::count(family.fields, field) > 0 && !is_given) columns.push_back(field);
  }
  if (!columns.empty()) return columns;
  const auto found =
      std::ranges::find_if(family.fields, [&](const auto& field) { return has_csv_header(text, {field}); });
  return {found == family.fields.end() ? family.fields[0] : *found};
}

}  // namespace

std::vector<KernelShape> read_kernel_shapes(const std::string& path, const KernelFamily& family,
                                            const KernelFields& defaults, Warnings& warnings) {
  const std::string text = read_text(path);
  const CsvTable table(text, path, columns_to_find(text, family, defaults));
  KernelFields usual = defaults;
  if (usual["clock"].empty()) usual["clock"] = clock_in(notes_in_comments(text, path));
  warn_of_unused(table, path, family, defaults, warnings);
  std::vector<KernelShape> shapes;
  for (const auto& row : table.rows()) {
    if (row.is_comment()) continue;
    if (table.find("kernel") && lower(table.text(row, "kernel")) != family.name) continue;
    shapes.push_back({kernel_in_row(table, row, family, usual, &warnings),
                      time_in_cell(table, row, "time_us", microseconds(1)), table.place(row)});
  }
  if (shapes.empty()) fail_at({path}, "has no {} row", family.name);
  return shapes;
}

}  // namespace ringcast
