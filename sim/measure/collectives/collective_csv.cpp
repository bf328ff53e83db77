// Our measurement CSV: collective, nodes, gpus (on each node), bytes and time_us, and optionally launch, library, env,
// dtype, root, in_place, devices and status. The comment lines "# library:" and "# env:" apply to every row.
#include "sim/core/csv.h"
#include "sim/core/text.h"
#include "sim/measure/collectives/collective_readers.h"
#include "sim/measure/notes.h"

namespace ringcast {
namespace {

std::optional<RunFailure> failure_in(std::string_view status, const Place& place) {
  using enum RunFailure::Kind;
  for (const auto& [word, kind] : {std::pair("wrong", wrong_results), {"failed", crashed}, {"timeout", stopped}}) {
    if (lower(status).starts_with(word)) return RunFailure{kind, {place, "", std::string(status)}};
  }
  return std::nullopt;
}

}  // namespace

bool is_collective_csv(const InputFile& file) {
  return has_csv_header(file.text, {"collective", "bytes"}) || has_csv_header(file.text, {"collective", "time_us"});
}

void read_collective_csv(const InputFile& file, Measurements& into) {
  const CsvTable table(file.text, file.name(), {"collective", "nodes", "gpus", "bytes", "time_us"});
  const std::size_t first = into.collectives.size();
  const MachineNotes notes = notes_in_comments(file.text, file.name());
  int not_ok = 0;
  for (const CsvRow& row : table.rows()) {
    const auto cell = [&](std::string_view column) { return table.text(row, column); };
    if (row.is_comment() || (cell("collective").empty() && table.find("kernel"))) continue;
    if (!cell("status").empty() && lower(cell("status")) != "ok") {
      if (const auto failure = failure_in(cell("status"), table.place(row)))
        into.failed_runs.push_back({.place = table.place(row), .failure = failure});
      ++not_ok;
      continue;
    }
    const auto nodes = table.integer(row, "nodes");
    const auto gpus = table.integer(row, "gpus");
    // A size may have a suffix, as in 4M.
    const auto suffixed = number_with_unit(cell("bytes"));
    const bool has_suffix =
        suffixed && !suffixed->unit.empty() && std::isalpha(static_cast<unsigned char>(suffixed->unit[0])) != 0;
    Bytes size = has_suffix ? Bytes{} : bytes(table.integer(row, "bytes"));
    CollectiveRun run{table.place(row)};
    at_place(run.place, [&] {
      if (nodes < 1 || gpus < 1 || nodes > kMostRanks / gpus)
        fail("nodes and gpus must give from 1 to {} ranks", kMostRanks);
      if (has_suffix) size = parse_size(cell("bytes"));
      run.collective = parse_collective(cell("collective"));
      if (!cell("launch").empty()) run.launch = parse_launch(cell("launch"));
      if (!cell("dtype").empty()) run.type = parse_data_type(cell("dtype"));
      if (!cell("root").empty()) run.root = parse_integer(cell("root"), "root", 0, nodes * gpus - 1);
      if (!cell("in_place").empty()) run.in_place = parse_integer(cell("in_place"), "in_place", 0, 1) == 1;
      for (const auto& device : split(cell("devices"), " ")) {
        run.devices.push_back(parse_integer(device, "a device", 0, kMostRanks));
      }
    });
    run.nodes = nodes;
    run.ranks = nodes * gpus;
    run.library = lower(cell("library").empty() ? notes["library"] : cell("library"));
    run.env = notes.library_variables();
    for (const auto& setting : split(cell("env"), " ")) run.env.push_back(setting);
    add_point(run, {size, microseconds(table.number(row, "time_us")), row.line}, first, into);
  }
  if (not_ok > 0)
    warn(into.warnings, "{}: left out {} whose status is not ok", file.name(), counted(not_ok, "collective row"));
}

}  // namespace ringcast
