// The measurement file. Each row reaches the disk as soon as it is measured, and a later run goes on from there.
#pragma once

#include <set>
#include <string>

#include "outcome.h"
#include "plan.h"

namespace ringcast::measure {

class Recording {
 public:
  // Starts the file, or resumes it: skipped points and a half-written last row are dropped, to be tried again.
  // Refuses a file from other hardware or software. `launch` joins the launch modes that the file already lists.
  Recording(std::string path, const Metadata& machine, const std::string& launch);

  bool has(const Point& point) const { return rows_.count(point.row()) != 0; }
  void add(const Point& point, const Outcome& outcome);
  // Rows that were wrong, failed or timed out, in this run or an earlier one.
  int faults() const { return faults_; }

 private:
  void count(const Point& point, const Outcome& outcome);

  std::string path_;
  std::set<std::string> rows_;
  int faults_ = 0;
};

std::string metadata_text(const Metadata& metadata);

}  // namespace ringcast::measure
