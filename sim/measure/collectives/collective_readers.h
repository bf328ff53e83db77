// The readers of collective measurements, one format a file. Each fails on a run that computed wrong results.
#pragma once

#include "sim/measure/measurements.h"

namespace ringcast {

bool is_tests_log(const InputFile& file);
void read_tests_log(const InputFile& file, Measurements& into);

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

[[noreturn]] void fail_on_wrong_results(const Place& place, std::string_view evidence);

// rccl-2.22 from the version code 22203.
std::string library_from_code(std::string_view name, std::int64_t code);

}  // namespace ringcast
