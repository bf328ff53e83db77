#include "fit/open_runs.h"

#include "sim/core/csv.h"
#include "sim/core/files.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

namespace fs = std::filesystem;

// Smaller sizes all take the same time.
constexpr const char* kSmallestFitted = "1K";

SystemOptions options_in(const CsvTable& table, const CsvRow& row, const fs::path& own, const fs::path& measurements) {
  const auto cell = [&](const char* column) { return std::string(table.text(row, column)); };
  const fs::path topology = cell("topology");
  return {.topology = !topology.has_extension()    ? topology
                      : fs::exists(own / topology) ? own / topology
                                                   : measurements / topology,
          .scale_up = cell("scale_up"),
          .transport = cell("transport"),
          .launch = cell("launch"),
          .library = cell("library"),
          .env = split(cell("env"), " ")};
}

}  // namespace

std::vector<OpenSeries> read_open_series(const fs::path& list, const fs::path& measurements) {
  const fs::path file = measurements / "collectives/points.csv";
  const CsvTable runs(read_text(list), list, {"run", "machine", "kind", "topology"});
  const CsvTable points(read_text(file), file, {"run", "collective", "nodes", "gpus", "bytes", "time_us"});
  std::vector<OpenSeries> all;
  for (const CsvRow& run : runs.rows()) {
    const auto cell = [&](const char* column, const char* usual = "") {
      return std::string(runs.text(run, column).empty() ? usual : runs.text(run, column));
    };
    const Bytes smallest = parse_size(cell("smallest", kSmallestFitted)), largest = parse_size(cell("largest", "16G"));
    std::map<Collective, OpenSeries> own;
    for (const CsvRow& point : points.rows()) {
      const Bytes size = bytes(points.integer(point, "bytes"));
      if (points.text(point, "run") != cell("run") || size < smallest * 0.99 || size > largest) continue;
      const Collective collective = parse_collective(points.text(point, "collective"));
      OpenSeries& series =
          own.try_emplace(collective, OpenSeries{cell("run"), cell("machine"), cell("kind")}).first->second;

      series.options = options_in(runs, run, list.parent_path(), measurements);
      series.options.nodes = points.text(point, "nodes");
      series.options.gpus = points.text(point, "gpus");
      series.request = {.collective = collective,
                        .type = parse_data_type(cell("dtype", "fp32")),
                        .in_place = cell("in_place") == "1"};
      series.measured.points.push_back({size, microseconds(points.number(point, "time_us"))});
      series.is_fitted = std::ranges::count(split(cell("not_fitted"), " "), name_of(collective)) == 0;
    }
    if (own.empty()) fail_at(runs.place(run), "{} has no point of this run", file.string());
    for (auto& [collective, series] : own) all.push_back(std::move(series));
  }
  return all;
}

}  // namespace ringcast
