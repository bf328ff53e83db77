#include "sim/measure/kernels/dispatches.h"

#include <cmath>
#include <set>

#include "sim/core/statistics.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

using Counters = std::map<std::string, double>;  // by lower-case name, without "_sum"

constexpr double kFlopsPerMatrixOperation = 512;

std::string counter_key(std::string_view name) {
  std::string key = lower(name);
  if (key.ends_with("_sum")) key.resize(key.size() - 4);
  if (key.starts_with("tcc_ea0_")) key.erase(6, 1);
  return key;
}

bool is_wanted_counter(const std::string& key) {
  static const std::set<std::string> wanted{
      "tcp_total_cache_accesses", "tcc_req",          "tcc_hit",          "tcc_miss",   "tcc_bubble", "tcc_ea_rdreq",
      "tcc_ea_rdreq_32b",         "tcc_ea_wrreq",     "tcc_ea_wrreq_64b", "fetch_size", "write_size", "grbm_gui_active",
      "sq_lds_idx_active",        "tcc_ea_rdreq_64b", "tcc_ea_rdreq_128b"};
  return key.starts_with("sq_insts_") || wanted.contains(key);
}

double counted_number(const CsvTable& table, const CsvRow& row, std::string_view column) {
  const double value = table.number(row, column);
  if (value < 0 || value > 1e20) fail_at(table.place(row), "{} must be from 0 to 1e20, not {}", column, value);
  return value;
}

// The first of these columns that the row fills.
double first_number(const CsvTable& table, const CsvRow& row, std::initializer_list<const char*> columns) {
  for (const char* column : columns) {
    if (!table.text(row, column).empty()) return counted_number(table, row, column);
  }
  return 0;
}

// Traces split each size into X, Y and Z. The grid counts work-items.
KernelLaunch launch_in_row(const CsvTable& table, const CsvRow& row) {
  double groups = 1, threads = 1;
  const bool split_sizes = table.find("Grid_Size_X").has_value();
  for (const std::string& axis :
       split_sizes ? std::vector<std::string>{"_X", "_Y", "_Z"} : std::vector<std::string>{""}) {
    const double grid = first_number(table, row, {("Grid_Size" + axis).c_str(), "grd"});
    const double group = first_number(table, row, {("Workgroup_Size" + axis).c_str(), "wgr"});
    if (grid < 1 || group < 1) return {};
    groups *= std::ceil(grid / group);
    threads *= group;
  }
  const double registers = first_number(table, row, {"Arch_VGPR", "VGPR_Count", "vgpr"}) +
                           first_number(table, row, {"Accum_VGPR", "Accum_VGPR_Count"});
  if (threads > 1 << 16 || registers > 1 << 16 || groups > 1e15)
    fail_at(table.place(row), "no GPU has such a launch geometry");
  return {groups, static_cast<int>(threads), static_cast<int>(registers),
          bytes(first_number(table, row, {"LDS_Per_Workgroup", "LDS_Block_Size", "Group_Segment_Size", "lds"}))};
}

// Nanoseconds. A timestamp that went through a spreadsheet, such as 8.1097E+14, has lost the digits that matter.
std::optional<double> duration_in_row(const CsvTable& table, const CsvRow& row, const std::string& file,
                                      Warnings& warnings) {
  const bool old_names = table.find("BeginNs").has_value();
  const std::string_view start_text = table.text(row, old_names ? "BeginNs" : "Start_Timestamp");
  const std::string_view end_text = table.text(row, old_names ? "EndNs" : "End_Timestamp");
  if (start_text.empty() || end_text.empty()) return std::nullopt;
  const auto whole = [](std::string_view text) {
    const auto point = text.find_first_of(".,");  // a mean over passes has a fraction
    return text.find_first_of("eE") == std::string_view::npos ? to_integer(text.substr(0, point)) : std::nullopt;
  };
  const auto start = whole(start_text), end = whole(end_text);
  if (start && end && *start >= 0 && *end > *start) return static_cast<double>(*end - *start);
  warn(warnings, "{}: timestamps are rounded or out of order, so those dispatches have no measured time", file);
  return std::nullopt;
}

