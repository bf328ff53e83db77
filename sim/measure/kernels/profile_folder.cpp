// A folder with a file for each pass of a profile. rocprofv3 leaves CSVs or databases, at some depth. Since version 3.6
// rocprof-compute leaves pmc_perf_N.csv or results_NAME.csv, gzipped if large, and no longer merges them.
#include <set>

#include "sim/core/files.h"
#include "sim/measure/kernels/dispatches.h"

namespace ringcast {
namespace {

constexpr int kDeepestProfileFolder = 3;

bool is_pass_table(std::string name) {
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  return name.ends_with("counter_collection.csv") || name.ends_with("kernel_trace.csv") ||
         (name.ends_with(".csv") && (name.starts_with("pmc_perf") || name.starts_with("results_")));
}

// Databases hold what the tables beside them were made from.
std::set<std::filesystem::path> pass_files_in(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  std::set<fs::path> tables, databases;
  for (auto entry = fs::recursive_directory_iterator(folder); entry != fs::recursive_directory_iterator(); ++entry) {
    if (entry.depth() >= kDeepestProfileFolder) entry.disable_recursion_pending();
    if (is_pass_table(entry->path().filename().string())) tables.insert(entry->path());
    if (entry->path().extension() == ".db") databases.insert(entry->path());
  }
  return tables.empty() ? databases : tables;
}

}  // namespace

void read_profile_folder(const std::filesystem::path& folder, Measurements& into) {
  const auto paths = pass_files_in(folder);
  if (paths.empty())
    fail_at({folder.string()},
            "is a folder with no pmc_perf.csv, results_*.csv, rocprofv3 CSV or rocpd database in it");
  std::map<std::pair<std::string, int>, DispatchSet> by_gpu;
  for (const auto& path : paths) {
    const auto [table, gpu] = path.extension() == ".db" ? rocpd_pass(path) : rocprofv3_pass({path, read_text(path)});
    by_gpu[{gpu.arch, gpu.compute_units}].add(table, path.string(), into.warnings);
  }
  ProfiledKernel blank = workload_system(folder);
  blank.place = {folder.string()};
  const MeasuredOn stated = blank.gpu;
  for (const auto& [gpu, dispatches] : by_gpu) {
    blank.gpu = gpu.first.empty() ? stated : MeasuredOn{gpu.first, "", gpu.second};
    dispatches.finish(blank, into);
  }
}

}  // namespace ringcast
