// rocprofv3's CSVs. One run writes PREFIX_counter_collection.csv, PREFIX_kernel_trace.csv and PREFIX_agent_info.csv,
// and a run that needs several passes writes a folder of them for each pass.
#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/measure/kernels/dispatches.h"

namespace ringcast {
namespace {

constexpr std::string_view kCounterFile = "counter_collection.csv";
constexpr std::string_view kTraceFile = "kernel_trace.csv";

// The file of the same run that ends in `ending`, if there is one.
std::optional<std::filesystem::path> file_of_same_run(const std::filesystem::path& path, std::string_view ending) {
  const std::string name = path.string();
  for (const auto own : {kCounterFile, kTraceFile}) {
    if (!name.ends_with(own)) continue;
    std::filesystem::path other = name.substr(0, name.size() - own.size()) + std::string(ending);
    if (std::filesystem::exists(other)) return other;
  }
  return std::nullopt;
}

MeasuredOn rocprofv3_gpu(const std::filesystem::path& path, const CsvTable& dispatches) {
  const auto agents = file_of_same_run(path, "agent_info.csv");
  if (!agents || dispatches.rows().empty()) return {};
  const auto id = split(dispatches.text(dispatches.rows()[0], "Agent_Id"), " ");  // "4" or "Agent 4"
  const CsvTable table(read_text(*agents), agents->string(), {"Agent_Type", "Name", "Cu_Count"});
  ProfiledKernel found;
  for (const auto& row : table.rows()) {
    const bool named = !id.empty() && table.text(row, "Logical_Node_Id") == id.back();
    if (upper(table.text(row, "Agent_Type")) != "GPU" || !(named || found.gpu.arch.empty())) continue;
    take_system_info(table.text(row, "Name"), table.text(row, "Cu_Count"), "", "", found);
  }
  return found.gpu;
}

}  // namespace

ProfilePass rocprofv3_pass(const InputFile& file) {
  CsvTable table = dispatch_table(file);
  MeasuredOn gpu = rocprofv3_gpu(file.path, table);
  return {std::move(table), std::move(gpu)};
}

bool is_rocprofv3_csv(const InputFile& file) { return has_csv_header(file.text, {"Kernel_Name", "Agent_Id"}); }

void read_rocprofv3_csv(const InputFile& file, Measurements& into) {
  const auto [table, gpu] = rocprofv3_pass(file);
  DispatchSet dispatches;
  dispatches.add(table, file.name(), into.warnings);
  if (const auto trace = file_of_same_run(file.path, kTraceFile); trace && !table.find("Start_Timestamp")) {
    dispatches.add(dispatch_table({*trace, read_text(*trace)}), trace->string(), into.warnings);
  }
  ProfiledKernel blank;
  std::tie(blank.gpu, blank.place.file) = std::pair(gpu, file.name());
  dispatches.finish(blank, into);
}

}  // namespace ringcast