void take_instruction_counts(const Counters& counters, KernelCounts& counts) {
  const auto of = [&](const std::string& name) {
    return counters.contains("sq_insts_" + name) ? counters.at("sq_insts_" + name) : 0;
  };
  counts.has_instructions = counters.contains("sq_insts_valu");
  counts.matrix_instructions = of("mfma");
  counts.vector_instructions = std::max(0.0, of("valu") - of("mfma"));
  counts.scalar_instructions = of("salu");
  counts.lds_instructions = of("lds");
  counts.memory_instructions = std::max(of("vmem"), of("vmem_rd") + of("vmem_wr"));
  for (const std::string type : {"f16", "f32", "f64"}) {
    counts.transcendental_instructions += of("valu_trans_" + type);
    counts.vector_flops +=
        64 * (of("valu_add_" + type) + of("valu_mul_" + type) + 2 * of("valu_fma_" + type) + of("valu_trans_" + type));
  }
  for (const std::string type : {"f64", "f32", "xf32", "f16", "bf16", "f8", "i8", "f6f4"}) {
    const double operations = of("valu_mfma_mops_" + type);
    if (operations > 0)
      counts.matrix_flops[type == "xf32"   ? DataType::tf32
                          : type == "f6f4" ? DataType::fp4
                                           : parse_data_type(type)] = operations * kFlopsPerMatrixOperation;
  }
}

// Requests past L2 are 64 bytes, except those counted as 32 and the 128-byte ones. gfx942 counts those in TCC_BUBBLE.
// gfx950 leaves that at zero, even in FETCH_SIZE, and counts each size by itself.
void take_byte_counts(const Counters& counters, ProfiledKernel& kernel, Warnings& warnings) {
  KernelCounts& counts = kernel.counts;
  const auto of = [&](const char* name) { return counters.contains(name) ? counters.at(name) : 0; };
  counts.l1_accesses = of("tcp_total_cache_accesses");
  counts.l2_requests = counters.contains("tcc_req") ? of("tcc_req") : of("tcc_hit") + of("tcc_miss");
  counts.has_bytes = counters.contains("tcc_ea_rdreq") || counters.contains("fetch_size");
  const double reads = of("tcc_ea_rdreq"), narrow = std::min(reads, of("tcc_ea_rdreq_32b"));
  const double wide = std::min(reads - narrow, of("tcc_bubble"));
  counts.read = counters.contains("fetch_size") ? kib(of("fetch_size")) : bytes(64 * reads + 64 * wide - 32 * narrow);
  if (counters.contains("tcc_ea_rdreq_128b")) {
    const double rest = std::max(0.0, reads - narrow - of("tcc_ea_rdreq_128b"));
    const double middle = counters.contains("tcc_ea_rdreq_64b") ? of("tcc_ea_rdreq_64b") : rest;
    counts.read = bytes(32 * of("tcc_ea_rdreq_32b") + 64 * middle + 128 * of("tcc_ea_rdreq_128b"));
    counts.has_bytes = true;
  } else if (kernel.gpu.arch == "gfx950" && counts.has_bytes) {
    const double rest = std::max(0.0, reads - narrow - of("tcc_ea_rdreq_64b"));
    counts.read = reads > 0 ? bytes(32 * narrow + 64 * (reads - narrow) + 64 * rest) : 2 * counts.read;
    warn(warnings,
         "{}: lacks TCC_EA0_RDREQ_128B, so reads of no counted size are taken as 128 bytes, as most are on gfx950",
         kernel.place.file);
  }
  const double writes = of("tcc_ea_wrreq");
  const double full = counters.contains("tcc_ea_wrreq_64b") ? std::min(writes, of("tcc_ea_wrreq_64b")) : writes;
  counts.written = counters.contains("write_size") ? kib(of("write_size")) : bytes(32 * writes + 32 * full);
}

}  // namespace

