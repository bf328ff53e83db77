// The time of a collective or a kernel. Names and values are those of the command line; empty text means the default.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base.h"

namespace ringcast {
inline namespace v1 {

struct SystemSpec {
  std::string topology{};  // an XML file, or a shipped name such as "mi300x-8"
  int nodes = 1;
  std::string gpus{};  // on each node: a count, or a list such as "0,2,5"
  std::string network{};
  std::string model{};
  std::string launch{};
  std::string library{};
  std::map<std::string, std::string> env{};
  std::vector<std::string> set{};         // what-ifs, such as "gpu0-gpu1.bandwidth=50%"
  std::vector<std::string> node_types{};  // nodes that differ from `topology`, such as "2-3=mi325x-8"
  int scale_up = 1;
  std::string transport{};
  std::string ranks{};      // those that take part, in their order: a list such as "0,8,16-23"
  std::string env_file{};   // an rccl.conf or nccl.conf; `env` wins over it
  std::string hosts{};      // a Slurm host list or a host file, in rank order; it sets `nodes`, unless that is above 1
  std::string placement{};  // "packed", "random" or "random:SEED"
  bool scale_up_by_block = false;    // each of the network's Slurm blocks is a scale-up domain
  std::string tuner{};               // a tuner CSV to obey
  std::string graph{};               // a graph dump, for its rings and trees
  std::vector<std::string> msccl{};  // MSCCL programs
};

struct CollectiveSpec {
  std::string kind{};  // such as "all_reduce"
  std::vector<std::uint64_t> bytes{};
  std::string dtype{};
  int root = 0;
  bool in_place = false;
};

// How far a time can be trusted.
struct Confidence {
  std::string basis;           // "calibrated", "extrapolated" or "datasheet"
  std::optional<double> band;  // the relative error to expect, where it is known
  std::string reason;
  std::vector<std::string> warnings;
};

struct CollectiveEstimate {
  std::uint64_t bytes = 0;
  int ranks = 0;
  double time_us = 0;
  double algbw_GBps = 0;
  double busbw_GBps = 0;
  std::string algorithm;
  std::string protocol;
  int channels = 0;
  std::string limit;  // what sets the time, in words
  Confidence confidence;
  // Only where a change of the library's choice makes the what-ifs or the size point the wrong way: the time with the
  // choice held.
  std::optional<double> held_time_us{};
  double low_us = 0, high_us = 0;  // four measurements of five lie between these
};

struct KernelEstimate {
  double time_us = 0;
  double tflops = 0;
  double bandwidth_GBps = 0;
  std::string limit;
  Confidence confidence;
  double low_us = 0, high_us = 0;
};

// One estimate for each size, in order. Throws Error.
std::vector<CollectiveEstimate> estimate_collective(const SystemSpec& system, const CollectiveSpec& collective);

// As estimate_kernel("gfx942", "gemm", {{"dtype", "bf16"}, {"m", "4096"}, {"n", "4096"}, {"k", "4096"}}). `set` holds
// what-ifs on "gpu". Throws Error.
KernelEstimate estimate_kernel(const std::string& model, const std::string& family,
                               const std::map<std::string, std::string>& fields,
                               const std::vector<std::string>& set = {});

}  // namespace v1
}  // namespace ringcast
