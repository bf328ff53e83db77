#include "sim/report/text/kernel_report.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/core/csv.h"
#include "sim/core/text.h"
#include "sim/report/text/collective_report.h"

namespace ringcast {
namespace {

constexpr std::size_t kShownNameLength = 48;

double kernel_tflops(double flops, Duration time) { return flops / time.value / 1e12; }

std::string kernel_rate_text(double tflops) {
  return tflops < 100 ? fmt::format("{:.3g}", tflops) : fmt::format("{:.0f}", tflops);
}

std::string kernel_error_text(Duration predicted, Duration measured) {
  return fmt::format("{:+.1f}%", 100 * (predicted / measured - 1));
}

std::string kernel_trust_text(const Trust& trust) {
  return std::string(name_of(trust.basis)) +
         (trust.below ? fmt::format(", -{:.0f}% to +{:.0f}%", 100 * *trust.below, 100 * *trust.band)
                      : fmt::format(", 90% within {:.0f}%", std::ceil(100 * *trust.band)));
}

std::string kernel_heading(const std::string& model, const Gpu& gpu) {
  return printable(fmt::format("{} ({}{}): {} compute units, {:.0f} MHz peak, {:.0f} MHz sustained, {}", model,
                               gpu.product, gpu.changed ? ", changed" : "", gpu.compute_units, gpu.clock_hz / 1e6,
                               gpu.sustained_clock_hz / 1e6, to_string(gpu.hbm_bandwidth))) +
         "\n";
}

// The explanation's labels and values are both aligned left.
std::string labelled_lines(const std::string& title, const Table& lines) {
  std::string text = "\n" + printable(title) + "\n";
  for (const auto& line : lines) text += fmt::format("  {:<11} {}\n", line[0], printable(line[1]));
  return text;
}

Table occupancy_lines(const Occupancy& occupancy) {
  const KernelLaunch& launch = occupancy.launch;
  return {{"launch",
           fmt::format("{:.0f} work-groups of {} threads, {} of LDS, in {:.0f} round{}", launch.groups,
                       launch.group_size, to_string(launch.lds), occupancy.rounds, occupancy.rounds == 1 ? "" : "s")},
          {"occupancy", fmt::format("{:.0f}%: {} to a compute unit, limited by {}", 100 * occupancy.share,
                                    counted(occupancy.groups_per_unit, "work-group"), occupancy.limited_by)}};
}

void add_occupancy(const Occupancy& occupancy, Json& entry) {
  entry["work_groups"] =
      occupancy.launch.groups < 9e18 ? Json(std::llround(occupancy.launch.groups)) : Json(occupancy.launch.groups);
  entry["group_size"] = occupancy.launch.group_size;
  entry["lds_bytes"] = std::llround(occupancy.launch.lds.value);
  entry["groups_per_unit"] = occupancy.groups_per_unit;
  entry["rounds"] = occupancy.rounds < 9e18 ? Json(std::llround(occupancy.rounds)) : Json(occupancy.rounds);
  entry["occupancy"] = occupancy.share;
  entry["occupancy_limit"] = occupancy.limited_by;
}

void add_kernel_cost(const KernelCost& cost, Json& entry) {
  entry["time_us"] = cost.time.us();
  entry["launch_us"] = cost.launch.us();
  entry["tflops"] = kernel_tflops(cost.flops, cost.time);
  entry["bandwidth_GBps"] = (cost.bytes / cost.time).gb_per_s();
  entry["steady_GBps"] = (cost.bytes / (cost.time - cost.launch)).gb_per_s();
  entry["hbm_bytes"] = std::round(cost.hbm_bytes.value);
  entry["limit"] = name_of(cost.limit);
  entry["clock_MHz"] = cost.clock_hz / 1e6;
  if (cost.clock) entry["clock"] = name_of(*cost.clock);
  entry["layout"] = cost.layout;
  add_occupancy(cost.occupancy, entry);
  entry["correction"] = cost.correction;
  add_trust(cost.trust, cost.time, entry);
  Json demands = Json::object();
  for (const auto& demand : cost.demands) demands.emplace(name_of(demand.resource), demand.time.us());
  entry["demands_us"] = std::move(demands);
  if (!cost.tuning.empty()) entry["parameters"] = cost.tuning;
  for (std::size_t i = 0; i < cost.steps.size(); ++i)
    entry["steps"].push_back(kernel_json(cost.step_kernels[i], cost.steps[i]));
}

// One entry is made at a time, as a hundred thousand of them would fill the memory.
struct ResultEntries {
  std::size_t count;
  std::function<Json(std::size_t)> at;
};

void write_json_results(const std::string& model, const Gpu& gpu, const ResultEntries& entries,
                        const Warnings& warnings, const TextSink& write) {
  const std::string head = json_text({{"version", 1},
                                      {"model", model},
                                      {"gpu", gpu.product},
                                      {"compute_units", gpu.compute_units},
                                      {"warnings", warnings},
                                      {"results", Json::array()}});
  write(head.substr(0, head.rfind(']')));
  for (std::size_t i = 0; i < entries.count; ++i) {
    // Nested as deep as in the document, so that it is indented alike.
    Json nested;
    nested[0][0] = entries.at(i);
    const std::string text = json_text(nested);
    const std::size_t start = text.find("\n    {"), end = text.rfind('}') + 1;
    write((i == 0 ? "" : ",") + text.substr(start, end - start));
  }
  write("\n  ]\n}\n");
}

// The columns are the plain members of the JSON results. A later row may bring a new one, so the rows wait as text.
void write_csv_results(const ResultEntries& entries, const TextSink& write) {
  std::vector<std::string> columns;
  std::vector<std::pair<std::string, std::size_t>> rows;  // with the number of their cells
  rows.reserve(entries.count);
  for (std::size_t i = 0; i < entries.count; ++i) {
    const Json entry = entries.at(i);
    std::vector<std::string> cells(columns.size());
    for (const auto& [key, cell] : entry.items()) {
      if (cell.is_structured()) continue;
      const std::size_t column = std::ranges::find(columns, key) - columns.begin();
      if (column == columns.size()) columns.push_back(key);
      cells.resize(columns.size());
      cells[column] = cell.is_number_float() ? fmt::format(fmt::runtime(cell.get<double>() < 1e6 ? "{:.7g}" : "{:.0f}"),
                                                           cell.get<double>())
                                             : csv_cell(cell.is_string() ? cell.get<std::string>()
                                                        : cell.is_null() ? ""
                                                                         : cell.dump());
    }
    rows.emplace_back(join(cells, ","), cells.size()).first.shrink_to_fit();
  }
  write(table_csv({columns}));
  for (const auto& [text, cells] : rows) write(text + std::string(columns.size() - cells, ',') + "\n");
}

std::string kernel_table(const std::vector<KernelResult>& results) {
  const bool any_measured =
      std::any_of(results.begin(), results.end(), [](const auto& r) { return r.shape.measured.has_value(); });
  Table table{{"kernel", "time_us", "TFLOP/s", "GB/s", "limit", "occupancy", "trust"}};
  std::set<std::string> doubts;
  if (any_measured) table[0].insert(table[0].end(), {"measured_us", "error"});
  for (const auto& [shape, cost] : results) {
    table.push_back({to_string(shape.kernel), fmt::format("{:.1f}", cost.time.us()),
                     kernel_rate_text(kernel_tflops(cost.flops, cost.time)),
                     fmt::format("{:.0f}", (cost.bytes / cost.time).gb_per_s()), std::string(name_of(cost.limit)),
                     fmt::format("{:.0f}%", 100 * cost.occupancy.share), kernel_trust_text(cost.trust)});
    if (cost.trust.basis != Basis::calibrated)
      doubts.insert(fmt::format("{}: {}\n", name_of(cost.trust.basis), cost.trust.reason));
    if (!shape.measured) continue;
    table.back().insert(table.back().end(),
                        {fmt::format("{:.1f}", shape.measured->us()), kernel_error_text(cost.time, *shape.measured)});
  }
  return "\n" + table_text(table) + (doubts.empty() ? "" : "\n") + join({doubts.begin(), doubts.end()}, "");
}

Json profile_json(const ProfileResult& result) {
  const ProfiledKernel& kernel = result.kernel;
  Json entry{{"name", kernel.name},
             {"dispatches", kernel.dispatches},
             {"time_us", Json()},
             {"measured_us", kernel.time ? Json(kernel.time->us()) : Json()}};
  if (result.clock) entry["measured_clock_MHz"] = result.clock->hz / 1e6;
  if (result.cost && kernel.time) entry["measured_tflops"] = kernel_tflops(result.cost->matrix_flops, *kernel.time);
  if (result.occupancy) add_occupancy(*result.occupancy, entry);
  if (result.cost) add_kernel_cost(*result.cost, entry);
  return entry;
}

Table profile_explanation(const ProfileResult& result) {
  const ProfiledKernel& kernel = result.kernel;
  std::string measured = kernel.time ? fmt::format("{:.1f} us", kernel.time->us()) : "no usable time";
  measured += fmt::format(" ({} {})", kernel.dispatches, kernel.dispatches == 1 ? "dispatch" : "dispatches");
  if (result.clock) measured += fmt::format(" at {:.0f} MHz", result.clock->hz / 1e6);
  if (result.cost && kernel.time && result.cost->matrix_flops > 0) {
    measured += fmt::format(", {} TFLOP/s on the matrix units",
                            kernel_rate_text(kernel_tflops(result.cost->matrix_flops, *kernel.time)));
  }
  Table lines{{"measured", measured}};
  const Table rest = result.cost        ? kernel_explanation(*result.cost)
                     : result.occupancy ? occupancy_lines(*result.occupancy)
                                        : Table{};
  lines.insert(lines.end(), rest.begin(), rest.end());
  if (result.cost && kernel.time)
    lines[1][1] += ", predicted from counts: " + kernel_error_text(result.cost->time, *kernel.time);
  if (result.cost && kernel.counts.matrix_flops.empty() && result.cost->matrix_flops > 0) {
    lines.push_back(
        {"note",
         "no counter covers its matrix FLOPs, so each instruction is taken as a 16-cycle one of the fastest type"});
  }
  if (result.clock && result.clock->lds_use > 0.45) {
    lines.push_back(
        {"note", fmt::format("LDS was busy {:.0f}% of the time; instruction counts do not show bank conflicts",
                             100 * result.clock->lds_use)});
  }
  return lines;
}

std::string profile_table(const std::vector<ProfileResult>& results) {
  Table table{{"kernel", "dispatches", "measured_us", "predicted_us", "error", "limit", "work-groups", "occupancy"}};
  std::set<std::string> trusts;
  for (const auto& [kernel, occupancy, cost, clock] : results) {
    const std::string name = kernel.name.starts_with("void ") ? kernel.name.substr(5) : kernel.name;
    table.push_back({cut_to(name, kShownNameLength), std::to_string(kernel.dispatches),
                     kernel.time ? fmt::format("{:.1f}", kernel.time->us()) : "-",
                     cost ? fmt::format("{:.1f}", cost->time.us()) : "-",
                     cost && kernel.time ? kernel_error_text(cost->time, *kernel.time) : "-",
                     cost ? std::string(name_of(cost->limit)) : "-",
                     occupancy ? fmt::format("{:.0f}", occupancy->launch.groups) : "-",
                     occupancy ? fmt::format("{:.0f}%", 100 * occupancy->share) : "-"});
    if (cost) trusts.insert(fmt::format("\nTrust: {}; {}.\n", kernel_trust_text(cost->trust), cost->trust.reason));
  }
  return "\n" + table_text(table) + join({trusts.begin(), trusts.end()}, "");
}

}  // namespace

Json kernel_json(const Kernel& kernel, const KernelCost& cost) {
  Json entry{{"kernel", family_of(kernel).name}};
  for (const auto& [field, text] : fields_of(kernel)) {
    const bool is_value = field != "name" && field != "rows" && (text == "true" || text == "false" || to_number(text));
    const auto whole = to_integer(text);
    entry[field] = !is_value ? Json(text) : whole ? Json(*whole) : Json::parse(text);
  }
  add_kernel_cost(cost, entry);
  return entry;
}

Table kernel_explanation(const KernelCost& cost) {
  std::string rates = cost.flops > 0 ? kernel_rate_text(kernel_tflops(cost.flops, cost.time)) + " TFLOP/s, " : "";
  rates += fmt::format("{} ({} after the launch), at {:.0f} MHz", to_string(cost.bytes / cost.time),
                       to_string(cost.bytes / (cost.time - cost.launch)), cost.clock_hz / 1e6);
  if (cost.clock) rates += cost.clock == ClockState::burst ? ", in a burst" : ", sustained";
  Table lines{{"time", fmt::format("{:.1f} us", cost.time.us())},
              {"rates", rates},
              {"limit", std::string(name_of(cost.limit))}};
  for (std::size_t i = 0; i < cost.steps.size(); ++i) {
    lines.push_back(
        {fmt::format("kernel {}", i + 1), fmt::format("{}: {}, limited by {}", to_string(cost.step_kernels[i]),
                                                      to_string(cost.steps[i].time), name_of(cost.steps[i].limit))});
  }
  if (cost.steps.empty()) {
    std::vector<std::string> demands;
    for (const auto& demand : cost.demands) {
      if (demand.time > cost.demands[0].time / 20)
        demands.push_back(fmt::format("{} {}", name_of(demand.resource), to_string(demand.time)));
    }
    lines.push_back({"each alone", join(demands, ", ") + "; launch " + to_string(cost.launch / cost.correction)});
    if (cost.correction != 1)
      lines.push_back({"correction", fmt::format("x{:.3f}, from measured times", cost.correction)});
    if (!cost.layout.empty()) lines.push_back({"layout", cost.layout});
    std::vector<std::string> tuning;
    for (const auto& [name, value] : cost.tuning) tuning.push_back(fmt::format("{}={}", name, value));
    if (!tuning.empty()) lines.push_back({"parameters", join(tuning, " ")});
    for (const auto& line : occupancy_lines(cost.occupancy)) lines.push_back(line);
  }
  lines.push_back({"trust", kernel_trust_text(cost.trust) + "; " + cost.trust.reason});
  return lines;
}

void write_kernel_report(const KernelPrediction& prediction, Format format, bool explain, const TextSink& write) {
  const ResultEntries entries{prediction.results.size(), [&](std::size_t i) {
                                const auto& [shape, cost] = prediction.results[i];
                                Json entry = kernel_json(shape.kernel, cost);
                                if (shape.measured) entry["measured_us"] = shape.measured->us();
                                return entry;
                              }};
  if (format == Format::json)
    return write_json_results(prediction.model, prediction.gpu, entries, prediction.warnings, write);
  if (format == Format::csv) return write_csv_results(entries, write);
  write(kernel_heading(prediction.model, prediction.gpu));
  if (!explain && prediction.results.size() > 1) return write(kernel_table(prediction.results));
  for (const auto& [shape, cost] : prediction.results) {
    Table lines = kernel_explanation(cost);
    if (shape.measured)
      lines.push_back({"measured", fmt::format("{:.1f} us; error {}", shape.measured->us(),
                                               kernel_error_text(cost.time, *shape.measured))});
    write(labelled_lines(to_string(shape.kernel), lines));
  }
}

void write_profile_report(const ProfilePrediction& prediction, Format format, bool explain, const TextSink& write) {
  const ResultEntries entries{prediction.results.size(),
                              [&](std::size_t i) { return profile_json(prediction.results[i]); }};
  if (format == Format::json)
    return write_json_results(prediction.model, prediction.gpu, entries, prediction.warnings, write);
  if (format == Format::csv) return write_csv_results(entries, write);
  write(kernel_heading(prediction.model, prediction.gpu));
  if (!explain && prediction.results.size() > 1) return write(profile_table(prediction.results));
  for (const auto& result : prediction.results) write(labelled_lines(result.kernel.name, profile_explanation(result)));
}

}  // namespace ringcast
