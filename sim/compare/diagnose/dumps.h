// The topology dumps of a diagnosis, against the reference and against each other.
#pragma once

#include "sim/compare/diagnose/diagnose.h"
#include "sim/compare/diagnose/host_names.h"

namespace ringcast {

// The one that lacks nothing of the others, if there is such a one.
std::string fullest_dump(const std::vector<std::string>& dumps);

// Fills in what the topology lacks, and gives the machine that runs are held against, which `options` then names.
Machine compare_topology(const std::string& expect, SystemOptions& options, Diagnosis& diagnosis);

// Holds each host's own dump against `reference`. Without --expect, what they all lack is the reference's error.
void compare_host_dumps(const std::vector<std::string>& dumps, const Machine& reference, const HostNames& names,
                        Diagnosis& diagnosis);

}  // namespace ringcast
