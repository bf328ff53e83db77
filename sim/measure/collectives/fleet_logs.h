// What a fleet's tests leave behind: folders of logs, debug files and topology dumps, some of them broken.
#pragma once

#include <functional>

#include "sim/measure/measurements.h"

namespace ringcast {

struct UnreadLog {
  std::string file;
  std::string error;  // which names the file
};

struct FleetLogs {
  Measurements measurements;
  std::vector<std::string> dumps;
  std::vector<UnreadLog> unread;
  std::vector<std::string> files;  // in order, without those that were passed over
  bool has_folder = false;
};

// Is told how many of how many things are done.
using CountProgress = std::function<void(std::size_t, std::size_t)>;

// A file that cannot be read stops no other. Fails on a path that does not exist, and if nothing at all was read.
FleetLogs read_fleet_logs(const std::vector<std::string>& paths, const CountProgress& progress = {});

}  // namespace ringcast
