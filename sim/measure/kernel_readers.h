// The readers of kernel measurements, one format a file, for the table in formats.cpp.
#pragma once

#include "sim/core/csv.h"
#include "sim/measure/measurements.h"

namespace ringcast {

bool is_kernel_csv(const InputFile& file);
void read_kernel_csv(const InputFile& file, Measurements& into);

// The kernel that a CSV row describes in columns named as the family's fields, with `defaults` for its empty cells.
Kernel kernel_in_row(const CsvTable& table, const CsvRow& row, const KernelFamily& family, KernelFields defaults = {});

// The time in a cell, in `unit`s. Absent where a tool marks a failed run: empty, zero, negative, inf or nan.
std::optional<Duration> time_in_cell(const CsvTable& table, const CsvRow& row, std::string_view column, Duration unit);

// Counts the rows that a reader leaves out, by cause, to warn once about each.
class LeftOutRows {
 public:
  void add(const std::string& cause) { ++counts_[cause]; }
  void report(const std::string& file, Warnings& warnings) const;

 private:
  std::map<std::string, std::int64_t> counts_;
};

}  // namespace ringcast
