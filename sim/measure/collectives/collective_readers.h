// The readers of collective measurements, one format a file.
#pragma once

#include "sim/measure/measurements.h"

namespace ringcast {

bool is_tests_log(const InputFile& file);
void read_tests_log(const InputFile& file, Measurements& into);

bool is_debug_log(const InputFile& file);
void read_debug_log(const InputFile& file, Measurements& into);

bool is_tests_records(const InputFile& file);
void read_tests_records(const InputFile& file, Measurements& into);

bool is_nccl_tests_json(const InputFile& file);
void read_nccl_tests_json(const InputFile& file, Measurements& into);

bool is_collective_csv(const InputFile& file);
void read_collective_csv(const InputFile& file, Measurements& into);

bool is_transferbench(const InputFile& file);
void read_transferbench(const InputFile& file, Measurements& into);

// Adds the point to the run, among those from `first` on, that has the same settings, or to a new one. Points of no
// bytes are passed over.
void add_point(const CollectiveRun& settings, const CollectivePoint& point, std::size_t first, Measurements& into);

// Moves the runs from `first` on to the failed ones, as one.
void fail_for_wrong_results(const CollectiveRun& settings, const Place& place, const std::string& detail,
                            std::size_t first, Measurements& into);

void warn_of_host_times(const std::string& file, std::size_t left_out, Warnings& warnings);

// Gives each debug log to the runs whose processes it names, or else to those of the log that it lies beside.
void attach_debug_logs(Measurements& measurements);

}  // namespace ringcast
