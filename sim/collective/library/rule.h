// One of a library's rules: a list of cases, of which the first that holds gives the value.
//
//     "channel_multiplier": [{"nodes": 1, "local_ranks": 2, "value": 16}, {"value": 2}]
#pragma once

#include "sim/core/cpu.h"
#include "sim/device/collective_model.h"

namespace ringcast {

// All that a rule may ask about. It is what the library can see, so no achievable rate is in it.
struct Situation {
  int nodes = 1;
  int ranks = 1;
  int local_ranks = 1;
  int rings = 1;
  int peer_channels = 1;
  bool fabric = false;     // within a node, rings use only xGMI or NVLink
  bool full_mesh = false;  // every pair of a node has a link of its own
  bool gdr = false;        // every ring reaches its NICs directly
  bool near_nics = true;   // and without passing a CPU's PCIe root
  bool pxn = false;        // a GPU may send through another's NIC
  bool partitioned = false;
  bool pcie_p2p = true;                            // the GPUs' driver allows it
  bool tables = true;                              // the library may use its tables of known machines
  bool matched = false;                            // and one of them is of these nodes
  bool ll128_asked = false, ll128_forced = false;  // by NCCL_PROTO, and by RCCL_LL128_FORCE_ENABLE
  int channels = 1;
  Bandwidth nic_rate;  // that one GPU has, at planning rates
  CpuId cpu;
  Collective collective = Collective::all_reduce;
  Protocol protocol = Protocol::simple;
  Launch launch = Launch::process_per_gpu;
  DataType type = DataType::fp32;
  Bytes size;

  Situation with(Protocol used) const;
};

class Rule {
 public:
  Rule() = default;
  // A rule that `rules` does not have gives no value. Values may be `words`, which stand for their positions.
  Rule(const JsonView& rules, const std::string& key, std::span<const std::string_view> words = {});

  // Nothing if no case holds, or if the first that does has no value.
  std::optional<double> find(const Situation& situation) const;
  // Fails where there is none.
  double operator()(const Situation& situation) const;
  // The same, of something that there must be at least one of.
  int count(const Situation& situation) const;
  bool holds(const Situation& situation) const { return find(situation).value_or(0) != 0; }

 private:
  using Property = int (*)(const Situation&);
  struct Condition {
    Property property = nullptr;
    std::vector<IntegerRange> allowed;
  };
  struct Case {
    std::vector<Condition> conditions;
    ByProtocol<std::optional<double>> value;
    Property times = nullptr;
  };

  static Case read_case(const JsonView& entry, std::span<const std::string_view> words);

  Place place_;
  std::vector<Case> cases_;
};

}  // namespace ringcast
