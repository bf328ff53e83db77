// What rocprof-compute and rocprofv3 share: CSVs of dispatches and their counters, under changing column names.
#pragma once

#include <map>
#include <tuple>

#include "sim/measure/kernels/kernel_readers.h"

namespace ringcast {

// Gathers dispatches, from any number of files, into one ProfiledKernel for each name and launch geometry. Counters
// come from separate replays, so each is the median of its own samples.
class DispatchSet {
 public:
  // A row for each dispatch, or for each dispatch and counter.
  void add(const CsvTable& table, const std::string& file, Warnings& warnings);

  // Adds the kernels to `into`. Each is a copy of `blank`, filled in.
  void finish(const ProfiledKernel& blank, Measurements& into) const;

 private:
  struct Samples {
    KernelLaunch launch;
    std::map<std::string, std::vector<double>> counters;
    std::vector<double> nanoseconds;
    int dispatches = 0;
  };
  std::map<std::tuple<std::string, double, int>, Samples> samples_;
};

// The table of a profiler's CSV, whichever way it spells the kernel's name column.
CsvTable dispatch_table(const InputFile& file);

// One file of a profile.
struct ProfilePass {
  CsvTable dispatches;
  MeasuredOn gpu;
};
ProfilePass rocprofv3_pass(const InputFile& file);
ProfilePass rocpd_pass(const std::filesystem::path& path);

// A kernel with only the GPU that the sysinfo.csv of a rocprof-compute workload describes; blank if there is none.
ProfiledKernel workload_system(const std::filesystem::path& folder);

// Without the suffixes that profilers add, such as " [clone .kd]".
std::string plain_kernel_name(std::string_view name);

}  // namespace ringcast
