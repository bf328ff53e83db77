// The text of `rocprof-compute analyze`: numbered sections of box-drawn tables. Their numbers change between versions,
// so metrics are found by the section's title and their own name. A comparison of two runs is read for its first.
#include <cmath>

#include "sim/core/text.h"
#include "sim/measure/kernels/dispatches.h"

namespace ringcast {
namespace {

constexpr std::string_view kColumnRule = "│";

struct ReportTable {
  std::string title;  // lower case, without its number
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> rows;

  std::string_view cell(const std::vector<std::string>& row, std::string_view column) const {
    const auto index = static_cast<std::size_t>(std::find(header.begin(), header.end(), column) - header.begin());
    return index < row.size() ? std::string_view(row[index]) : "";
  }
};

std::vector<std::string> report_cells(std::string_view line) {
  std::vector<std::string> cells;
  for (auto end = line.find(kColumnRule, 1); end != std::string_view::npos; end = line.find(kColumnRule, 1)) {
    cells.emplace_back(trim(line.substr(kColumnRule.size(), end - kColumnRule.size())));
    line.remove_prefix(end);
  }
  return cells;
}

// A long cell wraps at a fixed width onto lines whose first cell is empty. A piece short of that width ended in a
// blank.
void continue_report_row(const std::vector<std::string>& more, std::vector<std::string>& row) {
  constexpr std::size_t wrap_width = 40;
  for (std::size_t i = 0; i < std::min(more.size(), row.size()); ++i) {
    const bool had_blank = row[i].size() % wrap_width != 0 || row[i].ends_with(',');
    if (!more[i].empty()) row[i] += (had_blank ? " " : "") + more[i];
  }
}

std::vector<ReportTable> report_tables(std::string_view text) {
  std::vector<ReportTable> tables(1);
  for (const auto raw : split_lines(text)) {
    const std::string_view line = trim(raw);
    const auto blank = line.find(' ');
    const std::string_view number = line.substr(0, blank);
    if (blank != std::string_view::npos && contains(number, ".") &&
        number.find_first_not_of("0123456789.") == std::string_view::npos) {
      tables.push_back({lower(trim(line.substr(blank)))});
    }
    const auto cells = line.starts_with(kColumnRule) ? report_cells(line) : std::vector<std::string>{};
    ReportTable& table = tables.back();
    if (cells.empty()) continue;
    if (table.header.empty()) {
      table.header = cells;
    } else if (cells[0].empty() && !table.rows.empty()) {
      continue_report_row(cells, table.rows.back());
    } else {
      table.rows.push_back(cells);
    }
  }
  return tables;
}

class AnalyzeReport {
 public:
  explicit AnalyzeReport(const InputFile& file) : file_(file.name()), tables_(report_tables(file.text)) {
    const double grid = metric("launch stats", "grid size").value_or(0);
    const double threads = metric("launch stats", "workgroup size").value_or(0);
    if (grid < 1 || threads < 1 || threads > 1 << 16 || grid > 1e15) return;
    const double registers = metric("launch stats", "vgprs").value_or(0) + metric("launch stats", "agprs").value_or(0);
    launch = {std::ceil(grid / threads), static_cast<int>(threads), static_cast<int>(std::min(registers, 65536.0)),
              bytes(metric("launch stats", "lds allocation").value_or(0))};
    // The report's own count of wavefronts can be zero.
    waves_ = launch.groups * std::ceil(threads / std::max(1.0, to_number(system("wave_size")).value_or(64)));
  }

  const ReportTable* table(std::string_view title) const {
    const auto found =
        std::find_if(tables_.begin(), tables_.end(), [&](const auto& t) { return contains(t.title, title); });
    return found == tables_.end() ? nullptr : &*found;
  }

  std::string_view system(std::string_view key) const {
    const ReportTable* info = table("system info");
    if (!info) return "";
    const auto found = std::find_if(info->rows.begin(), info->rows.end(),
                                    [&](const auto& row) { return row.size() > 1 && row[0] == key; });
    return found == info->rows.end() ? "" : std::string_view((*found)[1]);
  }

  std::optional<double> metric(std::string_view title, std::string_view name) const { return find(title, name, false); }

  // A count for the whole dispatch, from one given for each wave or each kernel.
  std::optional<double> total(std::string_view title, std::string_view name) const { return find(title, name, true); }

  KernelLaunch launch;

 private:
  std::optional<double> find(std::string_view title, std::string_view name, bool is_count) const {
    for (const auto& table : tables_) {
      if (!contains(table.title, title)) continue;
      for (const auto& row : table.rows) {
        const auto value = to_number(table.cell(row, "Avg"));
        if (lower(table.cell(row, "Metric")) != name || !value || *value < 0 || *value > 1e20) continue;
        const std::string unit = lower(table.cell(row, "Unit"));
        if (!is_count || unit.ends_with("per kernel")) return value;
        if (unit.ends_with("per wave")) return *value * waves_;
        if (contains(unit, " per "))
          fail_at({file_}, "gives '{}' in {}; analyze it with -n per_wave or -n per_kernel", name, unit);
      }
    }
    return std::nullopt;
  }