void DispatchSet::add(const CsvTable& table, const std::string& file, Warnings& warnings) {
  const char* name_column = table.find("KernelName") ? "KernelName" : "Kernel_Name";
  const bool row_per_counter = table.find("Counter_Name").has_value();
  std::vector<std::pair<std::string, std::string>> counter_columns;
  for (const auto& column : table.columns()) {
    if (is_wanted_counter(counter_key(column))) counter_columns.emplace_back(column, counter_key(column));
  }

  // A counter may come as several rows of one dispatch, one for each die or channel.
  struct Dispatch {
    Samples* samples = nullptr;
    Counters counters;
  };
  std::map<std::string, Dispatch> dispatches;
  for (const auto& row : table.rows()) {
    if (table.text(row, name_column).empty()) {
      warn(warnings, "{}: left out rows that name no kernel", file);
      continue;
    }
    const std::string id = !row_per_counter
                               ? std::to_string(row.line)
                               : fmt::format("{} {} {} {}", table.text(row, "Process_Id"), table.text(row, "GPU_ID"),
                                             table.text(row, "Dispatch_Id"), table.text(row, name_column));
    Dispatch& dispatch = dispatches[id];
    if (!dispatch.samples) {
      const KernelLaunch launch = launch_in_row(table, row);
      dispatch.samples = &samples_[{plain_kernel_name(table.text(row, name_column)), launch.groups, launch.group_size}];
      if (launch.registers >= dispatch.samples->launch.registers) dispatch.samples->launch = launch;
      if (const auto took = duration_in_row(table, row, file, warnings)) dispatch.samples->nanoseconds.push_back(*took);
    }
    const auto take = [&](const std::string& column, const std::string& key) {
      const std::string cell = lower(table.text(row, column));
      if (!cell.empty() && cell != "nan") dispatch.counters[key] += counted_number(table, row, column);
    };
    for (const auto& [column, key] : counter_columns) take(column, key);
    if (const std::string key = counter_key(table.text(row, "Counter_Name")); is_wanted_counter(key))
      take("Counter_Value", key);
  }
  std::map<Samples*, int> seen;
  for (const auto& [id, dispatch] : dispatches) {
    dispatch.samples->dispatches = std::max(dispatch.samples->dispatches, ++seen[dispatch.samples]);
    for (const auto& [key, value] : dispatch.counters) dispatch.samples->counters[key].push_back(value);
  }
}

void DispatchSet::finish(const ProfiledKernel& blank, Measurements& into) const {
  for (const auto& [key, samples] : samples_) {
    Counters counters;
    for (const auto& [name, values] : samples.counters) counters[name] = quantile(values, 0.5);
    ProfiledKernel& kernel = into.profiles.emplace_back(blank);
    kernel.name = std::get<0>(key);
    kernel.dispatches = samples.dispatches;
    kernel.counts.launch = samples.launch;
    take_instruction_counts(counters, kernel.counts);
    take_byte_counts(counters, kernel, into.warnings);
    if (samples.launch.groups == 0) kernel.counts.has_instructions = false;
    if (!samples.nanoseconds.empty()) kernel.time = microseconds(quantile(samples.nanoseconds, 0.5) / 1e3);
    if (counters.contains("grbm_gui_active")) kernel.cycles = counters.at("grbm_gui_active");
    if (counters.contains("sq_lds_idx_active")) kernel.lds_cycles = counters.at("sq_lds_idx_active");
    kernel.cycles_summed = true;
  }
}

CsvTable dispatch_table(const InputFile& file) {
  return {file.text, file.name(), {has_csv_header(file.text, {"KernelName"}) ? "KernelName" : "Kernel_Name"}};
}

std::string plain_kernel_name(std::string_view name) {
  for (const std::string_view suffix : {"[clone .kd]", "(.kd)", ".kd"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  return std::string(trim(name));
}

}  // namespace ringcast
