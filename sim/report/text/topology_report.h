// A machine as a summary for people, as JSON, as CSV of its paths, and as a Graphviz drawing.
#pragma once

#include "sim/predict/node_model.h"
#include "sim/report/text/table.h"

namespace ringcast {

// `format` is text, json, csv or dot. Ranks are numbered by their place in `gpus`.
std::string topology_report(const Machine& machine, const std::vector<int>& gpus, const TopologyFacts& facts,
                            const Warnings& warnings, const std::string& format);

// The type of the path between each two GPUs, and to the nearest NIC. A * marks one staged through host memory.
Table paths_table(const Machine& machine, const std::vector<int>& gpus, const TopologyFacts& facts);

// The text as one quoted string of a DOT file.
std::string dot_string(const std::string& text);

// "32 GT/s x16", "400 Gb/s", "xgmi x2"
std::string link_label(const Link& link);

}  // namespace ringcast