  std::string file_;
  std::vector<ReportTable> tables_;
  double waves_ = 0;
};

KernelCounts report_counts(const AnalyzeReport& report) {
  const auto mix = [&](std::string_view name) { return report.total("overall instruction mix", name).value_or(0); };
  const auto operations = [&](std::string_view name) { return report.total("valu arithmetic", name).value_or(0); };
  auto read = report.total("fabric", "read bw");
  if (const auto wide = report.total("fabric", "read (64b)");
      !read && wide) {  // some versions give the former as a rate
    read = 64 * *wide + 32 * report.total("fabric", "read (32b)").value_or(0) +
           128 * report.total("fabric", "read (128b)").value_or(0);
  }
  const double write_requests = 64 * report.total("fabric", "write and atomic (64b)").value_or(0) +
                                32 * report.total("fabric", "write and atomic (32b)").value_or(0);
  KernelCounts counts{.launch = report.launch,
                      .has_instructions = report.launch.groups > 0 && report.total("overall instruction mix", "valu"),
                      .has_bytes = read.has_value(),
                      .vector_instructions = mix("valu"),
                      .matrix_instructions = mix("mfma"),
                      .scalar_instructions = mix("salu"),
                      .lds_instructions = mix("lds"),
                      .memory_instructions = mix("vmem"),
                      .l1_accesses = report.total("l1d cache accesses", "cache accesses").value_or(0),
                      .l2_requests = report.total("l2 cache accesses", "req").value_or(0),
                      .read = bytes(read.value_or(0)),
                      .written = bytes(report.total("fabric", "write and atomic bw").value_or(write_requests))};
  // The report adds each type's matrix and vector operations together.
  for (const std::string type : {"f64", "f32", "f16", "bf16", "f8", "int8"}) {
    const double vector = 64 * (operations(type + "-add") + operations(type + "-mul") + 2 * operations(type + "-fma") +
                                operations(type + "-trans"));
    counts.vector_flops += vector;
    counts.transcendental_instructions += operations(type + "-trans");
    const double matrix = report.total("arithmetic operations", type + " ops").value_or(0) - vector;
    const bool used = report.total("mfma arithmetic", type == "int8" ? "mfma-i8" : "mfma-" + type).value_or(0) > 0;
    if (used && matrix > 0) counts.matrix_flops[parse_data_type(type)] = matrix;
  }
  return counts;
}

}  // namespace

bool is_rocprof_analyze_text(const InputFile& file) {
  return contains(file.text, kColumnRule) && contains(file.text, "Top Stat");
}

void read_rocprof_analyze_text(const InputFile& file, Measurements& into) {
  const AnalyzeReport report(file);
  const ReportTable* top = report.table("top kernels");
  if (!top) top = report.table("top stat");
  if (!top) return;
  if (std::count(top->header.begin(), top->header.end(), "Count") > 1) {
    warn(into.warnings, "{}: compares two runs; only the first is read", file.name());
  }
  // The metrics cover the kernels that -k selected, which are starred, or else all of them together.
  const auto is_starred = [](const auto& row) { return row.back() == "*"; };
  const auto starred = std::count_if(top->rows.begin(), top->rows.end(), is_starred);
  const bool one_kernel = top->rows.size() == 1 || starred == 1;
  if (!one_kernel)
    warn(into.warnings, "{}: its metrics are averages over several kernels; analyze one at a time with -k",
         file.name());

  for (const auto& row : top->rows) {
    const std::string_view name =
        top->cell(row, "Kernel_Name").empty() ? top->cell(row, "KernelName") : top->cell(row, "Kernel_Name");
    ProfiledKernel kernel{
        .name = plain_kernel_name(name),
        .dispatches = static_cast<int>(std::clamp(to_number(top->cell(row, "Count")).value_or(1), 1.0, 1e9)),
        .place = {file.name()}};
    if (const double mean = to_number(top->cell(row, "Mean(ns)")).value_or(0); mean > 0)
      kernel.time = microseconds(mean / 1e3);
    take_system_info(report.system("gpu_arch"), report.system("cu_per_gpu"), report.system("num_xcd"),
                     report.system("hbm_bw"), kernel);
    if (one_kernel && (top->rows.size() == 1 || is_starred(row))) {
      kernel.counts = report_counts(report);
      kernel.cycles = report.metric("runtime stats", "kernel time (cycles)");
      kernel.lds_cycles = report.total("lds stat", "index accesses");
    }
    into.profiles.push_back(std::move(kernel));
  }
}

}  // namespace ringcast
