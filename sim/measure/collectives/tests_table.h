// The table that rccl-tests and nccl-tests print. A row is: size, count, type, perhaps redop and root, then time,
// algbw, busbw and errors, once out of place and once in place. The header names the columns; without one, a row's
// shape does.
#pragma once

#include "sim/measure/collectives/collective_measurements.h"

namespace ringcast {

struct TestsRow {
  CollectivePoint point;
  double count = 0;
  DataType type = DataType::fp32;
  std::string redop;
  std::optional<int> root;
  double bus_bandwidth = 0;
  std::string wrong;  // the error column, if it shows wrong values
};

class TestsTable {
 public:
  // Whether the line belongs to the table. Debug text may split a row, which then goes on in later lines.
  bool read(const LogLine& line, const std::string& file);
  void finish();

  std::vector<TestsRow> rows;
  std::vector<Bytes> cut;     // the sizes of the rows that stop short
  bool is_host_time = false;  // the time column is the host's (-C 1), so times come from the bandwidths

 private:
  void read_header(const std::vector<std::string_view>& words);
  std::optional<TestsRow> parse_row() const;

  std::vector<std::string> columns_;  // from the first time on
  std::vector<std::string> cells_;    // of the row that is being read
  std::string prefix_;
  Place place_;
  bool is_pieced_ = false;
};

bool is_tests_row(std::string_view text);

// The real time of a call that the tests timed on the host; nothing if the bandwidth has too few digits to give it.
std::optional<Duration> time_from_bandwidth(Bytes size, double algorithm_gb_per_s);

// Fills in what the lines above the table did not say, from the columns of its largest row.
void infer_from_row(const TestsRow& row, CollectiveRun& run);

}  // namespace ringcast
