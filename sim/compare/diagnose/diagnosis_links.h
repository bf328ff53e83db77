// Finds slow links in TransferBench's tables. Its rates depend on how it was run, so an entry is held first against the
// entries like it, and only loosely against the model.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/measure/collectives/collective_measurements.h"
#include "sim/predict/system.h"

namespace ringcast {

// Entries of one table whose paths are alike.
struct LinkGroup {
  std::string name;  // "GPU to GPU (XGMI), one way"
  std::size_t count = 0;
  Bandwidth slowest, median;
  std::optional<Bandwidth> predicted;  // not where transfers share links
  bool all_slow = false;
};

struct SlowLink {
  std::string name;  // "gpu2-gpu5", or "gpu2-host"
  Bandwidth rate;    // its slowest entry
  Bandwidth normal;  // of the entries like that one
  bool is_fabric = false;
};

struct LinkDiagnosis {
  std::string file;
  std::vector<LinkGroup> groups;
  std::vector<SlowLink> slow;  // slowest first
  std::string common_gpu;      // if several links are slow, and all end at one GPU
  std::string host;
  std::string label;  // the host, or else the file that stands for it
  // Of the transfers between GPUs that xGMI or NVLink joins, each way:
  std::size_t possible = 0;
  std::vector<std::string> untimed;  // "gpu2-gpu5", once for each direction that is missing

  bool failed() const;
};

// The rates must come from one file.
LinkDiagnosis diagnose_links(const System& system, const std::vector<LinkRate>& rates);

}  // namespace ringcast
