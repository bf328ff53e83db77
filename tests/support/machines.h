// Topology XML written for a test, and systems whose costs are round numbers.
#pragma once

#include <memory>

#include "sim/predict/collectives.h"
#include "tests/support/support.h"

namespace ringcast::test {

// A GPU in its slot, at bus id 0000:RANK:00.0, with one xGMI link to each of `peers`.
std::string gpu_xml(int rank, const std::vector<int>& peers = {},
                    const std::string& slot = "link_speed='32 GT/s' link_width='16'");
std::string nic_xml(int dev, const std::string& mbits = "400000");
std::string switch_xml(const std::string& inside,
                       const std::string& attributes = "link_speed='32 GT/s' link_width='16'");
std::string cpu_xml(const std::string& inside, const std::string& vendor = "AuthenticAMD");
// Writes <system> around it, and returns the file's path.
std::string machine_file(const std::string& inside);

// GPUs in a full xGMI mesh, spread evenly over as many PCIe switches as there are NICs.
std::string mesh_file(int gpus, int nics, const std::string& mbits = "400000");

// Up to six GPUs, with xGMI links, switches, slots and NICs drawn from `seed`.
std::string random_machine_file(unsigned seed);

// Costs for arithmetic by hand: links run at their datasheet rate, a hop takes 1 us within a node and 10 us between
// nodes, a kernel starts in 5 us, and nothing else costs anything.
std::unique_ptr<System> ideal_system(const SystemOptions& options);

CollectiveResult predict_one(const System& system, Collective collective, Bytes size, Detail detail = Detail::stream);

double ideal_us(const SystemOptions& options, Collective collective, double size);

}  // namespace ringcast::test
