// A rocprof-compute workload folder: pmc_perf.csv in any of its three layouts, and sysinfo.csv beside it.
#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/measure/kernels/dispatches.h"

namespace ringcast {

ProfiledKernel workload_system(const std::filesystem::path& folder) {
  const auto path = folder / "sysinfo.csv";
  ProfiledKernel blank;
  if (!std::filesystem::exists(path)) return blank;
  const CsvTable table(read_text(path), path.string(), {"workload_name"});
  if (table.rows().empty()) return blank;
  const auto field = [&](const char* name, const char* old_name) {
    return table.text(table.rows()[0], table.find(name) ? name : old_name);
  };
  take_system_info(field("gpu_arch", "gpu_soc"), field("cu_per_gpu", "numCU"), field("num_xcd", "num_xcd"),
                   field("hbm_bw", "hbmBW"), blank);
  return blank;
}

bool is_rocprof_workload(const InputFile& file) {
  return has_csv_header(file.text, {"KernelName", "grd"}) ||
         has_csv_header(file.text, {"Kernel_Name", "GPU_ID", "Grid_Size"});
}

void read_rocprof_workload(const InputFile& file, Measurements& into) {
  ProfiledKernel blank = workload_system(file.path.parent_path());
  blank.place = {file.name()};
  DispatchSet dispatches;
  const CsvTable table = dispatch_table(file);
  dispatches.add(table, file.name(), into.warnings);
  const auto timestamps = file.path.parent_path() / "timestamps.csv";
  if (!table.find("BeginNs") && !table.find("Start_Timestamp") && std::filesystem::exists(timestamps)) {
    dispatches.add(dispatch_table({timestamps, read_text(timestamps)}), timestamps.string(), into.warnings);
  }
  dispatches.finish(blank, into);
}

}  // namespace ringcast
