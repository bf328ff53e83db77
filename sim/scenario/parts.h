// A sweep's finished points on disk. Each process appends to a file of its own in one folder, a line for each point.
// The same files resume a killed run and merge shards.
#pragma once

#include <cstdio>
#include <map>

#include "sim/scenario/scenario.h"

namespace ringcast {

// Shard i of n takes the points whose number leaves i when divided by n.
struct Shard {
  std::size_t index = 0, count = 1;
};

// "i/n", with i from 0.
Shard parse_shard(const std::string& text);
// The rank that Open MPI, MPICH or srun gave this process; 0/1 without one.
Shard launcher_shard();

// Changes with anything that could change a result: the points, the files they name, shipped data, and the program.
std::string fingerprint_of(const Scenario& scenario);

struct StoredPoints {
  std::map<std::size_t, PointOutcome> outcomes;
  int stale_files = 0;  // with another fingerprint
};
StoredPoints read_parts(const std::filesystem::path& folder, const std::string& fingerprint, std::size_t point_count);

class PartWriter {
 public:
  // Fails if the file cannot be written, or if another process is writing it.
  PartWriter(const std::filesystem::path& folder, const std::string& fingerprint, Shard shard);

  void append(const std::string& line);
  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

}  // namespace ringcast
